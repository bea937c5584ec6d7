"""Kernels as boards have them: what one lacks costs only its own figure, and `check` names it."""

import os
import re
import struct

import pytest
from harness import APPS, BTF, ONCE

# What tests/apps/lacking takes away, and what `check` must then advise.
OPTIONAL = {
    "jit": "net.core.bpf_jit_enable=1", "plain-locks": "CONFIG_PROVE_LOCKING",
    "madvise": "CONFIG_ADVISE_SYSCALLS", "process_vm_readv": "CONFIG_CROSS_MEMORY_ATTACH",
    "smaps": "CONFIG_PROC_PAGE_MONITOR", "kallsyms": "CONFIG_KALLSYMS",
    "io": "CONFIG_TASK_IO_ACCOUNTING", "inotify": "CONFIG_INOTIFY_USER",
    "signalfd": "CONFIG_SIGNALFD", "memfd": "CONFIG_MEMFD_CREATE",
}
PAGE_MONITOR = ("smaps_rollup", "pagemap", "kpageflags")
FIRST_PID_NAMESPACE = 0xEFFFFFFC
SLEEPER = ("--", APPS / "planted-steps", "sleep=100")


def take_away(bench, *features):
    bench.env.update(LD_PRELOAD=str(APPS / "liblacking.so"), LACKING=f" {' '.join(features)} ")


def fixes(run):
    return " ".join(re.findall(r"fix: (.*)", run.stdout))


def test_check_names_the_option_for_each_thing_that_is_missing(bench):
    take_away(bench, *OPTIONAL, "pidfd")
    advice = fixes(bench.start("check", *BTF).finish())

    assert [fix for fix in (*OPTIONAL.values(), "Linux 5.3") if fix not in advice] == []


def test_check_fails_without_an_essential_call(bench):
    take_away(bench, "epoll")

    assert "CONFIG_EPOLL" in bench.start("check", *BTF).finish(3).error


def test_a_jit_that_fails_on_long_programs_is_refused_with_its_option(bench):
    take_away(bench, "long-jit")

    assert "CONFIG_ARCH_MULTI_V6=n" in bench.start("check", *BTF).finish(3).error
    assert "CONFIG_ARCH_MULTI_V6=n" in bench.record(*ONCE, *SLEEPER).finish(3).error


def test_a_start_is_measured_without_all_that_is_optional(bench):
    take_away(bench, *OPTIONAL, *PAGE_MONITOR)
    run = bench.profile(*ONCE, *SLEEPER)
    warnings = {each["code"]: each["message"] for each in run.report["quality"]["warnings"]}

    assert run.budget["sleep"] > 90
    assert run.budget_sum == pytest.approx(run.report["startup"]["ms"], abs=0.1)
    assert "net.core.bpf_jit_enable=1" in warnings["no-bpf-jit"]
    assert "CONFIG_PROVE_LOCKING" in warnings["lock-debugging"]


def test_without_smaps_a_follow_has_rss_and_no_pss(bench):
    sleeper = bench.spawn("sleep", "600")
    take_away(bench, "smaps", *PAGE_MONITOR)
    run = bench.profile("--pid", str(sleeper.pid), "--follow", "100ms")
    last = run.report["follow"]["at_end"]

    assert last["rss_kb"]["total"] > 0 and last["pss_kb"] is None
    assert "CONFIG_PROC_PAGE_MONITOR" in run.stderr


def test_without_pid_namespaces_the_first_one_is_assumed(bench):
    take_away(bench, "pid")
    run = bench.record(*ONCE, *SLEEPER)

    if os.stat("/proc/self/ns/pid").st_ino == FIRST_PID_NAMESPACE:
        assert run.finish().budget["sleep"] > 90
    else:
        # No kernel is like this. The tool must not take another namespace's process for itself.
        assert run.finish(3).error


def types_with_ring_lock(*chain):
    """BTF of structs, each the only member of the next: (its name, that member's name)."""
    names, types = b"\0int\0", struct.pack("=4I", 1, 1 << 24, 4, 32)
    for inner, (name, member) in enumerate(chain, 1):
        types += struct.pack("=6I", len(names), 4 << 24 | 1, 4, len(names) + len(name) + 1,
                             inner, 0)
        names += f"{name}\0{member}\0".encode()
    header = struct.pack("=HBB5I", 0xEB9F, 1, 0, 24, 0, len(types), len(types), len(names))
    return header + types + names


@pytest.mark.parametrize("inner, lock, sleeps", [
    ("rt_mutex", ("spinlock", "lock"), True),
    ("rt_mutex_base", ("spinlock", "lock"), True),
    ("qspinlock", ("raw_spinlock", "raw_lock"), False),
])
def test_a_ring_buffer_with_a_sleeping_lock_is_refused(bench, inner, lock, sleeps):
    types = bench.path / "board.btf"
    types.write_bytes(types_with_ring_lock((inner, "owner"), lock, ("bpf_ringbuf", "spinlock")))

    assert ("CVE-2024-50138" in fixes(bench.start("check", "--btf", types).finish(3))) == sleeps
    if sleeps:
        assert "could hang" in bench.start("--btf", types, *ONCE, *SLEEPER).finish(3).error
        assert not bench.truths
