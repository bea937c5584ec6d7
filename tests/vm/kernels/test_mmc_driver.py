"""Linux 6.12 runs the MMC driver in the thread that asks, where its waits have no flag for I/O."""

import os
import sys
from pathlib import Path

import pytest

# Asks for the card's status by MMC_IOC_CMD, and has the driver pause for 400 ms after that.
SLOW_COMMAND = """
import fcntl, struct, sys, time
command = struct.pack("4I16x8IQ", 0, 0, 13, int(sys.argv[2], 16) << 16, 0x15, 0, 0,
                      400000, 400000, 0, 0, 0, 0)
with open(sys.argv[1], "rb") as card, open(sys.argv[3], "w") as out:
    wall, cpu = time.monotonic(), time.thread_time()
    fcntl.ioctl(card, 0xC048B300, command)
    print((time.monotonic() - wall - time.thread_time() + cpu) * 1000, file=out)
"""


def test_a_wait_within_the_driver_is_io(bench):
    device = os.stat("/").st_dev
    card = Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}").resolve()
    clock = bench.path / "blocked-ms"
    run = bench.profile("--until", "exit", "--allocs", "off", "--", sys.executable, "-S", "-c",
                        SLOW_COMMAND, f"/dev/{card.name}", (card / "device/rca").read_text(), clock)
    wait = run.report["startup"]["waits"]["longest"][0]

    # A wait that is flagged gets no stack of the kernel.
    assert "mmc_mq_queue_rq" in wait["kernel_stack"]
    assert wait["bucket"] == "io_wait"
    assert wait["longest_ms"] == pytest.approx(float(clock.read_text()), rel=0.05)
