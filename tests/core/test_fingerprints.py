import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from followspot.fingerprints import fingerprint


@dataclass
class Recipe:
    data: Path
    frames: range


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data/deep").mkdir(parents=True)
    (tmp_path / "data/deep/a.mp4").write_text("one")
    os.utime(tmp_path / "data/deep/a.mp4", (1, 1))
    return tmp_path / "data"


@pytest.mark.parametrize("by_content", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        lambda file: file.with_name("b.mp4").touch(),
        lambda file: file.write_text("two"),
        lambda file: file.rename(file.with_name("b.mp4")),
        Path.unlink,
    ],
)
def test_added_changed_renamed_and_removed_files_count(data, change, by_content):
    before = fingerprint(Recipe(data, range(3)), by_content=by_content)
    change(data / "deep/a.mp4")
    assert fingerprint(Recipe(data, range(3)), by_content=by_content) != before


def test_a_folders_place_and_hidden_files_do_not_count(data):
    before = fingerprint(data)
    (data / ".DS_Store").touch()
    assert fingerprint(data.rename(data.with_name("moved"))) == before != fingerprint(data)


def test_a_copy_is_the_same_only_by_content(data):
    copy = shutil.copytree(data, data.with_name("copy"), copy_function=shutil.copy)
    assert fingerprint(copy) != fingerprint(data)
    assert fingerprint(copy, by_content=True) == fingerprint(data, by_content=True)


def test_links_are_followed_but_not_in_circles(data, tmp_path):
    (tmp_path / "more").mkdir()
    (data / "more").symlink_to(tmp_path / "more")
    (data / "deep/circle").symlink_to(data)
    before = fingerprint(data)
    (tmp_path / "more/b.mp4").touch()
    assert fingerprint(data) != before


def test_values_count_but_not_the_order_of_keys():
    values = [1, "1", None, range(1), range(2), np.zeros(2), np.ones(2), np.zeros((1, 2)), np.zeros(2, np.int64)]
    assert len(set(map(fingerprint, values))) == len(values)
    assert fingerprint({"a": 1, "b": 2}) == fingerprint({"b": 2, "a": 1})
    with pytest.raises(TypeError, match="no fingerprint"):
        fingerprint(object())
