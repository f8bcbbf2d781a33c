import shutil
import threading

import pytest
from chromium import CHROMIUM, FIREFOX, launched
from footage import Oracle, write_clip
from page_model import Counting, opened, until

from followspot.trackers import TRACKERS
from followspot.ui.state import ServerState


@pytest.fixture(scope="session")
def original_clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("page") / "clip.mp4", 60)


@pytest.fixture
def clip(original_clip, tmp_path, monkeypatch):
    """Alone in a folder, which is also the home folder."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    return tmp_path / shutil.copy(original_clip, tmp_path)


@pytest.fixture
def state(clip, monkeypatch):
    """The server's state with the clip open, and a tracker that knows the truth."""
    Counting.seen, Counting.gate = [], threading.Event()
    Counting.gate.set()
    monkeypatch.setitem(TRACKERS, "spot", Counting)
    monkeypatch.setitem(TRACKERS, "oracle", Oracle)
    opened(state := ServerState(), clip)
    yield state
    Counting.gate.set()
    state.close()
    # Or they would count in the next test.
    until(lambda: not any("page-tracking" in thread.name for thread in threading.enumerate()))


@pytest.fixture(scope="module")
def browser():
    if not (CHROMIUM or FIREFOX):
        pytest.skip("needs Chromium on the PATH")
    with launched() as browser:
        yield browser


@pytest.fixture
def new_tab(browser):
    tabs, faults = browser.new_context(viewport={"width": 1366, "height": 768}), []

    def new_tab():
        page = tabs.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        return page

    yield new_tab
    tabs.close()
    assert not faults


@pytest.fixture
def page(new_tab):
    return new_tab()
