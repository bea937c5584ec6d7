"""What the parts of scripts/bench share: the programs, the stopwatch, rounds and intervals."""

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("MTRACE_BUILD", ROOT / "build")).resolve()
TOOL = str(BUILD / "mtrace-start")
LIBRARIES = Path("/usr/lib") / f"{os.uname().machine}-linux-gnu"
PROGRAMS = {
    "demo": [str(BUILD / "apps/demo-qt5")],
    "automotive": [str(LIBRARIES / "qt5/examples/quickcontrols2/imagine/automotive/automotive")],
    "pentobi": ["/usr/games/pentobi"],
}
RESAMPLES = 2000
# Under sudo the tool would run the program as the invoking user, and the others as root.
ENVIRONMENT = {key: value for key, value in os.environ.items() if not key.startswith("SUDO_")}

Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Start:
    """Moments of one start, in milliseconds. Where a tool makes two, they are of the last."""

    spawned: float
    main: float
    frame: float
    exited: float

    @property
    def ms(self) -> float:
        return self.frame - self.main


def now_ms() -> float:
    return time.monotonic() * 1000


def need(program: str) -> str:
    found = shutil.which(program)
    if not found:
        sys.exit(f"bench: {program} is missing. Run `scripts/install-packages test bench` and "
                 "`make all apps`.")
    return found


def output_of(*command: str) -> str:
    done = subprocess.run([need(command[0]), *command[1:]], capture_output=True, text=True,
                          env=ENVIRONMENT, check=False)
    if done.returncode != 0:
        sys.exit(f"bench: {' '.join(command)} failed:\n{done.stderr}")
    return done.stdout


def variables(work: Path) -> dict[str, str]:
    """The program's: headless, with caches of its own, timed, and exiting at its first frame."""
    return {
        "LD_PRELOAD": str(BUILD / "apps/libstopwatch.so"),
        "STOPWATCH_FILE": str(work / "times"),
        "STOPWATCH_EXIT": "1",
        "QT_QPA_PLATFORM": "offscreen",
        "QT_QUICK_BACKEND": "software",
        "HOME": str(work),
        "XDG_RUNTIME_DIR": str(work),
    }


def assignments(values: Mapping[str, str]) -> list[str]:
    return [f"{key}={value}" for key, value in values.items()]


def untraced_command(program: Sequence[str], work: Path) -> list[str]:
    return [need("env"), *assignments(variables(work)), *program]


def tool_command(options: Sequence[str], program: Sequence[str], work: Path) -> list[str]:
    shutil.rmtree(work / "result", ignore_errors=True)
    return [TOOL, "-o", str(work / "result"), *options,
            *(f"--env={assignment}" for assignment in assignments(variables(work))), "--", *program]


def last_report(work: Path) -> Any:
    return json.loads((work / "result/report.json").read_text())


def time_start(command: Sequence[str], work: Path,
               watch: Callable[["subprocess.Popen[bytes]"], None] | None = None) -> Start:
    times, log = work / "times", work / "log"
    times.unlink(missing_ok=True)
    with log.open("wb") as output:
        spawned = now_ms()
        process = subprocess.Popen([need(command[0]), *command[1:]], env=ENVIRONMENT, cwd=work,
                                   stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        if watch:
            watch(process)
        process.wait()
        exited = now_ms()
    if process.returncode != 0 or not times.exists():
        sys.exit(f"bench: {' '.join(command)} drew no frame:\n{log.read_text(errors='replace')}")
    main, frame = map(float, times.read_text().split()[-2:])
    return Start(spawned, main, frame, exited)


def run_repeated_rounds(cases: Mapping[str, Callable[[], Outcome]], repeats: Mapping[str, int],
                        rounds: int) -> list[dict[str, list[Outcome]]]:
    """Each round's outcomes, by case. One start of each fills the caches, and is not kept."""
    outcomes: list[dict[str, list[Outcome]]] = [{name: [] for name in cases} for _ in range(rounds)]
    names = [name for name in cases for _ in range(repeats.get(name, 1))]
    for case in cases.values():
        case()
    for one_round in outcomes:
        for name in random.sample(names, len(names)):
            one_round[name].append(cases[name]())
    return outcomes


def run_rounds(cases: Mapping[str, Callable[[], Outcome]], rounds: int) -> dict[str, list[Outcome]]:
    outcomes = run_repeated_rounds(cases, {}, rounds)
    return {name: [one_round[name][0] for one_round in outcomes] for name in cases}


def ratios(values: Iterable[float], bases: Iterable[float]) -> list[float]:
    return [value / base for value, base in zip(values, bases, strict=True)]


def resamples(rounds: Sequence[Outcome]) -> list[list[Outcome]]:
    generator = random.Random(1)
    return [generator.choices(rounds, k=len(rounds)) for _ in range(RESAMPLES)]


def format_interval(figure: float, resampled: Iterable[float], digits: int) -> str:
    """A figure, and its 95% bootstrap interval."""
    low, *_, high = statistics.quantiles(resampled, n=40)
    return f"{figure:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def with_interval(values: Sequence[float], digits: int) -> str:
    return format_interval(statistics.median(values), map(statistics.median, resamples(values)),
                           digits)


def print_table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |")
    print(flush=True)
