import errno
import os
import stat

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
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"out.csv": "new", "out.csv.partial": "half"}


@pytest.mark.parametrize("has_links", [True, False])
def test_two_runs_with_one_output_each_keep_their_result(tmp_path, monkeypatch, has_links):
    def refuse(*_):
        raise PermissionError

    path = tmp_path / "out.csv"
    if not has_links:
        monkeypatch.setattr(type(path), "hardlink_to", refuse)
    with (
        pytest.raises(InputError, match=r"this result is in .*out.csv.partial"),
        replacing(path, overwrite=False) as slow,
    ):
        slow.write_text("slow")
        with replacing(path, overwrite=False) as quick:
            quick.write_text("quick")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"out.csv": "quick", slow.name: "slow"}


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o444, 0o666])
def test_a_replaced_file_keeps_its_permissions_and_is_private_meanwhile(tmp_path, mode):
    (path := tmp_path / "out.csv").touch()
    path.chmod(mode)
    os.utime(path, (0, 0))
    with replacing(path) as partial:
        assert stat.S_IMODE(partial.stat().st_mode) == 0o600
    assert stat.S_IMODE(path.stat().st_mode) == mode
    assert path.stat().st_mtime > 0


def test_a_full_disk_names_the_file(tmp_path):
    with pytest.raises(OSError, match=r"out.csv'$"), replacing(tmp_path / "out.csv"):
        raise OSError(errno.ENOSPC, "No space left on device")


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
