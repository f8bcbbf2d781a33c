"""Work is found by a clip's content, and by nothing else."""

import json
import shutil

import pytest
from footage import picture, run, true_box, write_clip
from page_model import Counting, as_csv, do, finish, opened
from PIL import Image

from followspot import InputError, open_video, read_tracks
from followspot.ui import finding, places
from followspot.ui.state import ServerState
from followspot.video import identity


@pytest.fixture
def worked(state):
    do(state.project, "add", 0, true_box(0))
    finish(state.project)
    return state.project


def other_footage(path, count=60):
    return write_clip(path, count, draw=lambda index: picture(index + 1))


@pytest.mark.parametrize("carry", [shutil.copy, shutil.move])
@pytest.mark.parametrize("place", ["renamed.mp4", "elsewhere/clip.mp4"])
def test_a_renamed_moved_or_copied_clip_finds_its_work(worked, clip, tmp_path, carry, place):
    (tmp_path / "elsewhere").mkdir()
    before = worked.file.path.read_bytes()
    if place == "renamed.mp4":
        shutil.rmtree(tmp_path / ".followspot")  # as in a colleague's folder
    project = opened(ServerState(), carry(clip, tmp_path / place))
    assert as_csv(project.snapshot().rows()) == as_csv(worked.snapshot().rows())
    assert project.describe(-1)["clip"]["source"] == str(worked.file.path)
    do(project, "rename", 1, "cat")
    assert read_tracks(tmp_path / f"{place}.followspot.json").names == ["cat"]
    assert worked.file.path.read_bytes() == before


def test_an_upload_leads_to_the_original_only_while_that_has_the_same_bytes(worked, clip, tmp_path):
    upload = open_video(shutil.copy(clip, tmp_path / "upload.bin"))
    assert finding.original_of(upload) == clip and finding.suggestions()[0] == clip
    other_footage(clip)
    assert finding.original_of(upload) is None


@pytest.mark.parametrize("count", [60, 50])
def test_other_footage_under_the_same_name_inherits_nothing_and_replaces_nothing(worked, state, clip, tmp_path, count):
    before, original = worked.file.path.read_bytes(), shutil.copy(clip, tmp_path / "original.bin")
    project = opened(state, other_footage(clip, count))
    assert not project.setup.targets
    assert project.describe(-1)["clip"]["stranger"] == {"name": worked.file.path.name, "fits": count == 60}
    for use in (
        lambda: opened(state, worked.file.path),
        lambda: run("render", worked.file.path, "-o", tmp_path / "b.mp4"),
    ):
        with pytest.raises(InputError, match="belongs to another video"):
            use()
    do(project, "add", 9, true_box(10))
    finish(project)
    assert opened(ServerState(), clip).setup == project.setup
    assert worked.file.path.read_bytes() == before
    assert opened(ServerState(), shutil.copy(original, clip)).setup == worked.setup


def test_the_boxes_of_other_footage_are_tracked_again_on_request(worked, state, clip):
    project = opened(state, other_footage(clip))
    Counting.seen.clear()
    do(project, "use_old_boxes")
    finish(project)
    assert project.setup.targets == worked.setup.targets and sorted(Counting.seen) == list(range(2, 61))


def test_a_project_without_content_opens_whole_and_gains_it(worked, clip):
    stored = json.loads(worked.file.path.read_bytes())
    content = stored["video"].pop("content")
    del stored["targets"][0]["colour"]
    worked.file.path.write_text(json.dumps(stored))
    project = opened(ServerState(), clip)
    assert project.setup == worked.setup and as_csv(project.snapshot().rows()) == as_csv(worked.snapshot().rows())
    do(project, "rename", 1, "cat")
    assert read_tracks(project.file.path).content == content


def test_a_broken_note_or_a_home_that_takes_none_does_no_harm(worked, clip, tmp_path):
    for note in (tmp_path / ".followspot" / "opened").iterdir():
        note.write_text("[1")
    assert opened(ServerState(), shutil.copy(clip, tmp_path / "a.mp4")).setup == worked.setup
    shutil.rmtree(tmp_path / ".followspot")
    (tmp_path / ".followspot").touch()
    assert opened(ServerState(), shutil.copy(clip, tmp_path / "b.mp4")).setup == worked.setup


def test_content_never_changes_its_method_and_sees_each_image(tmp_path):
    class Large:
        files = (tmp_path / "large",)

    Large.files[0].write_bytes(bytes(range(251)) * 160_000)
    assert identity.content_of(Large) == "50a7e348a86933fe2b63b68971100ea6"
    (folder := tmp_path / "images").mkdir()
    seen = set()
    for changed in range(4):
        for index in range(3):
            Image.fromarray(picture(9 if index == changed else index)).save(folder / f"{index}.bmp")
        seen.add(identity.content_of(open_video(folder)))
    assert len(seen) == 4


@pytest.mark.parametrize(
    "form", ["{}", '"{}"', " '{}' \n", "“{}”", "~/{name}", "{uri}", "'{uri}'", "{local}", "{escaped}"]
)
def test_a_path_is_taken_as_people_paste_it(clip, form):
    path = clip.rename(clip.with_name("my café's 100% #1.mp4"))
    uri, escaped = path.as_uri(), "".join(f"\\{sign}" if sign in " '#" else sign for sign in str(path))
    text = form.format(path, name=path.name, uri=uri, local=uri.replace("//", "//localhost", 1), escaped=escaped)
    assert places.as_path(text) == path
