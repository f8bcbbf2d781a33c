"""What a user does on the page and sees there, for the clips of `footage`."""

from urllib.request import urlopen

import pytest
from chromium import answered, drag
from footage import HEIGHT, WIDTH

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)
SIZE = WIDTH, HEIGHT


def draw(page, box):
    """From the bottom right, as any direction must do."""
    x, y, w, h = box
    drag(page, (x + w, y + h), (x, y), SIZE)


def press(page, key):
    with answered(page):
        page.keyboard.press(key)


def click(page, selector):
    with answered(page):
        page.click(selector)


def box_shown(page):
    return [float(field.input_value()) for field in page.locator("#numbers input").all()]


def download(page, kind):
    page.click("button[data-action=export]")
    page.click(f".cards >> text='{kind}'")
    click(page, "#start-export")
    with page.expect_download() as started:
        page.click("#download")
    page.keyboard.press("Escape")
    with urlopen(started.value.url) as file:  # Firefox's driver does not tell where it has put it
        return started.value.suggested_filename, file.read()
