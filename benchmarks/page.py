"""The page, in Chromium, on ten minutes of 1080p."""

import random
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

from clips import LOOP, Clip
from measuring import measure, show
from playwright.sync_api import Page

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from chromium import answered, drag, go_to, launched, served, wait_for_frame, wait_until_tracked

SIZE = 1920, 1080
TRACKED = 3000  # frames
LOOK = 0.5  # seconds that the pointer rests on a crop
CAMERA_LOOP = 30  # a key frame each second, as against x264's default

# From the user's input until the exact frame has been drawn.
TIME_MOVE = """([frame, key]) => new Promise((resolve) => {
    const [stage, input] = ["stage", "frame"].map((id) => document.getElementById(id));
    let started = performance.now();
    new MutationObserver((_, observer) => {
        if (stage.dataset.frame != frame || stage.dataset.exact != "true") return;
        observer.disconnect();
        setTimeout(() => resolve(performance.now() - started));
    }).observe(stage, {attributes: true});
    if (key == "click") addEventListener("pointerdown", (event) => (started = event.timeStamp), {once: true});
    else if (key) document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
    else for (const name of ["input", "blur"]) Object.assign(input, {value: frame}).dispatchEvent(new Event(name));
})"""
TIME_TRACKING = """async (least) => {
    const {events, page} = await import("./model.js");
    const started = performance.now();
    const news = () => new Promise((wake) => events.addEventListener("state", wake, {once: true}));
    while (!page.targets[0].state(least)) await news();
    let frames = least;
    while (page.targets[0].state(frames)) frames++;
    return frames / (performance.now() - started) * 1000;
}"""


def show_times(name: str, times: list[float], target: str) -> None:
    spread = (
        f"9 in 10 within {statistics.quantiles(times, n=10, method='inclusive')[-1]:.0f} ms, worst {max(times):.0f} ms"
    )
    show(f"{name}, median", statistics.median(times), "ms", target, spread)


def jumping(page: Page, frames: int, between_keys: int) -> None:
    jumps = []
    for frame in random.Random(0).sample(range(frames), 30):
        jumps.append(page.evaluate(TIME_MOVE, [frame, None]))
        time.sleep(0.3)
    show_times(f"A jump, with a key frame in {between_keys}", jumps, "under 300")


def stepping(page: Page) -> None:
    for name, key, step in ("forwards", "ArrowRight", 1), ("backwards", "ArrowLeft", -1):
        go_to(page, start := 5100 + 2000 * step)
        time.sleep(1)
        steps = []
        for count in range(1, 81):
            steps.append(page.evaluate(TIME_MOVE, [start + step * count, key]))
            time.sleep(0.1)
        show_times(f"A step {name}, ten a second", steps, "under 50")


def draw(page: Page, clip: Clip, shift: int = 0) -> None:
    x, y, w, h = map(float, clip.box.split(","))
    drag(page, (x + shift, y), (x + shift + w, y + h), SIZE)


def tracking(page: Page, clip: Clip) -> None:
    go_to(page, 0)
    draw(page, clip)
    speed = page.evaluate(TIME_TRACKING, TRACKED)
    with answered(page):
        page.keyboard.press("s")
    long, short = (measure(clip.track("--end", end), 1) for end in (TRACKED, 0))
    command = TRACKED / (long.seconds - short.seconds)
    show("Tracking, against the command", speed / command, "x", "at least 0.8", f"{speed:.0f} / {command:.0f} fps")


def checking(page: Page, clip: Clip, scratch: Path) -> None:
    def seconds_to_fill_the_strip() -> float:
        started = time.perf_counter()
        page.wait_for_selector('#lanes[aria-busy="false"]')
        return time.perf_counter() - started

    (link := scratch / clip.path.name).symlink_to(clip.path)
    with served(scratch, link) as (_, address):
        page.goto(address)
        wait_for_frame(page, 0)
        draw(page, clip)
        wait_until_tracked(page)
        show(f"The crops of {clip.frames} frames, after tracking", seconds_to_fill_the_strip(), "s")
        lanes, clicks = page.locator("#lanes").bounding_box(), []
        for x in random.Random(0).sample(range(210, 1400, 100), 12):
            page.mouse.move(x, lanes["y"] + 20)
            time.sleep(LOOK)
            frame = page.inner_text("#preview").split()[1]
            timed = page.evaluate_handle(f"(move) => [({TIME_MOVE})(move)]", [frame, "click"])
            page.mouse.click(x, lanes["y"] + 20)
            clicks.append(timed.evaluate("([time]) => time"))
            time.sleep(2 * LOOK)
        show_times(f"A click on a crop after a look of {LOOK} s", clicks, "under 300")
    with served(scratch, link) as (_, address):
        page.goto(address)
        wait_for_frame(page, 0)
        show("The crops, when the project is opened again", seconds_to_fill_the_strip(), "s")


def busy(page: Page, clip: Clip) -> None:
    """Three more targets are drawn during a render, and the user looks around."""
    page.keyboard.press("e")
    page.click(".cards >> text=Boxes")
    page.check("#as-is input")
    page.click("#start-export")
    page.keyboard.press("Escape")
    for place in range(1, 4):
        go_to(page, 4000 * place)
        page.keyboard.press("t")
        draw(page, clip, 200 * place)
    for frame in range(1100, clip.frames, 3000):
        go_to(page, frame)
        time.sleep(3)


def peak_megabytes(process: int) -> float:
    match = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    assert match
    return int(match[1]) * 1024 / 1e6


def _visit(folder: Path, scratch: Path) -> None:
    clip = Clip(folder, *SIZE, 72)
    (link := scratch / clip.path.name).symlink_to(clip.path)  # so that no project is left from an earlier run
    with launched() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(120_000)
        started = time.perf_counter()
        with served(scratch, link) as (server, address):
            page.goto(address)
            wait_for_frame(page, 0)
            show("From the command to the first frame", time.perf_counter() - started, "s", "under 2")
            jumping(page, clip.frames, LOOP)
            stepping(page)
            tracking(page, clip)
            show("The server's peak memory", peak_megabytes(server.pid), "MB", "under 600")
            busy(page, clip)
            show("  then with more targets and a render at once", peak_megabytes(server.pid), "MB", "under 600")
        checking(page, Clip(folder, *SIZE, 6), scratch)
        (folder / "camera").mkdir(exist_ok=True)
        camera = Clip(folder / "camera", *SIZE, clip.frames // CAMERA_LOOP, CAMERA_LOOP)
        with served(scratch, camera.path) as (_, address):
            page.goto(address)
            wait_for_frame(page, 0)
            jumping(page, clip.frames, CAMERA_LOOP)


def page(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        _visit(folder, Path(scratch))
