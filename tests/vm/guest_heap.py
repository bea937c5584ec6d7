"""The allocator's system calls, whose numbers and registers differ with the processor."""

from harness import IS_ARM32
from heaps import assert_planted_calls, assert_resident_as_in_smaps, track

if not IS_ARM32:
    def test_heap_calls_and_pages(bench):
        assert_planted_calls(bench)
        assert_resident_as_in_smaps(*track(bench, "fill=1", "own=4", "read=8"))
