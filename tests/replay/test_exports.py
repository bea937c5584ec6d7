"""Outside readers accept the exports, and find the totals of report.json in them."""

import datetime
import re
from pathlib import Path

import pytest
from harness import RECORDINGS, parse_folded, weight_of
from readers import (events_of, flamegraph_titles, flamegraph_total, is_differential, pprof,
                     pprof_total, read_pprof, read_trace)

PPROF_NAMES = {"alloc-calls": "alloc_objects", "alloc-bytes": "alloc_space", "live": "inuse_space"}
TIMES = ("wall", "cpu", "io", "alloc")
ON_CPU = ("cpu", "alloc", "page_fault")
# Each border of a slice is rounded down to this.
TICK_MS = 0.000125


def export(bench, name):
    profile = bench.path / f"{Path(name).name}.pb.gz"
    run = bench.replay(name, "--pprof", profile)
    run.pprof = profile
    return run


@pytest.fixture(scope="module")
def planted(module_bench):
    """It is tracked and followed, has a wrapper and a mark, and spends time in each bucket."""
    return export(module_bench, "starts/everything")


@pytest.fixture(scope="module", params=["starts/everything", "demo-x86-64", "gallery-armhf"])
def run(request, module_bench):
    return export(module_bench, request.param)


def time_ms(slices, start_us, end_us):
    return float(sum(max(0, min(item["ts"] + item["dur"], end_us) - max(item["ts"], start_us))
                     for item in slices)) / 1000


def bounds(trace, phase):
    (event,) = events_of(trace, "phase", phase)
    return event["ts"], event["ts"] + event["dur"]


def counter_at(trace, name, time_us):
    (value,) = [event["args"] for event in events_of(trace, "counter", name)
                if event["ts"] <= time_us][-1].values()
    return value


@pytest.mark.parametrize("phase", ["before_main", "startup"])
def test_the_traces_path_is_the_budget(run, phase):
    trace, figures = read_trace(run.folder / "trace.json"), run.report[phase]
    budget = {bucket: ms for bucket, ms in figures["budget_ms"].items() if ms is not None}
    (event,) = events_of(trace, "phase", phase)

    assert float(event["dur"]) / 1000 == pytest.approx(figures["ms"], abs=0.001)
    assert {bucket: float(event["args"][f"{bucket}_ms"]) for bucket in budget} == budget
    assert len(event["args"]) == len(budget) + 1
    budget["cpu"] = sum(budget.pop(bucket, 0) for bucket in ON_CPU)
    for bucket, ms in budget.items():
        slices = events_of(trace, "path", bucket)
        assert time_ms(slices, *bounds(trace, phase)) == pytest.approx(
            ms, abs=0.002 + len(slices) * TICK_MS)


def test_the_traces_threads_and_counters_are_the_reports(run):
    trace, report = read_trace(run.folder / "trace.json"), run.report
    main_us, end_us = bounds(trace, "startup")

    for thread in report["threads"]:
        for state in "cpu", "io_wait":
            slices = [item for item in events_of(trace, "state", state)
                      if item["tid"] == thread["tid"]]
            assert time_ms(slices, main_us, end_us) == pytest.approx(
                thread[f"{state}_ms"], abs=0.001 + len(slices) * TICK_MS)
            assert all(trace.names[item["pid"], item["tid"]] == thread["name"] for item in slices)
    assert Path(report["process"]["exe"]).name in trace.names.values()
    assert counter_at(trace, "RSS", main_us) == report["rss_kb"]["at_main"]["total"]
    assert counter_at(trace, "RSS", end_us) == report["rss_kb"]["at_end"]["total"]
    assert counter_at(trace, "read", end_us) == sum(report[phase]["io"]["read_bytes"]
                                                    for phase in ("before_main", "startup"))
    assert [mark["ts"] for mark in events_of(trace, "mark")][1:] == [main_us, end_us]


def test_a_flow_leads_from_the_waker_to_the_woken(bench):
    run = bench.replay("demo-x86-64")
    trace = read_trace(run.folder / "trace.json")
    waits = {(item["tid"], item["ts"] + item["dur"]): item for item in events_of(trace, "state")}

    assert len(trace.flows) > 10
    for waker, woken in trace.flows:
        assert waker["name"] == "cpu" and woken["name"] in ("run_queue", "cpu")
        assert waits[woken["tid"], woken["ts"]]["args"]["woken_by"] == trace.names[waker["pid"],
                                                                                   waker["tid"]]


def test_marks_and_waits_are_where_they_were_planted(planted):
    trace = read_trace(planted.folder / "trace.json")
    (mark,) = events_of(trace, "symbol", "planted_sleep")
    sleep = max(events_of(trace, "path", "sleep"), key=lambda item: item["dur"])

    assert float(mark["ts"] - bounds(trace, "startup")[0]) / 1000 == pytest.approx(
        planted.report["marks"][0]["since_main_ms"], abs=0.001)
    assert sleep["args"]["function"] == "planted_sleep" and sleep["ts"] > mark["ts"]


def test_memory_over_time_is_only_that_of_the_same_start(planted, bench):
    run = bench.replay("starts/followed-thread")
    trace = read_trace(run.folder / "trace.json")
    points = [point for point in run.report["follow"]["points"] if point["rss_kb"]["total"]]
    events = events_of(trace, "counter", "followed RSS")

    assert points and [event["args"]["kb"] for event in events] == [
        point["rss_kb"]["total"] for point in points]
    assert [float(event["ts"] - bounds(trace, "startup")[0]) / 1000 for event in events] == (
        pytest.approx([point["ms"] for point in points], abs=0.001))
    assert planted.report["follow"]["second_start"]
    assert not events_of(read_trace(planted.folder / "trace.json"), "counter", "followed RSS")


def test_pprof_finds_the_totals(run):
    profile, startup = read_pprof(run.pprof), run.report["startup"]
    kinds = {path.stem: PPROF_NAMES.get(path.stem, path.stem)
             for path in run.folder.glob("*.folded")}

    assert sorted(profile.kinds) == sorted(kinds.values())
    assert profile.header.startswith("wall/nanoseconds[dflt] ")
    for kind, name in kinds.items():
        assert pprof_total(profile, name) / (1000 if kind in TIMES else 1) == pytest.approx(
            weight_of(run.folded(kind)), abs=1 if kind in TIMES else 0)
    assert pprof_total(profile, "cpu") / 1e6 == pytest.approx(
        sum(thread["cpu_ms"] for thread in run.report["threads"]), abs=0.01)
    for bucket, ms in startup["budget_ms"].items():
        assert pprof_total(profile, "wall", bucket=bucket) / 1e6 == pytest.approx(
            ms or 0, abs=0.001)
    for name, activity in startup["activities"].items():
        assert pprof_total(profile, "wall", activity=name) / 1e6 == pytest.approx(
            activity["ms"] or 0, abs=0.001)

    top = pprof(run.pprof, "-top", "-unit=ms")
    assert "Type: wall" in top
    assert float(re.search(r"of ([\d.]+)ms total", top)[1]) == pytest.approx(
        startup["ms"], abs=0.01)
    assert re.search(r"Duration: .*Total samples = .*\( *100%\)", top)


def test_every_export_gives_a_qml_line_its_time(bench):
    run = export(bench, "starts/qt-qml-lines")
    startup, profile = run.report["startup"], read_pprof(run.pprof)
    line = next(line for line in startup["qml"]["lines"] if line["line"])
    place = f"{Path(line['file']).name}:{line['line']}"
    slices = [item for item in events_of(read_trace(run.folder / "trace.json"), "qml")
              if item["name"].endswith(f" ({place})")]
    in_pprof = sum(sample.values["wall"] for sample in profile.samples
                   if any(re.search(rf"/{place}\b", frame) for frame in sample.stack))

    assert flamegraph_total(run.folder / "qml.folded") == round(startup["ms"] * 1000)
    for kind in "qml", "wall":
        in_folded = sum(int(text.split()[-1]) for text in
                        (run.folder / f"{kind}.folded").read_text().splitlines()
                        if f" ({place})" in text)
        assert in_folded / 1000 == pytest.approx(line["total_ms"], abs=0.1)
    assert in_pprof / 1e6 == pytest.approx(line["total_ms"], abs=0.001)
    # Samples place the borders of these slices.
    assert time_ms(slices, 0, 10 ** 9) == pytest.approx(line["total_ms"], rel=0.1)


def test_every_sample_says_which_start_it_is_of(run):
    profile, report = read_pprof(run.pprof), run.report
    labels = {"program": Path(report["process"]["exe"]).name, "machine": report["setup"]["machine"],
              "allocator": report["allocator"]["name"], "cold": report["setup"]["cold"] or "no"}
    time = re.search(r"^Time: (\S+ \S+ \S+)", profile.head, flags=re.M)[1]

    assert all(labels.items() <= sample.labels.items() for sample in profile.samples)
    assert datetime.datetime.strptime(time, "%Y-%m-%d %H:%M:%S %z").timestamp() == (
        report["setup"]["unix_time_s"])
    for name in {thread["name"] for thread in report["threads"]}:
        assert pprof_total(profile, "cpu", thread=name) / 1e6 == pytest.approx(
            sum(thread["cpu_ms"] for thread in report["threads"] if thread["name"] == name),
            abs=0.01)


def test_flamegraph_finds_the_totals(run):
    totals = {path.stem: flamegraph_total(path) for path in run.folder.glob("*.folded")
              if path.stat().st_size}

    assert totals == {kind: weight_of(run.folded(kind)) for kind in totals}
    assert totals["wall"] == round(run.report["startup"]["ms"] * 1000)
    for kind, bucket in ("io", "io_wait"), ("alloc", "alloc"):
        assert totals.get(kind, 0) == round((run.budget[bucket] or 0) * 1000)


def test_flamegraph_takes_a_difference(planted, bench):
    bench.start("diff", RECORDINGS / "starts/light", planted.folder, "-o", "change").finish()
    paths = [path for path in (bench.path / "change").glob("*.folded") if path.stat().st_size]
    totals = {path.name: flamegraph_total(path) for path in paths}

    assert any(map(is_differential, flamegraph_titles(paths[0])))
    # It draws the second of the two columns.
    assert totals == {path.name: weight_of(parse_folded(path.read_text())) for path in paths}
    assert [total for name, total in totals.items() if "wall" in name] == [
        round(planted.report["startup"]["ms"] * 1000)]
