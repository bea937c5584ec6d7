"""A 32-bit ARM kernel as it boots: with a BPF JIT that is off."""

from pathlib import Path

import pytest
from equipment import missing_features, warnings_of
from harness import APPS, ONCE

SYSCTL = Path("/proc/sys/net/core/bpf_jit_enable")


def test_check_misses_only_what_32_bit_kernels_lack(bench):
    assert missing_features(bench) == {"uprobe multi links"}


@pytest.fixture
def jit_off():
    SYSCTL.write_text("0")
    yield
    SYSCTL.write_text("1")


def test_without_the_jit_a_start_is_measured_and_the_sysctl_is_named(bench, jit_off):
    run = bench.profile(*ONCE, "--", APPS / "planted-steps", "sleep=300")

    assert run.budget["sleep"] == pytest.approx(bench.truth["sleep"]["wall_ms"], rel=0.1)
    assert "net.core.bpf_jit_enable=1" in warnings_of(run)["no-bpf-jit"]
    assert "the BPF JIT" in missing_features(bench)
