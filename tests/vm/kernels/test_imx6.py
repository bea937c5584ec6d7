"""A kernel as a board's vendor configures it, with the manual's fragment."""

import gzip
from pathlib import Path

from equipment import missing_features


def test_the_fragment_brings_all_that_check_asks_for(bench):
    options = gzip.decompress(Path("/proc/config.gz").read_bytes()).decode().splitlines()

    # So there is no /proc/self/ns/pid.
    assert "# CONFIG_NAMESPACES is not set" in options
    assert missing_features(bench) == {"uprobe multi links"}
