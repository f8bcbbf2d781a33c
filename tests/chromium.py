"""The page in a real Chromium, served by the real command. The page's benchmark uses this too."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
FIREFOX = os.environ.get("FOLLOWSPOT_FIREFOX")  # a Firefox to drive in its place
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def launched():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        if FIREFOX:
            offline = {"network.dns.disabled": True, "network.proxy.type": 0}
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=FIREFOX, firefox_user_prefs=offline)
        else:
            yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@contextmanager
def served(home, *arguments):
    """Yields the server's process and the address that it printed."""
    command = [sys.executable, "-m", "followspot", "ui", "--no-browser", *map(str, arguments)]
    environment = {**os.environ, "HOME": str(home), "USERPROFILE": str(home)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=home, env=environment) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


def wait_for_frame(page, frame):
    page.wait_for_selector(f'#stage[data-frame="{frame}"][data-exact="true"]')


def type_into(page, selector, text):
    """With real keys, since `page.fill` works even where a field takes none."""
    page.click(selector)
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(str(text))


def go_to(page, frame):
    type_into(page, "#frame", frame)
    page.keyboard.press("Enter")
    wait_for_frame(page, frame)


def on_screen(page, point, size):
    """Where a point of a frame of this size is in the window."""
    stage = page.locator("#stage")
    left, top, width, height = map(float, stage.get_attribute("data-area").split(","))
    place = stage.bounding_box()
    return place["x"] + left + point[0] * width / size[0], place["y"] + top + point[1] * height / size[1]


def drag_on_screen(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def drag(page, start, end, size):
    with answered(page):
        drag_on_screen(page, on_screen(page, start, size), on_screen(page, end, size))


@contextmanager
def answered(page):
    """Ends when the server has answered a command and the page has been repainted."""
    with page.expect_response("**/api/command"):
        yield
    catch_up(page)


def catch_up(page):
    page.evaluate(
        "import('./server.js').then((server) => server.refresh()).then(() => new Promise(requestAnimationFrame))"
    )


def wait_until_tracked(page):
    page.wait_for_selector('#tracking[data-status="finished"]', state="attached")
