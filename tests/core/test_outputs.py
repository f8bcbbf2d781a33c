import pytest

from followspot import InputError
from followspot.outputs import replacing


def test_a_failed_write_leaves_the_older_file(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path, keep_partial=True) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert (path.read_text(), partial.read_text()) == ("old", "half")
    with replacing(path) as partial:
        partial.write_text("new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["new"]


def test_refusals_come_before_any_work(tmp_path):
    source, link = tmp_path / "clip.mp4", tmp_path / "link.mp4"
    source.write_text("video")
    link.symlink_to(source)
    for path, options, cause in (
        (source, {"overwrite": False}, "`overwrite`"),
        (link, {"inputs": [source]}, "replace the input"),
        (tmp_path, {}, "folder"),
        (tmp_path / "missing" / "out.csv", {}, "No such file"),
    ):
        with pytest.raises(InputError, match=cause), replacing(path, **options):
            pytest.fail("the block ran")
    assert source.read_text() == "video"
