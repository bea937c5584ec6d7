"""Tracking on older kernels and on arm64, whose exits and probes differ."""

import pytest
from harness import IS_ARM32
from tracking import assert_tracked_exactly, track, warning_codes

SMALL_TABLE = ("--track-blocks", "20000")

if IS_ARM32:
    def test_tracking_falls_back_to_counting(bench):
        bench.env.update(ROUNDS="2", NO_THROW="1")
        run = track(bench, "glibc")

        assert run.report["allocs"]["calls"] > 2000
        assert run.report["allocs"]["live_bytes"] is None and run.report["live"] is None
        assert "allocs-not-tracked" in warning_codes(run)
else:
    @pytest.mark.parametrize("name", ["glibc", "tcmalloc", "tbbmalloc"])
    def test_tracked_bytes_are_exact(bench, name):
        bench.env["ROUNDS"] = "10"
        run = track(bench, name, *SMALL_TABLE)

        assert_tracked_exactly(run, bench.truths[-1], name)
