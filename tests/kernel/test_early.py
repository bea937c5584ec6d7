"""--pid-cmd as a boot uses it: files that come later, readiness, and the time since the start."""

import json
import os
import re
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest
from harness import APPS, BTF, ONCE, PATIENCE_S, TOOL, wait_for

NAME = f"late-service-{os.getpid()}"


def await_rest(run):
    """A file that is just being closed is left for the tool's next turn, so it must rest twice."""
    process, rests = Path(f"/proc/{run.process.pid}"), set()

    def has_rested_twice():
        before, place, after = (Path(process, name).read_text()
                                for name in ("status", "wchan", "status"))
        sleeps = {re.search(r"^voluntary_ctxt_switches:\s+(\d+)", status, re.M)[1]
                  for status in (before, after)}
        if "poll" in place and "State:\tS" in after and len(sleeps) == 1:
            rests.update(sleeps)
        return len(rests) > 1

    wait_for(has_rested_twice, "the tool's rest")


def assert_probed_in_time(run):
    assert run.finish().report["startup"]["ms"] is not None
    assert "late-attach" not in [warning["code"] for warning in run.report["quality"]["warnings"]]


@pytest.mark.parametrize("way", ["copied", "linked"])
def test_a_program_may_come_after_the_tool(bench, way):
    program = bench.path / "opt/bin" / NAME
    run = bench.attend(program, *ONCE)
    assert f"warning: --pid-cmd: there is no program at {program} yet" in run.stderr
    program.parent.mkdir(parents=True)
    if way == "linked":
        program.symlink_to("../../real")
    shutil.copy(APPS / "service", bench.path / "real" if way == "linked" else program)
    await_rest(run)
    bench.spawn(program, "log", "end", cwd=bench.path)

    assert_probed_in_time(run)


def test_a_library_with_the_end_mark_may_come_after_the_program(bench):
    program = shutil.copy(APPS / "planted-stages", bench.path / NAME)
    run = bench.attend(program, "--until", "stages::Library::ready", "--allocs", "off")
    shutil.copy(APPS / "libstages.so", bench.path)
    await_rest(run)
    bench.spawn(program)

    assert_probed_in_time(run)


def test_a_symbol_that_the_late_program_lacks_is_an_error(bench):
    run = bench.attend(bench.path / NAME, "--until", "planted_edn")
    shutil.copy(APPS / "service", bench.path / NAME)

    assert "planted_edn" in run.finish(2).error


def test_a_mount_can_bring_the_program_and_no_time_namespace_moves_the_uptime(bench):
    for folder in "disk", "place":
        (bench.path / folder).mkdir()
    shutil.copy(APPS / "service", bench.path / "disk" / NAME)
    program, folder = bench.path / "place" / NAME, bench.path / "result"
    run = bench.start("--mount", "--time", "--boottime", "5000", "--monotonic", "70", TOOL, "-o",
                      folder, *BTF, *ONCE, "--pid-cmd", program, tool="unshare", folder=folder)
    inside = ["nsenter", "--mount", "--target", str(run.await_ready().process.pid)]
    subprocess.run([*inside, "mount", "--bind", bench.path / "disk", program.parent], check=True)
    await_rest(run)
    before_ms = time.clock_gettime(time.CLOCK_BOOTTIME) * 1000
    subprocess.run([*inside, program, bench.path / "log", "sleep=20", "end"], check=True)
    after_ms = time.clock_gettime(time.CLOCK_BOOTTIME) * 1000

    assert_probed_in_time(run)
    boot, truth = run.report["boot"], json.loads((bench.path / "log").read_text())
    assert before_ms < boot["exec_ms"] < truth["main_ms"]
    assert truth["done_ms"] - 0.01 < boot["end_ms"] < after_ms
    assert boot["held_ms"] == 0 and "Uptime" in run.stdout


def test_readiness_is_told_once_the_start_can_be_measured(bench):
    program = shutil.copy(APPS / "service", bench.path / NAME)
    folder, (reader, writer) = bench.path / "result", os.pipe()
    bench.env["NOTIFY_SOCKET"] = f"@{NAME}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager, open(reader) as pipe:
        manager.bind(f"\0{NAME}")
        manager.settimeout(PATIENCE_S)
        began = time.monotonic()
        run = bench.start("-o", folder, *BTF, *ONCE, "--ready-fd", str(writer), "--pid-cmd",
                          program, folder=folder, pass_fds=[writer])
        os.close(writer)
        assert manager.recv(100) == b"READY=1\n" and pipe.read() == "READY=1\n"
    waited_ms = (time.monotonic() - began) * 1000
    bench.spawn(program, "log", "end", cwd=bench.path)

    assert_probed_in_time(run)
    assert 0 < run.report["boot"]["held_ms"] < waited_ms


def test_a_closed_ready_fd_is_refused(bench):
    assert "9>PIPE" in bench.start("--ready-fd", "9", "--pid-cmd", NAME).finish(2).error
