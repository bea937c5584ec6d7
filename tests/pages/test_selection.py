"""The ways through report.html: from a thing to its stretches and stacks, and back again."""

import re
from collections import Counter

import pytest
from harness import wait_for
from selenium.webdriver import Keys
from test_report_page import ROWS, button, find, flame_ms, number, selection, text, view

# Each key's time, in one phase or in all, and the time of its stacks.
TIMES = """return arguments[0].map(key => {
    const held = pathOfSubject(selection.path, key, arguments[1]);
    return heldStacks(selection.path, held).reduce((sum, stack) => sum + stack.self / 1000, 0);
})"""

# Paints the timeline without the path's crossings, and gives the colours that those would change.
UNDER_CROSSINGS = """const canvas = document.querySelector(".plot canvas"), lines = pathLines;
function pixels() {
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    return copy.getImageData(0, 0, canvas.width, canvas.height).data;
}
const whole = pixels(), colours = new Set();
pathLines = (...rest) => ({...lines(...rest), across: false});
setTheme(false);
const bare = pixels();
for (let i = 0; i < bare.length; i += 4)
    if (bare[i] !== whole[i] || bare[i + 3] !== whole[i + 3])
        colours.add("#" + (1 << 24 | bare[i] << 16 | bare[i + 1] << 8 | bare[i + 2]).toString(16)
            .slice(1));
return [[...colours], Object.keys(BUCKET_LABELS).map(themeColor)]"""


def selected_ms(page):
    return float(find(page, "#selection [data-ms]").get_attribute("data-ms"))


def follow(page, selector):
    find(page, selector).send_keys(Keys.ENTER)


def paste_link(page, key):
    page.execute_async_script("""addEventListener("hashchange", () => arguments[1](), {once: true});
        location.hash = new URLSearchParams({select: arguments[0]})""", key)


def go_back(page, condition):
    page.back()
    wait_for(condition, "the earlier view")


def assert_times(page, expected, phase=None):
    """Shares are kept to four digits, and report.json rounds to microseconds."""
    times = page.execute_script(TIMES, list(expected), phase)

    assert dict(zip(expected, times)) == pytest.approx(expected, abs=0.003, rel=0.001)


def findings_of(report):
    times = {}
    for i, finding in enumerate(report["findings"], 1):
        times[f"finding:{i}"] = finding["ms"]
        times |= {f"place:{i}.{j}": each["ms"] for j, each in enumerate(finding["where"], 1)}
    return times


def subjects_of(phase, prefix):
    times = {f"activity:{name}": row["ms"] for name, row in phase["activities"].items()
             if row["ms"] is not None}
    times |= {f"wait:{prefix}{i}": row["ms"] for i, row in enumerate(phase["waits"]["longest"], 1)}
    times |= {f"image:{prefix}{i}": row["ms"] for i, row in enumerate(phase["images"] or [], 1)}
    times |= {f"file:{row['path']}": row["wait_ms"] for row in phase["io"]["files"]
              if re.fullmatch(r"/[^#(]*", row["path"])}
    if phase["qml"]:
        times |= {f"component:{row['file']}": row["total_ms"] for row in phase["qml"]["files"]}
        times |= {f"qml:{row['file']}:{row['line']}": row["total_ms"]
                  for row in phase["qml"]["lines"] if row["line"]}
    return times


@pytest.fixture(scope="module")
def cold(module_bench):
    return module_bench.replay("starts/qt-cold")


def test_every_subject_selects_its_time_in_the_json(browser, cold):
    with browser.open(cold.folder / "report.html") as page:
        assert_times(page, findings_of(cold.report))
        assert_times(page, subjects_of(cold.report["startup"], ""), "startup")
        assert_times(page, subjects_of(cold.report["before_main"], "early-"), "before_main")


def test_a_new_threads_wait_for_a_cpu_can_be_selected(browser, bench):
    run = bench.replay("starts/qml-compile")

    assert run.report["startup"]["activities"]["thread_start"]["ms"] > 1
    with browser.open(run.folder / "report.html") as page:
        assert_times(page, subjects_of(run.report["startup"], ""), "startup")


@pytest.mark.firefox
def test_a_finding_leads_to_its_evidence_and_back(browser, cold):
    report = cold.report
    rank, finding = next((i, each) for i, each in enumerate(report["findings"], 1)
                         if each["code"] == "io-wait")
    place = finding["where"][0]

    assert finding["before_main_ms"] > 0
    with browser.open(cold.folder / "report.html") as page:
        page.execute_script("navigator.clipboard.writeText = async text => window.copied = text")
        follow(page, f".findings li:nth-child({rank}) button")
        assert page.execute_script("return window.copied") == finding["command"]
        assert text(page, f".findings li:nth-child({rank})").startswith(finding["evidence"])
        assert finding["advice"].replace("`", "") + finding["command"] in text(page, ".findings")

        find(page, f'.findings [data-subject="finding:{rank}"]').click()
        assert selected_ms(page) == pytest.approx(finding["ms"], abs=0.01)
        assert flame_ms(page) == pytest.approx(finding["ms"], abs=0.01)
        assert text(page, ".holds [data-kind=file] a") == place["place"]
        assert page.switch_to.active_element == find(page, ".plot")
        row = page.execute_script(ROWS, "Files read")[0]
        assert row[-1] == row[2], "all of a file's waits are in the finding"

        follow(page, ".holds [data-kind=file] a")
        assert flame_ms(page) == pytest.approx(place["ms"], abs=0.01)
        assert text(page, ".holds [data-kind=finding] a") == f"finding {rank} (io-wait)"
        find(page, ".plot").send_keys("l")
        assert f"waits for {place['place']}" in text(page, ".timeline-tip")
        zoomed = view(page)
        assert zoomed[1] - zoomed[0] < report["startup"]["ms"] / 2

        page.refresh()
        wait_for(lambda: page.execute_script("return document.body.dataset.drawnMs"), "the page")
        assert (view(page), flame_ms(page)) == (zoomed, pytest.approx(place["ms"], abs=0.01))
        go_back(page, lambda: view(page) != zoomed)
        go_back(page, lambda: text(page, "#selection strong").startswith("finding"))
        go_back(page, lambda: not find(page, "#selection").is_displayed())
        assert flame_ms(page) == pytest.approx(report["startup"]["ms"], abs=0.01)


@pytest.mark.firefox
def test_tables_lead_with_the_selection_and_always_show_its_row(browser, cold):
    files = [row["path"] for row in cold.report["startup"]["io"]["files"] if row["wait_ms"]]

    with browser.open(cold.folder / "report.html", view="select=activity:fonts") as page:
        follow(page, ".holds [data-kind=file] .muted a")
        assert page.execute_script(
            "return Math.abs(document.getElementById('files').getBoundingClientRect().y)") < 50
        rows = page.execute_script(ROWS, "Files read")
        times = [number(row[-1]) for row in rows]
        assert times == sorted(times, reverse=True) and rows[0][0] != files[0]
        assert rows[0][0] == text(page, ".holds [data-kind=file] a")

        paste_link(page, f"file:{files[30]}")
        assert page.execute_script(ROWS, "Files read")[0][0] == files[0]
        assert text(page, "#files [aria-current] td") == files[30]

        paste_link(page, "activity:dynamic_linking")
        follow(page, ".holds [data-kind=file] .muted a")
        assert find(page, "#files label:has(:checked)").text == "Before main"


def test_waits_and_files_at_800_pixels(browser, cold):
    early, files = cold.report["before_main"], cold.report["startup"]["io"]["files"]
    fonts = Counter()
    for row in files:
        if ".ttf" in row["path"]:
            fonts[row["path"].rpartition("/")[0] + "/"] += row["wait_ms"]
    ((folder, folder_ms),) = fonts.most_common(1)

    with browser.open(cold.folder / "report.html", width=800) as page:
        follow(page, "#waits .wait-files a")
        assert text(page, "#selection strong").startswith("/") and selected_ms(page) > 0
        table = find(page, "#waits .scroller")
        assert table.get_property("scrollWidth") == table.get_property("clientWidth")

        find(page, "#waits input").send_keys(Keys.ARROW_RIGHT)
        follow(page, '#waits [data-subject="wait:early-1"]')
        assert flame_ms(page) == pytest.approx(early["waits"]["longest"][0]["ms"], abs=0.002)
        assert find(page, "#waits [aria-current] [data-subject='wait:early-1']")
        button(page, "timeline", "Zoom to selection").send_keys(Keys.ENTER)
        assert view(page)[1] <= 0

        find(page, "#files [type=search]").send_keys(".ttf")
        find(page, "#files [type=checkbox]").send_keys(Keys.SPACE)
        first = page.execute_script(ROWS, "Files read")[0]
        assert (first[0], number(first[2])) == (folder, pytest.approx(folder_ms, abs=0.05))

        assert page.execute_script("""const box = document.querySelector("#about .command");
            box.replaceChildren(...commandBox(arguments[0]).childNodes);
            return box.innerText""", "app 'x  y'") == "app 'x  y'"

        # An address that was edited by hand selects nothing.
        for key in "finding:99", "finding:length", "range:5,1", "constructor:x", "wait:x", "x":
            page.execute_script("address.set({select: arguments[0], view: 'a,b'})", key)
            assert not find(page, "#selection").is_displayed()


def test_temporary_files_are_summed_and_not_called_read(browser, bench):
    run = bench.replay("starts/qt6-fresh-caches")
    folders = Counter(row["path"].rpartition("/")[0] + "/"
                      for row in run.report["startup"]["io"]["files"] if "/#" in row["path"])

    assert max(folders.values()) > 10
    with browser.open(run.folder / "report.html") as page:
        assert_times(page, findings_of(run.report))
        written = [row[0] for row in page.execute_script(ROWS, "Files written")]
        for folder, files in folders.items():
            assert any(name.startswith(f"{folder} ({files} temporary file") for name in written)
        page.execute_script("address.set({'files-filter': 'qmlcache'})")
        assert "(deleted)" not in text(page, "#files")


@pytest.mark.parametrize("name, link", [("qt-images", "#images"), ("qt-qml-lines", "#qml")])
def test_a_qml_line_or_an_image_leads_to_its_stacks(browser, bench, name, link):
    run = bench.replay(f"starts/{name}")
    times = subjects_of(run.report["startup"], "")

    with browser.open(run.folder / "report.html") as page:
        assert_times(page, times, "startup")
        assert_times(page, findings_of({"findings": run.report["findings"] or []}))
        key = find(page, f"{link} .subject").get_attribute("data-subject")
        follow(page, f"{link} .subject")
        assert selected_ms(page) > 0
        assert flame_ms(page) == pytest.approx(selected_ms(page), abs=0.001)
        assert key.startswith("qml:") or selected_ms(page) == pytest.approx(times[key], abs=0.002)


@pytest.mark.firefox
def test_keys_step_through_waits_and_a_frame_leads_to_its_time(browser, bench):
    run = bench.replay("starts/long-sleep")
    longest = run.report["startup"]["waits"]["longest"][0]["longest_ms"]

    with browser.open(run.folder / "report.html") as page:
        plot = find(page, ".plot")
        plot.send_keys("l")
        start, end = selection(page)
        assert end - start == pytest.approx(longest, abs=0.003)
        plot.send_keys("n")
        assert selection(page)[0] >= end
        plot.send_keys("p")
        assert selection(page) == [start, end]

        plot.send_keys("0", "n", "0")
        low, high = selection(page)
        for _ in range(4):
            button(page, "timeline", "Zoom in").send_keys(Keys.ENTER)
        assert view(page)[0] <= low < high <= view(page)[1]

        plot.send_keys(Keys.ESCAPE)
        find(page, "#flames [type=search]").send_keys("planted_sleep", Keys.ENTER)
        button(page, "flames", "Show on the timeline").send_keys(Keys.ENTER)
        assert selected_ms(page) == pytest.approx(sum(
            weight for frames, weight in run.folded("wall") if "planted_sleep" in frames) / 1000,
            abs=0.01)
        plot.send_keys(Keys.ENTER)
        assert view(page)[0] <= start + 0.002 and view(page)[1] >= end - 0.002
        assert view(page)[0] > 30, "it computes first"


def test_processes_are_groups_of_lanes(browser, bench):
    run = bench.replay("starts/wrapper", "--from", "launch")
    processes = run.report["span"]["processes"]

    with browser.open(run.folder / "report.html") as page:
        groups = page.find_elements("css selector", ".lane-labels .process a")
        assert [group.text for group in groups] == ["field", "wrapper", "sleep"]
        covered, states = page.execute_script(UNDER_CROSSINGS)
        assert covered and not set(covered) & set(states)
        follow(page, "#processes .subject")
        assert flame_ms(page) == pytest.approx(processes[0]["path_ms"], abs=0.002)


def test_the_answer_has_the_later_window(browser, bench):
    run = bench.replay("starts/qt-windows")

    with browser.open(run.folder / "report.html") as page:
        assert re.search(r"follows at .*--window \w+", run.stdout)[0] in text(page, "#answer")


def test_a_follow_shows_its_growth_and_lines_can_be_hidden(browser, bench):
    run = bench.replay("starts/tracked-follow")

    def top():
        return page.execute_script(
            "return [...document.querySelectorAll('.chart-level')].at(-1)?.textContent")

    with browser.open(run.folder / "report.html") as page:
        assert "Growth: " in text(page, "#answer")
        assert text(page, "#memory h3") == "Growth from the end mark"
        boxes = page.find_elements("css selector", "#memory [type=checkbox]")
        for box in boxes:
            box.send_keys(Keys.SPACE)
        assert not top()
        go_back(page, top)
        assert len(page.find_elements("css selector", "#memory .chart-series")) == 1
        assert "hide=RSS" in page.current_url
