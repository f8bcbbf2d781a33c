"""Measuring on the page: first its model, then in real Chromium."""

import csv
import io
import json

import pytest
from chromium import answered, drag, drag_on_screen, go_to, on_screen, served, type_into, wait_for_frame
from chromium import wait_until_tracked as until_tracked
from footage import run, true_box
from page_model import do, exported, finish, opened
from page_user import SIZE, click, download, draw, expect, press

from followspot import InputError, measure, read_tracks
from followspot.ui.state import ServerState


def test_settings_are_saved_undone_and_kept_through_other_edits(state, clip):
    project = state.project
    do(project, "add", 0, true_box(0))
    assert json.loads(project.file.path.read_text())["version"] == 1
    assert do(project, "measure_with", "scale", [[0, 100, 50, 100], "2,5 cm"]).text == "set the scale"
    do(project, "measure_with", "rest_speed", 0.5)
    do(project, "measure_with", "count_unsure", True)
    assert do(project, "add_zone", [10, 10, 50, 50]).text == "added “Zone 1”"
    assert do(project, "change_zone", "Zone 1", "a=b").text == "renamed “Zone 1” to “a=b”"
    assert do(project, "remove_zone", "a=b").is_loss
    do(project, "undo")
    do(project, "add", 3, true_box(3))
    do(project, "remove", 2)
    finish(project)
    expected = {"scale": "0,100,50,100=2.5cm", "zones": ["a=b=10,10,50,50"], "rest_speed": 0.5, "count_unsure": True}
    stored = json.loads(project.file.path.read_text())
    assert (stored["version"], stored["measuring"]) == (2, expected)
    other = ServerState()
    assert opened(other, clip).setup.measuring == project.setup.measuring
    other.close()
    assert do(project, "measure_with", "scale", None).text == "removed the scale and removed the rest speed"


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (("add_zone", [300, 10, 50, 50]), "outside the 192x128 frame"),
        (("measure_with", "scale", [[1, 1, 1, 1], "2m"]), "the scale has no length"),
        (("measure_with", "capture_rate", "fast"), "can't be 'fast'"),
        (("change_zone", "Zone 2", "Zone 1"), "two zones"),
        (("remove_zone", "Zone 3"), "has been removed"),
    ],
)
def test_a_bad_setting_changes_nothing(state, edit, message):
    for _ in range(2):
        do(state.project, "add_zone", [10, 10, 5])
    before = state.project.file.path.read_bytes()
    with pytest.raises(InputError, match=message):
        do(state.project, *edit)
    assert state.project.file.path.read_bytes() == before


@pytest.mark.parametrize(
    ("kind", "suffix", "flags"),
    [("motion", ".csv", []), ("totals", ".csv", ["--table=targets"]), ("report", ".html", [])],
)
def test_an_export_is_what_the_command_writes_until_a_zone_changes(state, tmp_path, kind, suffix, flags):
    do(state.project, "add", 5, true_box(5))
    do(state.project, "measure_with", "scale", "0,0,100,0=1m")
    do(state.project, "measure_with", "count_unsure", True)
    ours = exported(state, kind, suffix)
    finish(state.project)
    run("measure", state.project.file.path, "-o", tmp_path / f"out{suffix}", *flags)
    assert ours.read_text() == (tmp_path / f"out{suffix}").read_text()
    assert "(m/s)" in ours.read_text() and not state.export.is_outdated
    do(state.project, "add_zone", [10, 10, 5])
    assert state.export.is_outdated


def test_draw_a_scale_and_zones_watch_the_plots_and_export(page, clip, tmp_path):
    def click_on(*points):
        for point in points:
            page.mouse.click(*on_screen(page, point, SIZE))

    def saved():
        return read_tracks(project).measuring

    project = clip.with_name("clip.mp4.followspot.json")
    with served(tmp_path, clip) as (_, address):
        page.goto(address)
        wait_for_frame(page, 0)
        draw(page, true_box(0))
        until_tracked(page)
        page.keyboard.press("m")
        expect(page.locator("#totals")).to_contain_text("px/s")
        expect(page.locator("#plots")).to_be_visible()

        page.click("[data-tool=floor]")
        click_on((20, 120), (170, 120), (150, 20), (40, 20))
        page.keyboard.type("60")
        page.keyboard.press("Tab")
        page.keyboard.type("44 cm")
        press(page, "Enter")
        expect(page.locator("#scale-lengths")).to_contain_text("44 cm")
        press(page, "Control+z")
        page.click("[data-tool=line]")
        drag_on_screen(page, on_screen(page, (40, 120), SIZE), on_screen(page, (140, 120), SIZE))
        page.keyboard.type("0\n")
        expect(page.locator("#scale-problem")).to_contain_text("The scale has no length")
        type_into(page, "#scale-length", "2")
        press(page, "Enter")
        assert saved().scale.numbers == pytest.approx((40, 120, 140, 120), abs=0.5)

        page.click("[data-tool=box]")
        drag(page, (90, 110), (10, 30), SIZE)
        page.click("[data-tool=circle]")
        drag(page, (140, 70), (160, 70), SIZE)
        page.click("[data-tool=polygon]")
        click_on((100, 30), (130, 30), (120, 50))
        with answered(page):
            click_on((100, 30))
        drag(page, (140, 70), (135, 80), SIZE)
        type_into(page, "#zones li:first-child input", "<b>left")
        press(page, "Enter")
        page.click("[data-tool=floor]")
        click_on((20, 20), (60, 20))
        page.keyboard.press("Escape")
        assert [zone.name for zone in saved().zones] == ["<b>left", "Zone 2", "Zone 3"]
        shapes = [(10, 30, 80, 80), (135, 80, 20), (100, 30, 130, 30, 120, 50)]
        assert [zone.numbers for zone in saved().zones] == [pytest.approx(shape, abs=0.7) for shape in shapes]
        assert len(read_tracks(project).tracks) == 1

        type_into(page, "#capture-rate", "50")
        press(page, "Enter")
        page.reload()
        measured = measure(project)
        expect(page.locator("#totals")).to_contain_text(f"{measured.targets['distance (m)'][0]:.3f} m")
        for frame in 12, 40:
            go_to(page, frame)
            speed = measured.frames["speed (m/s)"][frame]
            expect(page.locator(".plot-choice output").first).to_have_text(f"{speed:.4g} m/s")
        click(page, "#zones li:last-child button")
        expect(page.locator("#notice")).to_contain_text("Removed “Zone 3”")

        (row,) = csv.DictReader(io.StringIO(download(page, "Totals")[1].decode()))
        assert float(row["<b>left: time (s)"]) == pytest.approx(measured.zones["time (s)"][0])
