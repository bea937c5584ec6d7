"""How much longer a start takes under each profiler, by a stopwatch that none of them knows."""

import shutil
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import getitem
from pathlib import Path
from typing import Any

from bench_common import (BUILD, LIBRARIES, PROGRAMS, TOOL, centre, last_report, output_of,
                          print_table, ratios, run_repeated_rounds, time_start, tool_command,
                          untraced_command, with_interval)

Command = Callable[[Sequence[str], Path], list[str]]
DEFAULT_HZ = 1009


def perf_command(program: Sequence[str], work: Path) -> list[str]:
    """A stack at each tick and at each switch, as mtrace-start takes them."""
    return ["perf", "record", "--quiet", "--no-buildid", "--output", str(work / "perf.data"),
            "--call-graph", "dwarf,65528", "--switch-events",
            "--event", f"cpu-clock/freq={DEFAULT_HZ}/", "--event", "context-switches/period=1/",
            "--", *untraced_command(program, work)]


def heaptrack_command(program: Sequence[str], work: Path) -> list[str]:
    """It adds its own library to the LD_PRELOAD that it finds."""
    return untraced_command(["heaptrack", "--raw", "--output", str(work / "heaptrack"), *program],
                            work)


def bpftrace_command(program: Sequence[str], work: Path) -> list[str]:
    """bpftrace probes every process that maps a file, so the program gets a libc of its own."""
    libc = work / "libc/libc.so.6"
    if not libc.exists():
        libc.parent.mkdir()
        shutil.copy(LIBRARIES / libc.name, libc)
    script = " ".join(f"uprobe:{libc}:{name} {{ @{name} = count(); }}"
                      for name in ("malloc", "free"))
    command = untraced_command([f"LD_LIBRARY_PATH={libc.parent}", *program], work)
    return ["bpftrace", "-e", script, "-c", " ".join(command)]


def hooks_command(which: str, program: Sequence[str], work: Path) -> list[str]:
    return [str(BUILD / "apps/empty-hooks"), which, *untraced_command(program, work)]


CASES: dict[str, Command] = {
    "timed": partial(tool_command, ["--allocs", "off"]),
    "freq-0": partial(tool_command, ["--allocs", "off", "--freq", "0"]),
    "perf": perf_command,
    "timer": partial(hooks_command, "timer"),
    "hooks": partial(hooks_command, "all"),
    "counting": partial(tool_command, ["--allocs", "count"]),
    "tracking": partial(tool_command, ["--allocs", "track"]),
    "heaptrack": heaptrack_command,
    "bpftrace": bpftrace_command,
}
# Starts in a round. These differ by less than two starts of one case do.
REPEATS = {"untraced": 12, "again": 4, "timed": 8, "freq-0": 6, "perf": 8, "timer": 6, "hooks": 4,
           "counting": 2, "heaptrack": 2, "hit": 4}
TITLES = {
    "again": "untraced again: the noise",
    "timer": "floor: the timer alone, with an empty program",
    "hooks": "floor: every hook, with empty programs",
    "timed": "**timed start**",
    "stated": "as its own report estimates",
    "freq-0": "**`--freq 0`**",
    "perf": "`perf record`",
    "floor": "floor: an empty probe at each hit",
    "counting": "**counting start**",
    "tracking": "**tracking start**",
    "heaptrack": "`heaptrack --raw`",
    "bpftrace": "bpftrace",
}
PAIRS = (("timed", "perf"), ("timed", "hooks"), ("counting", "floor"), ("counting", "heaptrack"),
         ("floor", "heaptrack"), ("counting", "bpftrace"), ("tracking", "counting"))


@dataclass(frozen=True)
class Outcome:
    ms: float
    report: Any = None


def run_case(make_command: Command, program: Sequence[str], work: Path) -> Outcome:
    command = make_command(program, work)
    ms = time_start(command, work).ms
    # Or the kernel would write perf's 100 MB out during another case.
    for output in [*work.glob("perf.data*"), *work.glob("heaptrack.*")]:
        output.unlink()
    return Outcome(ms, last_report(work) if command[0] == TOOL else None)


def time_empty_probe() -> Outcome:
    return Outcome(float(output_of(str(BUILD / "apps/empty-probe"))) / 1e6)


def measure_program(program: Sequence[str], names: Sequence[str], rounds: int,
                    work: Path) -> dict[str, list[float]]:
    """Each row's figure in each round."""
    commands: dict[str, Command] = {"untraced": untraced_command, "again": untraced_command,
                                    **{name: CASES[name] for name in names}}
    cases: dict[str, Callable[[], Outcome]] = {
        name: partial(run_case, command, program, work) for name, command in commands.items()}
    if "counting" in names:
        cases["hit"] = time_empty_probe
    outcomes = run_repeated_rounds(cases, REPEATS, rounds)

    def by_round(name: str, figure: Callable[[Outcome], float]) -> list[float]:
        return [centre([figure(outcome) for outcome in repeats]) for repeats in outcomes[name]]

    def reported(name: str, *keys: str) -> list[float]:
        return by_round(name, lambda outcome: float(reduce(getitem, keys, outcome.report)))

    times = {name: by_round(name, lambda outcome: outcome.ms) for name in cases}
    untraced = times["untraced"]
    if "counting" in names:
        hits = reported("counting", "allocs", "probe_hits")
        times["floor"] = [base + count * hit_ms
                          for base, count, hit_ms in zip(untraced, hits, times["hit"])]
    if "timed" in names:
        shares = reported("timed", "quality", "tracer_cost", "share")
        times["stated"] = [base / (1 - share) for base, share in zip(untraced, shares)]

    rows = {"untraced, ms": untraced}
    rows |= {title: ratios(times[name], untraced) for name, title in TITLES.items()
             if name in times}
    rows |= {f"{name} / {base}": ratios(times[name], times[base]) for name, base in PAIRS
             if name in times and base in times}
    if "timed" in names:
        rows["complete stacks, %"] = [
            100 * share for share in reported("timed", "quality", "complete_stack_share")]
    return rows


def cell(values: Sequence[float]) -> str:
    typical = centre(values)
    return with_interval(values, 3 if typical < 1.15 else 2 if typical < 20 else 1)


def measure(programs: Sequence[str], names: Sequence[str], rounds: int, work: Path) -> None:
    columns = [measure_program(PROGRAMS[program], names, rounds, work) for program in programs]
    columns.append({title: [statistics.geometric_mean(figures)
                            for figures in zip(*(column[title] for column in columns))]
                    for title in columns[0]})
    print_table(["Ratio to untraced", *programs, "geometric mean"],
                ([title, *(cell(column[title]) for column in columns)] for title in columns[0]))
