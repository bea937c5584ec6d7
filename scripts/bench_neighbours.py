"""What other processes pay while --pid-cmd waits: two of them pass a byte to and fro on one CPU."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from bench_common import (ENVIRONMENT, PROGRAMS, TOOL, output_of, print_table, ratios, run_rounds,
                          with_interval)

ROUND_TRIPS = 20000
REPEATS = 5


def time_switches() -> float:
    """Microseconds for a round trip: two switches and four system calls."""
    cpu = min(os.sched_getaffinity(0))
    return min(float(output_of("taskset", "--cpu-list", str(cpu), "perf", "bench", "sched", "pipe",
                               "--loop", str(ROUND_TRIPS)).split("usecs/op")[0].split()[-1])
               for _ in range(REPEATS))


def time_switches_beside_tool(work: Path) -> float:
    shutil.rmtree(work / "result", ignore_errors=True)
    command = [TOOL, "-o", str(work / "result"), "--pid-cmd", PROGRAMS["demo"][0]]
    with subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, text=True) as tool:
        try:
            if not tool.stderr or not any("waiting" in line for line in tool.stderr):
                sys.exit(f"bench: {' '.join(command)} failed")
            return time_switches()
        finally:
            tool.send_signal(signal.SIGINT)
            tool.communicate()


def measure(rounds: int, work: Path) -> None:
    times = run_rounds({"alone": time_switches, "again": time_switches,
                        "waiting": lambda: time_switches_beside_tool(work)}, rounds)
    print_table(["Other processes", "Ratio to alone"], [
        ["a round trip alone, µs", with_interval(times["alone"], 2)],
        ["alone again: the noise", with_interval(ratios(times["again"], times["alone"]), 3)],
        ["while `--pid-cmd` waits", with_interval(ratios(times["waiting"], times["alone"]), 3)],
    ])
