"""File systems as boards have them: compressed ones, and those that do not flag their waits."""

import base64
import random
import subprocess
import sys
from pathlib import Path

import pytest
from harness import APPS, BTF, ROOT, TOOL

MEGABYTES = 3


def needs(file_system, device):
    present = file_system in Path("/proc/filesystems").read_text().split() and Path(device).exists()
    return pytest.mark.skipif(not present, reason=f"this kernel has no {file_system} or {device}")


@pytest.fixture(scope="module")
def xz_image(tmp_path_factory):
    folder = tmp_path_factory.mktemp("image")
    (folder / "files").mkdir()
    text = base64.b64encode(random.Random(1).randbytes(MEGABYTES << 20))
    (folder / "files/data").write_bytes(text[:MEGABYTES << 20])
    subprocess.run(["mksquashfs", "files", "image", "-comp", "xz", "-b", "16k", "-quiet",
                    "-no-progress"],
                   cwd=folder, check=True)
    return folder / "image"


def mounted(image):
    return ("sh", "-c", 'mount -o loop,ro "$0" mnt && exec "$@"', image)


def profile_load(bench, mounter, megabytes):
    (bench.path / "mnt").mkdir()
    folder = bench.path / "result"
    run = bench.start("--mount", *mounter, TOOL, "-o", folder, *BTF, "--until", "exit",
                      "--allocs", "off", "--", "dd", "if=mnt/data", "of=/dev/null", "bs=64k",
                      f"count={16 * megabytes}", tool="unshare", folder=folder)
    assert run.finish().budget_sum == pytest.approx(run.report["startup"]["ms"], abs=0.1)
    return run


@needs("squashfs", "/dev/loop-control")
def test_decompression_has_an_activity_and_a_finding_with_its_file(bench, xz_image):
    run = profile_load(bench, mounted(xz_image), MEGABYTES)
    on_cpu_ms = sum(run.budget[name] or 0 for name in ("cpu", "page_fault", "alloc"))
    findings = {finding["code"]: finding for finding in run.report["findings"]}

    # Copying 3 MB is a hundredth of the work of unpacking it.
    assert run.report["startup"]["activities"]["decompression"]["ms"] > on_cpu_ms / 2
    assert findings["decompression"]["where"][0]["place"] == str(bench.path / "mnt/data")


@needs("squashfs", "/dev/loop-control")
def test_decompression_that_cannot_be_told_is_warned_of(bench, xz_image):
    hide = ("env", f"LD_PRELOAD={APPS}/liblacking.so", "LACKING= kallsyms ")
    report = profile_load(bench, (*mounted(xz_image), *hide), 2).report

    assert "no-kernel-symbols" in [warning["code"] for warning in report["quality"]["warnings"]]
    assert report["startup"]["activities"]["decompression"]["ms"] is None


@needs("squashfs", "/dev/loop-control")
def test_threads_prefetch_all_of_a_compressed_file(bench, xz_image):
    (bench.path / "mnt").mkdir()
    (bench.path / "list").write_text(f"{bench.path}/mnt/data\n")
    script = '"$0" prefetch list >&2 && fincore --bytes --noheadings --output RES mnt/data'
    run = bench.start("--mount", *mounted(xz_image), "sh", "-c", script, TOOL, tool="unshare")

    assert int(run.finish().stdout) == MEGABYTES << 20


@needs("fuse", "/dev/fuse")
def test_waits_for_a_fuse_server_are_io(bench):
    delay_ms, requests = 30, 18  # a look-up, 16 reads and a flush
    server = (sys.executable, ROOT / "tests/support/slow_fuse.py", "mnt", str(delay_ms))
    run = profile_load(bench, server, 1)
    worst = run.report["startup"]["io"]["files"][0]

    # A busy machine can keep the reader from its CPU, and so from going to sleep.
    awake_ms = run.budget["run_queue"] + run.budget["cpu"] + run.stolen_ms
    assert run.budget["io_wait"] + awake_ms > delay_ms * (requests - 0.5)
    assert run.budget["other_process"] < delay_ms / 2
    assert worst["path"] == str(bench.path / "mnt/data")
