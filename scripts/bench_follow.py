"""What --follow with live bytes adds to the CPU time of the churning demo.

A followed demo and an untraced one take the same steps at the same time on one CPU, so whatever
slows the machine slows both. That is fair, since a follow has no hook that the other would pay for.
"""

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench_common import (ENVIRONMENT, PROGRAMS, TOOL, assignments, headless, last_report, need,
                          print_table, ratios, with_interval)

# By the first of these steps, the tool has finished with the start.
FIRST_STEP, LAST_STEP = 4, 16
MOST_ROUNDS = 12
PATIENCE_S = 120
POLL_S = 0.01
PROCESS_CLOCK = 2  # CPUCLOCK_SCHED


def cpu_ms(pid: int) -> float:
    return time.clock_gettime(~pid << 3 | PROCESS_CLOCK) * 1000


def progress(home: Path) -> tuple[int, int]:
    """The pid of that demo, and the steps that it has taken."""
    for path in home.glob("steps.*[0-9]"):
        return int(path.suffix[1:]), int(path.read_text())
    return 0, 0


@contextlib.contextmanager
def churning(home: Path, prefix: Sequence[str]) -> Iterator[int]:
    """Yields the pid of the first process. Ctrl-C ends a follow, and the demo."""
    home.mkdir(parents=True)
    values = assignments({**headless(home), "CHURN_FILE": str(home / "steps")})
    command = [need("env"), *values, *prefix, need("taskset"), "--cpu-list",
               str(max(os.sched_getaffinity(0))), *PROGRAMS["demo"], "--churn"]
    with subprocess.Popen(command, env=ENVIRONMENT, stdin=subprocess.DEVNULL,
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield process.pid
        finally:
            process.send_signal(signal.SIGINT if prefix else signal.SIGTERM)


def run_round(work: Path) -> tuple[float, float, float]:
    """The CPU time of the untraced demo, of the followed one, and of the tool meanwhile."""
    plain, followed = work / "plain", work / "followed"
    readings: dict[tuple[Path, int], tuple[float, float]] = {}
    end = time.monotonic() + PATIENCE_S

    with churning(followed, [TOOL, "-o", str(work / "result"), "--follow", "1h", "--"]) as tool, \
            churning(plain, []):
        while len(readings) < 4:
            for home in plain, followed:
                pid, steps = progress(home)
                for step in FIRST_STEP, LAST_STEP:
                    if steps >= step and (home, step) not in readings:
                        readings[home, step] = cpu_ms(pid), cpu_ms(tool)
            if time.monotonic() > end:
                sys.exit(f"bench: the demos did not take {LAST_STEP} steps in {PATIENCE_S} s")
            time.sleep(POLL_S)
    if (last_report(work)["live"] or {}).get("bytes") is None:
        sys.exit("bench: --follow measured no live bytes")

    def spent_ms(home: Path, column: int) -> float:
        return readings[home, LAST_STEP][column] - readings[home, FIRST_STEP][column]

    return spent_ms(plain, 0), spent_ms(followed, 0), spent_ms(followed, 1)


def measure(rounds: int, work: Path) -> None:
    plain, followed, tool = zip(*(run_round(work / f"follow-{number}")
                                  for number in range(min(rounds, MOST_ROUNDS))))
    print_table(["`--follow` with live bytes", "CPU time", "target"], [
        [f"{LAST_STEP - FIRST_STEP} steps of the demo, untraced, ms", with_interval(plain, 0), ""],
        ["followed, to untraced", with_interval(ratios(followed, plain), 3), "1.05"],
        ["the tool's own meanwhile, to untraced", with_interval(ratios(tool, plain), 3), ""],
    ])
