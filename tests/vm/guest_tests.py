"""What only a guest can show: a disk as slow as eMMC, delay accounting, and ARM processors.

They run in QEMU through `make test-vm`, with the fixtures of tests/kernel.
"""

import contextlib
import os
import re
import sys
import shutil
import time
from pathlib import Path

import pytest
from harness import APPS, IS_ARM32, ONCE, weight_of

(GALLERY,) = Path("/usr/lib").glob("*/qt5/examples/quickcontrols2/gallery/gallery")
# What is left here goes back to the host.
OUT = Path("/job/out")
STEPS = APPS / "planted-steps"
HEADLESS = ("--timeout", "10m", "--env", "QT_QPA_PLATFORM=offscreen",
            "--env", "QT_QUICK_BACKEND=software")
MOST_TOOL_BYTES = 48_000_000


def test_io_wait_agrees_with_delay_accounting(bench):
    run = bench.profile(*ONCE, "--cold", "--", STEPS, "load=16", "read=1500")

    assert bench.truth["io_delay_ms"] > 1000
    assert run.budget["io_wait"] == pytest.approx(bench.truth["io_delay_ms"], rel=0.1)


def test_a_small_awaited_program_is_measured_from_its_main(bench):
    run = bench.attend(STEPS, *ONCE)
    bench.spawn(STEPS, "sleep=100").wait()
    run.finish()

    assert bool(bench.preloads) == IS_ARM32
    assert (bench.truth["startup_ns"] <= run.report["startup"]["ms"] * 1e6 + 2000
            <= bench.truth["outer_ns"] + 4000)


if IS_ARM32:
    def test_thumb_code_is_never_probed(bench):
        run = bench.profile("--until", "planted_compute", "--", STEPS, "compute=10", status=2)

        assert "Thumb" in run.error
        assert not bench.truths

    def test_an_awaited_program_without_the_library_is_unharmed(bench):
        run = bench.attend(STEPS, *ONCE)
        library = bench.preloads.pop()

        assert bench.spawn(STEPS, "compute=10").wait() == 0
        assert f"LD_PRELOAD={library}" in run.finish(4).error
        assert run.report["startup"]["ms"] is None


def keep(run, name):
    kept = shutil.copytree(run.folder, OUT / name)
    (kept / "summary.txt").write_text(run.stdout + run.stderr)
    return kept


@pytest.mark.parametrize("allocator", ["glibc", "tcmalloc"])
def test_a_cold_start_of_qt_quick(bench, allocator):
    run = bench.profile("--cold", "--malloc", allocator, "--allocs", "off", "--freq", "251",
                        *HEADLESS, "--", GALLERY)
    keep(run, f"gallery-{allocator}")

    report = run.report
    startup, quality = report["startup"], report["quality"]
    assert report["end"]["reason"] == "frame"
    assert report["allocator"]["name"] == allocator
    assert run.budget_sum == pytest.approx(startup["ms"], abs=0.01)
    assert min(run.budget[bucket] for bucket in ("io_wait", "alloc", "page_fault", "cpu")) > 0
    assert startup["io"]["read_bytes"] > os.path.getsize(GALLERY)
    assert report["rss_kb"]["growth"] > 5000
    assert weight_of(run.folded("wall")) / 1000 == pytest.approx(startup["ms"], abs=0.01)
    assert not quality["warnings"]
    assert quality["complete_stack_share"] >= 0.95
    assert startup["qml"]["located_share"] > 0.8


SLOW_SPLICE = """
import os, time
source, sink = os.pipe(), os.pipe()
if os.fork() == 0:
    time.sleep(0.5)
    os._exit(os.write(source[1], b"x"))
os.splice(source[0], sink[1], 1)
"""


def test_an_unusual_wait_has_the_kernels_stack(bench):
    run = bench.profile("--until", "exit", "--allocs", "off", "--", sys.executable, "-S", "-c",
                        SLOW_SPLICE)
    stack = run.report["startup"]["waits"]["longest"][0]["kernel_stack"]

    assert stack[0] == "schedule" and "pipe_wait_readable" in stack
    assert any(name.endswith("sys_splice") for name in stack)


def memory_of(process):
    """What the kernel charges for its BPF objects, the mapped part of those, and its peak RSS."""
    charged = {}
    for info in (process / "fdinfo").iterdir():
        fields = dict(re.findall(r"^(\w+):\s+(\d+)$", info.read_text(), re.M))
        if "memlock" in fields:
            charged[fields.get("map_id"), fields.get("prog_id")] = int(fields["memlock"])
    mappings = re.findall(r"^[0-9a-f]+-(.*)\n(?:.*\n)*?Rss: +(\d+)",
                          (process / "smaps").read_text(), re.M)
    peak_kb = re.findall(r"^VmHWM:\s+(\d+)", (process / "status").read_text(), re.M)
    return (sum(charged.values()),
            sum(int(kb) << 10 for head, kb in mappings if head.endswith("bpf-map")),
            sum(int(kb) << 10 for kb in peak_kb))


if IS_ARM32:
    @pytest.mark.parametrize("caches", ["warm", "cold"])
    def test_the_tool_fits_a_small_board(bench, caches):
        run = bench.record(*["--cold"] * (caches == "cold"), *HEADLESS, "--", GALLERY)
        readings = []
        while run.process.poll() is None:
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                readings.append(memory_of(Path(f"/proc/{run.process.pid}")))
            time.sleep(0.25)
        # The kernel's own peak, since the highest moment is too brief for readings to catch.
        charged, mapped, peak = map(max, zip(*readings))
        total = charged + peak - mapped
        (keep(run.finish(), f"weighed-{caches}") / "memory.txt").write_text(
            f"{total} bytes, of which {charged} are BPF's\n")

        # One sample in 20 interrupts the copying of a stack here, and must get that stack.
        assert run.report["quality"]["complete_stack_share"] >= 0.98
        assert run.report["startup"]["qml"]["located_share"] > 0.8
        assert charged > 0 and peak > mapped > 0
        assert total <= MOST_TOOL_BYTES
