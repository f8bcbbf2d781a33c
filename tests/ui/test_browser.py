"""The whole path in real Chromium, with the real tracker."""

import csv
import io
import re
import signal
import zipfile

import numpy as np
import pytest
from chromium import drag, go_to, served, type_into, wait_for_frame, wait_until_tracked
from footage import WIDTH, picture, run, true_box, write_clip
from page_user import SIZE, box_shown, download, draw, expect, press

import followspot
from followspot.boxes import iou

NAME = "=<img src=x onerror=alert(1)>"


def test_open_draw_track_correct_reload_and_export(page, clip, tmp_path):
    (home := tmp_path / "home").mkdir()
    with served(home) as (_, address):
        page.goto(address)
        with page.expect_file_chooser() as chooser:
            page.click("#choose")
        chooser.value.set_files(clip)
        wait_for_frame(page, 0)
        go_to(page, 20)
        draw(page, true_box(20))
        page.keyboard.press("F2")
        page.keyboard.type(f"{NAME}\n")
        expect(page.locator("#targets .name")).to_have_text(NAME)
        wait_until_tracked(page)

        go_to(page, 45)
        tracked = np.array(box_shown(page))
        middle = tracked[:2] + tracked[2:] / 2
        drag(page, middle, middle + np.array([3, -2]), SIZE)
        status = page.locator("#targets .state")
        expect(status).to_have_text("your box")
        press(page, "Control+z")
        expect(status).to_contain_text("sure")
        press(page, "Control+Shift+z")
        go_to(page, 55)
        page.keyboard.press("a")
        press(page, "Enter")
        expect(status).to_have_text("absent")

        page.reload()
        wait_for_frame(page, 55)
        expect(page.locator("#targets .name")).to_have_text(NAME)
        saved_name, saved = download(page, "CSV")
        labels_name, labels = download(page, "YOLO")
        assert page.locator("img[src=x]").count() == 0

    stem = "clip-img-src-x-onerror-alert-1"
    assert (saved_name, labels_name) == (f"{stem}.csv", f"{stem}-yolo.zip")
    assert len(zipfile.ZipFile(io.BytesIO(labels)).namelist()) > 55
    rows = list(csv.DictReader(saved.decode().splitlines()))
    assert [(int(row["frame"]), row["id"]) for row in rows] == [(frame, f"'{NAME}") for frame in range(60)]
    states = [{20: "given", 45: "given"}.get(frame, "tracked") for frame in range(55)] + ["absent"] * 5
    assert [row["state"] for row in rows] == states
    boxes = np.array([[row[key] for key in "xywh"] for row in rows[:55]], float)
    assert boxes[20] == pytest.approx(true_box(20), abs=0.3)
    assert boxes[45] == pytest.approx(tracked + np.array([3, -2, 0, 0]), abs=0.3)
    assert iou(boxes, [true_box(frame) for frame in range(55)]).mean() > 0.6
    run("track", home / "followspot-projects" / "clip.mp4.followspot.json", "-o", tmp_path / "command.csv")
    assert (tmp_path / "command.csv").read_bytes() == saved


def test_the_screen_shows_the_trackers_pixels_and_a_killed_server_loses_no_box(page, clip, tmp_path):
    frames = [np.asarray(frame) for frame in followspot.open_video(clip).frames()]
    points = [(8 + 16 * bit, 8) for bit in range(6)] + [(x, 70) for x in range(40, 150, 7)]

    def check(frame):
        wait_for_frame(page, frame)
        shown = page.evaluate(
            """([points, width]) => {
                const stage = document.getElementById("stage");
                const [left, top, across] = stage.dataset.area.split(",").map(Number);
                const place = (point) => [left, top].map((start, axis) => start + (point[axis] + 0.5) * across / width);
                return points.map((point) => [...stage.getContext("2d").getImageData(...place(point), 1, 1).data]);
            }""",
            [points, WIDTH],
        )
        assert [colour[:3] for colour in shown] == [frames[frame][y, x].tolist() for x, y in points]

    with served(tmp_path, clip) as (server, address):
        page.goto(address)
        check(0)
        for key, frame in ("End", 59), ("ArrowLeft", 58), ("Shift+ArrowLeft", 48), ("ArrowRight", 49):
            page.keyboard.press(key)
            check(frame)
        page.keyboard.press("Space")
        check(59)
        ruler = page.locator("#ruler").bounding_box()
        page.mouse.move(ruler["width"] / 2, ruler["y"] + 10)
        page.mouse.down()
        page.mouse.move(0, ruler["y"] + 10, steps=8)
        page.mouse.up()
        check(0)

        for _ in range(3):
            page.keyboard.press("+")
        expect(page.locator("#zoom")).to_have_text(re.compile(r"1\d\d\d%"))
        draw(page, (100, 60, 3, 2))
        server.kill()
        expect(page.locator("#offline")).to_be_visible()

    with served(tmp_path, clip) as (server, address):
        page.goto(address)
        wait_until_tracked(page)
        wait_for_frame(page, 0)
        assert box_shown(page) == pytest.approx([100, 60, 3, 2], abs=0.1)
        server.send_signal(signal.SIGINT)
        assert server.wait() == 0


def test_a_lost_target_is_found_by_key_and_a_bad_file_leaves_the_work_alone(page, tmp_path):
    def hiding(index):
        return np.full_like(picture(0), 128) if 20 <= index < 30 else picture(index)

    (tmp_path / "notes.mp4").write_text("not a video")
    with served(tmp_path, write_clip(tmp_path / "hide.mp4", 40, draw=hiding)) as (_, address):
        page.goto(address)
        wait_for_frame(page, 0)
        draw(page, true_box(0))
        wait_until_tracked(page)
        page.keyboard.press("n")
        wait_for_frame(page, 20)
        page.keyboard.press("a")
        type_into(page, "#absent-last", 39)
        press(page, "Enter")
        go_to(page, 30)
        draw(page, true_box(30))  # it is absent here, so this is the same target coming back
        wait_until_tracked(page)
        expect(page.locator("[data-action=nextDoubt]")).to_be_disabled()

        page.keyboard.press("o")
        page.click("#suggestions >> text=notes.mp4")
        expect(page.locator("#open-problem")).to_contain_text("notes.mp4: it is not a video")
        page.keyboard.press("Escape")
        page.keyboard.press("[")
        wait_for_frame(page, 0)
        page.keyboard.press("?")
        expect(page.locator("#shortcuts")).to_contain_text("Next doubtful stretch")
    (target,) = followspot.read_tracks(tmp_path / "hide.mp4.followspot.json").targets
    assert ([*target.boxes], target.absent) == ([0, 30], (range(20, 30),))
