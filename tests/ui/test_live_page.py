import time

import pytest
from chromium import on_screen, served
from footage import HEIGHT, WIDTH, picture, true_box
from live_sources import encoded, paced, sending, serving

from followspot import read_tracks
from followspot.boxes import iou
from followspot.ui.recent_frames import RecentFrames
from followspot.video import Frame


def test_a_held_frame_stays_and_the_later_ones_are_thinned_evenly(monkeypatch):
    recent, pixels, now = RecentFrames(4000 * 2000), picture(0), 0
    monkeypatch.setattr(time, "monotonic", lambda: now)
    for now in range(200):
        recent.add(Frame(now, None, pixels))
        if now == 52:
            recent.hold(50)
    kept = [frame.index for frame in recent.since(50)]
    assert (kept[0], kept[-1], len(kept)) == (50, 199, 10)
    assert max(map(int.__sub__, kept[1:], kept)) < 35


def test_a_slow_tracker_catches_up(monkeypatch):
    recent, pixels, now = RecentFrames(WIDTH * HEIGHT), picture(0), 0
    monkeypatch.setattr(time, "monotonic", lambda: now)
    for now in range(100):
        recent.add(Frame(now, None, pixels))
    taken = []
    for frame in recent.since(0):
        taken.append(frame.index)
        for _ in range(10):  # frames that come during each update
            now += 1
            recent.add(Frame(now, None, pixels))
    assert taken[:3] == [0, 1, 31] and taken[-1] == now - 10 and len(taken) < 10


@pytest.mark.parametrize("is_typed", [False, True])
def test_a_box_drawn_on_a_stream_is_followed(page, tmp_path, is_typed):
    chunks, has_ended = encoded(1500), False

    def camera(connection):
        sending((chunk for chunk in paced(chunks) if not has_ended or connection.close()), closes=True)(connection)

    def shown():
        return int(page.get_attribute("#stage[data-area]", "data-frame"))

    with serving(camera) as port, served(tmp_path, *[f"tcp://127.0.0.1:{port}"] * (not is_typed)) as (_, address):
        page.goto(address)
        if is_typed:
            page.fill("#path", f"tcp://127.0.0.1:{port}")
            page.keyboard.press("Enter")
        page.wait_for_url("**/live.html")
        shown()
        page.mouse.move(*on_screen(page, (0, 0), (WIDTH, HEIGHT)))
        # The box has to start where the target is on the frame that stands still, so the page places the press.
        held = page.evaluate(PRESS, [[true_box(index) for index in range(1500)], [WIDTH, HEIGHT]])
        x, y, w, h = true_box(held)
        time.sleep(0.8)
        assert shown() == held
        page.mouse.move(*on_screen(page, (x + w, y + h), (WIDTH, HEIGHT)))
        page.dispatch_event("#stage", "pointerup")
        page.wait_for_selector("#targets li >> text=tracked")
        page.wait_for_function("(least) => stage.dataset.frame > least", arg=shown() + 20)
        with page.expect_download() as download:
            page.click("#download")
        download.value.save_as(tmp_path / "rows.csv")
        rows = list(read_tracks(tmp_path / "rows.csv").rows())
        assert rows[0].frame > held + 15 and min(iou(row.box, true_box(row.frame)) for row in rows) > 0.5
        page.click("#targets [aria-label='Remove target 1']")
        page.wait_for_selector("#targets li", state="detached")

        has_ended = True
        page.wait_for_selector("#offline >> text=has ended")
        has_ended = False
        page.click("#reconnect")
        page.wait_for_selector("#offline", state="hidden")
        page.click("#leave")
        page.wait_for_selector("#open-dialog[open]")
    assert len(list((tmp_path / "followspot-projects").glob("live-*.csv"))) == 1


PRESS = """([boxes, size]) => {
    const stage = document.getElementById("stage");
    const [frame, area] = [+stage.dataset.frame, stage.dataset.area.split(",").map(Number)];
    const corner = stage.getBoundingClientRect();
    const [x, y] = [0, 1].map((axis) => area[axis] + (boxes[frame][axis] * area[axis + 2]) / size[axis]);
    stage.dispatchEvent(new PointerEvent("pointerdown", {pointerId: 1, clientX: corner.x + x, clientY: corner.y + y}));
    return frame;
}"""
