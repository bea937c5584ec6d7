"""Where a start begins and ends, against the programs' own clocks."""

import time

import pytest
from harness import APPS, ONCE, is_running

STAGES = APPS / "planted-stages"
# The report rounds to microseconds.
ROUNDING_MS = 0.002


def assert_latency(run, truth, prefix=""):
    """The program read its clock just inside both marks, and also just outside them."""
    inner_ms, outer_ms = truth[prefix + "startup_ns"] / 1e6, truth[prefix + "outer_ns"] / 1e6
    assert inner_ms - ROUNDING_MS <= run.report["startup"]["ms"] <= outer_ms + ROUNDING_MS


@pytest.mark.parametrize("kind", ["pie", "no-pie"])
def test_main_is_found_in_a_stripped_program(bench, kind):
    program = APPS / f"planted-stripped-{kind}"
    assert b".symtab" not in program.read_bytes()
    del bench.env["DATA_FILE"]
    bench.env["DELAY_MS"] = "100"

    run = bench.profile(*ONCE, "--", program, "compute=50")

    assert_latency(run, bench.truth)
    assert run.report["process"] == {
        "pid": bench.truth["pid"], "exe": str(program), "argv": [str(program), "compute=50"]}


def test_constructors_count_before_main(bench):
    bench.env["DELAY_MS"] = "200"
    began = time.monotonic()
    report = bench.profile(*ONCE, "--", APPS / "planted-steps", "sleep=50").report
    elapsed_ms = (time.monotonic() - began) * 1000

    before = report["before_main"]
    assert 190 <= before["budget_ms"]["sleep"] <= before["ms"]
    assert sum(filter(None, before["budget_ms"].values())) == pytest.approx(before["ms"], abs=0.01)
    assert before["ms"] + report["startup"]["ms"] - ROUNDING_MS <= report["total_ms"] < elapsed_ms


@pytest.mark.parametrize("until, stage", [
    ("stages::Program::ready", "program"),
    ("stages::Program::ready()", "program"),
    ("_ZN6stages7Program5readyEv", "program"),
    (f"{STAGES}:stages::Program::ready", "program"),
    ("stages::Library::ready", "library"),
    ("libstages.so:stages::Library::ready", "library"),
    (f"{APPS}/libstages.so:_ZN6stages7Library5readyEv", "library"),
], ids=lambda value: value.replace(f"{APPS}/", "path/"))
def test_until_a_symbol(bench, until, stage):
    run = bench.profile("--until", until, "--allocs", "off", "--", STAGES)

    assert run.report["end"]["reason"] == "symbol"
    assert_latency(run, bench.truth, f"{stage}.")


def test_until_exit(bench):
    run = bench.profile("--until", "exit", "--allocs", "off", "--", STAGES)

    assert run.report["end"]["reason"] == "exit"
    # The program cannot time its own exit, but it writes its truth just before it.
    own_ms = bench.truth["exit.startup_ns"] / 1e6
    assert run.budget["sleep"] <= own_ms <= run.report["startup"]["ms"]
    assert run.report["rss_kb"]["at_end"]["total"] > 0, "its memory was still there"


def test_a_timeout_ends_the_program_and_keeps_what_was_seen(bench):
    run = bench.profile(*ONCE, "--timeout", "1500ms", "--", APPS / "planted-life", "hang", status=4)

    report = run.report
    assert "--timeout" in run.error
    assert report["end"]["reason"] == "timeout"
    assert report["startup"]["ms"] is None
    observed_ms = report["startup"]["observed_ms"]
    assert 1499 <= report["before_main"]["ms"] + observed_ms < 30000
    assert run.budget_sum == pytest.approx(observed_ms, abs=0.01)
    assert run.budget["sleep"] > observed_ms / 2
    assert not is_running(bench.truth["pid"])
