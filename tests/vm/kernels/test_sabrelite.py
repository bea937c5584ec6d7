"""Storage as an i.MX6 board has it: an SD card, and UBIFS on simulated NAND flash."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from equipment import load_modules, run_tool
from harness import APPS, ONCE

FILES = APPS / "planted-files"


def assert_every_wait_is_io(run, truth, clocks):
    """The kernel counts how often the program blocked, and it did so for storage alone."""
    waits = run.report["startup"]["waits"]

    assert truth["blocks"] > 20
    assert sum(each["count"] for each in waits["enders"]) == pytest.approx(truth["blocks"], rel=0.1)
    assert run.budget["io_wait"] > 0
    assert [run.budget[name] for name in ("other_process", "kernel_wait", "sleep")] == [0, 0, 0]
    # The waits are so short that the two clocks' ideas of a switch matter.
    assert run.budget["io_wait"] + run.budget["run_queue"] == pytest.approx(
        clocks["wall_ms"] - clocks["cpu_ms"], rel=0.25)


def test_waits_for_the_sd_card_are_io(bench, data_file):
    """The emulated card is so quick that only direct reads wait, and always with the I/O flag."""
    device = os.stat(data_file).st_dev
    assert "mmcblk" in os.readlink(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}")
    run = bench.profile(*ONCE, "--", APPS / "planted-steps", "read=250")

    assert_every_wait_is_io(run, bench.truth, bench.truth["read"])
    assert run.report["startup"]["io"]["read_bytes"] == bench.truth["read_bytes"]


@pytest.fixture(scope="module")
def ubifs(tmp_path_factory):
    """nandsim never sleeps by itself, so its pages are kept in a file on the SD card."""
    folder = tmp_path_factory.mktemp("ubifs")
    load_modules("nand", nandsim=["id_bytes=0x20,0xa2,0x00,0x15", f"cache_file={folder}.nand"])
    (line,) = [line for line in Path("/proc/mtd").read_text().splitlines() if "NAND sim" in line]
    run_tool("ubiattach", "--dev-path", f"/dev/{line.partition(':')[0]}")
    run_tool("ubimkvol", "/dev/ubi0", "--name", "data", "--maxavsize")
    subprocess.run(["mount", "-t", "ubifs", "ubi0:data", folder], check=True)
    yield folder
    subprocess.run(["umount", folder], check=True)


def write_uncached(file, content):
    file.write_bytes(content)
    os.sync()
    Path("/proc/sys/vm/drop_caches").write_text("1")


def test_waits_for_ubifs_are_io(bench, ubifs):
    """While a rival has the chip, the program waits for a mutex, which no flag calls I/O."""
    write_uncached(ubifs / "theirs", os.urandom(4 << 20))
    write_uncached(ubifs / "ours", os.urandom(1 << 20))
    run = bench.attend(FILES, *ONCE)
    bench.spawn("cat", ubifs / "theirs", stdout=subprocess.DEVNULL)
    bench.spawn(FILES, f"read={ubifs}/ours").wait()
    files = run.finish().report["startup"]["io"]["files"]

    assert_every_wait_is_io(run, bench.truth, bench.truth["steps"])
    # The flagged waits, for the pages of nandsim's own file, go to that file.
    assert {each["path"]: each["wait_ms"] for each in files}[str(ubifs / "ours")] > 0


def test_decompression_on_ubifs_is_found_with_its_file(bench, ubifs):
    """UBIFS stores what is random as it is."""
    write_uncached(ubifs / "random", os.urandom(1 << 20))
    write_uncached(ubifs / "code", Path(sys.executable).read_bytes()[:4 << 20])
    run = bench.profile(*ONCE, "--", FILES, f"read={ubifs}/code", f"read={ubifs}/random")
    (finding,) = [each for each in run.report["findings"] if each["code"] == "decompression"]

    assert [where["place"] for where in finding["where"]] == [str(ubifs / "code")]
