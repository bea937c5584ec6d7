"""How much longer a start takes under each profiler, by a stopwatch that none of them knows."""

import itertools
import math
import random
import statistics
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from bench_common import (PROGRAMS, Start, format_interval, last_report, print_table, resamples,
                          time_start, tool_command, untraced_command)

Command = Callable[[Sequence[str], Path], list[str]]
Round = Mapping[str, Start]
Estimator = Callable[[Sequence[Round], str, str], float]
DEFAULT_HZ = 1009
UNTRACED = ("untraced", "again")
# A stack at each tick and at each switch, as mtrace-start takes them.
PERF_STACKS = ("--call-graph", "dwarf,65528", "--switch-events",
               "--event", "context-switches/period=1/")


def perf_command(program: Sequence[str], work: Path,
                 options: Sequence[str] = PERF_STACKS) -> list[str]:
    return ["perf", "record", "--quiet", "--no-buildid", "--no-bpf-event",
            "--output", str(work / "perf.data"), "--event", f"cpu-clock/freq={DEFAULT_HZ}/",
            *options, "--", *untraced_command(program, work)]


def heaptrack_command(program: Sequence[str], work: Path) -> list[str]:
    """It adds its own library to the LD_PRELOAD that it finds."""
    return untraced_command(["heaptrack", "--raw", "--output", str(work / "heaptrack"), *program],
                            work)


def recording(*options: str) -> Command:
    """Reports come after the start, and would only take the time of further rounds."""
    return partial(tool_command, ["--record-only", *options])


def other_build_command(tool: str, program: Sequence[str], work: Path) -> list[str]:
    return [tool, *CASES["off"](program, work)[1:]]


CASES: dict[str, Command] = {
    "light": recording("--light"),
    "off": recording("--allocs", "off"),
    "default": recording(),
    "perf": perf_command,
    "timer": partial(perf_command, options=()),
    "heaptrack": heaptrack_command,
    "count": recording("--allocs", "count"),
    "track": recording("--allocs", "track"),
}
USUAL_CASES = ("light", "off", "default", "perf", "timer")
# The title, the case, what it is held against, and the target.
ROWS = (
    ("untraced again: the noise", "again", "untraced", ""),
    ("`--light`", "light", "both", "1.025"),
    ("`--allocs off`", "off", "both", "1.05"),
    ("default, with exact counts", "default", "both", ""),
    ("`perf record`", "perf", "both", ""),
    ("perf's timer alone, without stacks: the floor", "timer", "both", ""),
    ("`heaptrack --raw`", "heaptrack", "both", ""),
    ("`--allocs count`", "count", "both", ""),
    ("`--allocs track`", "track", "both", ""),
    ("default, to `--allocs off`", "default", "off", "1.04"),
    ("`--allocs off`, to `perf record`", "off", "perf", "under 1"),
    ("`--allocs off`, to the other build", "off", "other build", ""),
)


def run_case(make_command: Command, program: Sequence[str], work: Path) -> Start:
    start = time_start(make_command(program, work), work)
    # Or the kernel would write perf's 100 MB out during another case.
    for output in [*work.glob("perf.data*"), *work.glob("heaptrack.*")]:
        output.unlink()
    return start


def run_round(commands: Mapping[str, Command], program: Sequence[str], work: Path) -> Round:
    return {name: run_case(commands[name], program, work)
            for name in random.sample(list(commands), len(commands))}


def starts_of(one_round: Round, name: str) -> list[Start]:
    return [one_round[each] for each in (UNTRACED if name == "both" else [name])]


def within_rounds(read_ms: Callable[[Start], float], rounds: Sequence[Round], name: str,
                  base: str) -> float:
    """The mean of the middle half of the rounds' ratios. The starts of a round are seconds apart,
    so slower drift cancels, and that mean is steadier than the median."""
    def log_ms(one_round: Round, which: str) -> float:
        return statistics.fmean(math.log(read_ms(start)) for start in starts_of(one_round, which))

    logs = sorted(log_ms(one_round, name) - log_ms(one_round, base) for one_round in rounds)
    return math.exp(statistics.fmean(logs[len(logs) // 4:len(logs) - len(logs) // 4]))


def by_quicker_halves(rounds: Sequence[Round], name: str, base: str) -> float:
    """A shared host only ever adds time, and to about half of all starts."""
    def quicker_half_ms(which: str) -> float:
        times = sorted(start.ms for one_round in rounds for start in starts_of(one_round, which))
        return statistics.fmean(times[:(len(times) + 1) // 2])

    return quicker_half_ms(name) / quicker_half_ms(base)


ESTIMATORS: dict[str, Estimator] = {
    "Wall time, within rounds": partial(within_rounds, lambda start: start.ms),
    "Wall time, by the quicker halves": by_quicker_halves,
    "CPU time, within rounds": partial(within_rounds, lambda start: start.cpu_ms),
}


def cells(estimate: Estimator, rounds: Sequence[Sequence[Round]], name: str,
          base: str) -> list[str]:
    """`rounds` has, for each round, every program's."""
    def row_of(some: Sequence[Sequence[Round]]) -> list[float]:
        row = [estimate(one_program, name, base) for one_program in zip(*some)]
        return [*row, statistics.geometric_mean(row)]

    resampled = zip(*map(row_of, resamples(rounds)))
    return [format_interval(figure, others, 3 if figure < 1.5 else 2)
            for figure, others in zip(row_of(rounds), resampled)]


def measure(programs: Sequence[str], names: Sequence[str], against: str | None, rounds: int,
            minutes: float | None, work: Path) -> None:
    commands: dict[str, Command] = {**dict.fromkeys(UNTRACED, untraced_command),
                                    **{name: CASES[name] for name in names}}
    if against:
        commands |= {"off": CASES["off"], "other build": partial(other_build_command, against)}
    end = time.monotonic() + 60 * minutes if minutes else math.inf
    outcomes: list[list[Round]] = []

    for program in programs:  # fills the caches
        time_start(tool_command([], PROGRAMS[program], work), work)
        if not last_report(work)["allocs"]["calls"]:
            sys.exit(f"bench: the default start of {program} counted no allocations")
    for _ in itertools.count() if minutes else range(rounds):
        outcomes.append([run_round(commands, PROGRAMS[program], work) for program in programs])
        if time.monotonic() >= end:
            break

    medians = (statistics.median(one_round["untraced"].ms for one_round in one_program)
               for one_program in zip(*outcomes))
    print(f"{len(outcomes)} rounds. Untraced, in ms:",
          ", ".join(f"{program} {ms:.1f}" for program, ms in zip(programs, medians)), end="\n\n")
    for head, estimate in ESTIMATORS.items():
        print_table([head, *programs, "geometric mean", "target"],
                    ([title, *cells(estimate, outcomes, name, base), target]
                     for title, name, base, target in ROWS
                     if name in commands and base in (*commands, "both")))
