import shutil

import pytest
from footage import write_clip


@pytest.fixture(scope="session")
def original_clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("page") / "clip.mp4", 60)


@pytest.fixture
def clip(original_clip, tmp_path, monkeypatch):
    """Alone in a folder, which is also the home folder."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    return tmp_path / shutil.copy(original_clip, tmp_path)
