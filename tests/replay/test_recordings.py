"""Recordings from other machines and earlier versions open here, and give the same figures."""

import json
import shutil

import pytest
from harness import ORDINARY_USER, RECORDINGS

STARTS = sorted(RECORDINGS.glob("*/start.rec"))


def differences(stored, made, where="report"):
    """New fields are allowed, and so is a figure where there was none."""
    if isinstance(stored, dict) and isinstance(made, dict):
        for key, value in stored.items():
            if key in made:
                yield from differences(value, made[key], f"{where}.{key}")
            else:
                yield f"{where}.{key} is gone"
    elif isinstance(stored, list) and isinstance(made, list) and len(stored) == len(made):
        for index, pair in enumerate(zip(stored, made)):
            yield from differences(*pair, f"{where}[{index}]")
    elif stored is not None:
        # Another processor may round the last digit differently.
        expected = pytest.approx(stored, rel=1e-12) if isinstance(stored, float) else stored
        if made != expected:
            yield f"{where} was {stored!r} and is {made!r}"


def without_warning_texts(report):
    """Scripts rely on a warning's code; its wording may improve."""
    codes = [{"code": warning["code"]} for warning in report["quality"]["warnings"]]
    return {**report, "quality": {**report["quality"], "warnings": codes}}


def test_warnings_are_compared_by_their_codes():
    def report(code, message):
        return {"quality": {"warnings": [{"code": code, "message": message}]}}

    stored = without_warning_texts(report("a", "old words"))

    assert not list(differences(stored, report("a", "new words")))
    assert list(differences(stored, report("b", "old words")))


def test_the_comparison_allows_only_additions():
    stored = {"a": [1.5, {"b": None}], "c": "x"}

    assert not list(differences(stored, {"a": [1.5, {"b": 2}], "c": "x", "new": 1}))
    assert len(list(differences(stored, {"a": [1.501, {}], "c": None}))) == 3
    assert list(differences(stored, {"a": [1.5], "c": "x"}))


def test_the_quickstart_recording_is_among_them():
    assert "demo-x86-64" in [recording.parent.name for recording in STARTS]


@pytest.mark.parametrize("recording", STARTS, ids=lambda path: path.parent.name)
def test_an_ordinary_user_gets_the_stored_report(bench, public_folder, recording):
    shutil.copyfile(recording, public_folder / "start.rec")
    (public_folder / "start.rec").chmod(0o444)
    run = bench.start("report", "start.rec", "-o", "again", folder=public_folder / "again",
                      tool=public_folder / "mtrace-start", cwd=public_folder,
                      **ORDINARY_USER).finish()
    stored = json.loads(recording.with_name("report.json").read_text())
    stored["quality"]["tracer_cost"] = None  # the field stays, but the estimate was withdrawn

    assert list(differences(without_warning_texts(stored), run.report)) == []
    if "attached" in recording.parent.name:
        assert stored["follow"]["points"]
    else:
        assert stored["startup"]["ms"] > 0 and run.folded("wall")


def test_a_stored_comparison_opens_with_all_its_starts(bench):
    folder = RECORDINGS / "sort-comparison"
    stored = json.loads((folder / "compare.json").read_text())["variants"]
    made = json.loads(bench.start("diff", folder, folder, "--json").finish().stdout)["variants"]

    assert [len(variant["starts"]) for variant in stored] == [6, 6]
    assert list(differences([variant["starts"] for variant in stored],
                            [variant["old"]["starts"] for variant in made])) == []


@pytest.mark.parametrize("name, ms", [("gallery-armhf", None), ("starts/qt-qml-armv7", 0)])
def test_decompression_is_unknown_unless_it_was_looked_for(bench, name, ms):
    assert bench.replay(name).report["startup"]["activities"]["decompression"]["ms"] == ms
