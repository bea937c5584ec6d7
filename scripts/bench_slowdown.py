"""How much longer a start takes under each profiler, by a stopwatch that none of them knows."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from bench_common import (BUILD, LIBRARIES, PROGRAMS, TOOL, last_report, output_of, print_table,
                          ratios, run_rounds, time_start, tool_command, untraced_command,
                          with_interval)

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


CASES: dict[str, Command] = {
    "timed": partial(tool_command, ["--allocs", "off"]),
    "freq-0": partial(tool_command, ["--allocs", "off", "--freq", "0"]),
    "perf": perf_command,
    "counting": partial(tool_command, ["--allocs", "count"]),
    "tracking": partial(tool_command, ["--allocs", "track"]),
    "heaptrack": heaptrack_command,
    "bpftrace": bpftrace_command,
}
TITLES = {
    "again": "untraced again: the noise",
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
PAIRS = (("timed", "perf"), ("counting", "floor"), ("counting", "heaptrack"),
         ("counting", "bpftrace"), ("tracking", "counting"))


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
                    work: Path) -> dict[str, str]:
    """One column of the table."""
    commands: dict[str, Command] = {"untraced": untraced_command, "again": untraced_command,
                                    **{name: CASES[name] for name in names}}
    cases: dict[str, Callable[[], Outcome]] = {
        name: partial(run_case, command, program, work) for name, command in commands.items()}
    if "counting" in names:
        cases["hit"] = time_empty_probe
    outcomes = run_rounds(cases, rounds)
    times = {name: [outcome.ms for outcome in column] for name, column in outcomes.items()}
    untraced = times["untraced"]
    if "counting" in names:
        hits = [outcome.report["allocs"]["probe_hits"] for outcome in outcomes["counting"]]
        times["floor"] = [base + count * hit_ms
                          for base, count, hit_ms in zip(untraced, hits, times["hit"])]
    reports = [outcome.report for outcome in outcomes.get("timed", [])]
    if reports:
        times["stated"] = [base / (1 - report["quality"]["tracer_cost"]["share"])
                           for base, report in zip(untraced, reports)]

    column = {"untraced, ms": with_interval(untraced, 0)}
    for name, title in TITLES.items():
        if name in times:
            shares = ratios(times[name], untraced)
            column[title] = with_interval(shares, 3 if min(shares) < 1.5 else 2)
    for name, base in PAIRS:
        if name in times and base in times:
            column[f"{name} / {base}"] = with_interval(ratios(times[name], times[base]), 2)
    if reports:
        column["complete stacks, %"] = with_interval(
            [100 * report["quality"]["complete_stack_share"] for report in reports], 1)
    return column


def measure(programs: Sequence[str], names: Sequence[str], rounds: int, work: Path) -> None:
    columns = [measure_program(PROGRAMS[program], names, rounds, work) for program in programs]
    print_table(["Ratio to untraced", *programs],
                ([title, *(column[title] for column in columns)] for title in columns[0]))
