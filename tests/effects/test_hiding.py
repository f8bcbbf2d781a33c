"""A blur hides the target wherever it may be, and no more than that."""

import json

import av
import numpy as np
import pytest
from footage import picture, run, texture, write_clip
from PIL import Image

from followspot import Box, DamagedVideoError, InputError, Row, State, export, open_video, read_tracks, render
from followspot.effects.palette import PALETTE
from followspot.video import as_video

WIDTH, HEIGHT, FPS = 320, 180, 25
MARK = (255, 0, 255)
SHOTS = [texture(seed, WIDTH, HEIGHT, 40) // 2 for seed in (1, 2)]


def walking(frame):
    return Box(40 + 2 * frame, 80, 20, 20)


def rows_of(count, box=walking, **spans):
    """Each of `spans` is a state, or `weak`, and its frames."""
    rows = []
    for frame in range(count):
        kind = next((kind for kind, frames in spans.items() if frame in frames), "tracked" if frame else "given")
        state, confidence = (State.TRACKED, 0.4) if kind == "weak" else (State(kind), float(kind != "lost"))
        rows.append(Row(frame, None, "a", None if kind == "absent" else Box(*box(frame)), confidence, state))
    return rows


def covered(tmp_path, rows, count=None, cut=None, **settings):
    """[frame, y, x]: what a solid fill covers."""
    frames = [SHOTS[cut is not None and frame >= cut] for frame in range(count or len(rows))]
    render(as_video(frames, fps=FPS), rows, tmp_path / "b.mp4", "fill", colour="#ff00ff", overwrite=True, **settings)
    return np.array([abs(frame - np.int16(MARK)).max(2) < 50 for frame in open_video(tmp_path / "b.mp4").frames()])


def shown_on(cover, box=walking):
    corners = [np.clip(Box(*box(frame)).corners, 0, None).astype(int) for frame in range(len(cover))]
    return [frame for frame, (x, y, right, bottom) in enumerate(corners) if not cover[frame, y:bottom, x:right].all()]


def whole_on(cover):
    return np.flatnonzero(cover.all((1, 2))).tolist()


def elsewhere(frames, box=walking):
    return lambda frame: (280, 10, 20, 20) if frame in frames else box(frame)


@pytest.mark.parametrize("kind", ["lost", "weak"])
def test_a_doubtful_stretch_is_bridged(tmp_path, kind):
    cover = covered(tmp_path, rows_of(60, elsewhere(range(25, 35)), **{kind: range(25, 35)}))
    assert shown_on(cover) == whole_on(cover) == []
    assert cover[30, 10:30, 280:300].all()  # the guess too
    assert cover[5].mean() < 0.03 < cover[30].mean() < 0.5


@pytest.mark.parametrize("kind", ["lost", "weak", "tracked"])
def test_a_short_find_elsewhere_is_not_believed(tmp_path, kind):
    cover = covered(tmp_path, rows_of(60, elsewhere(range(22, 38)), **{kind: [*range(22, 25), *range(35, 38)]}))
    assert shown_on(cover) == whole_on(cover) == []


def test_a_single_stray_frame_is_not_believed(tmp_path):
    assert shown_on(covered(tmp_path, rows_of(30, elsewhere([15])))) == []


def test_the_area_grows_to_the_whole_picture_in_a_long_loss(tmp_path):
    cover = covered(tmp_path, rows_of(80, lambda _: (150, 80, 40, 40), lost=range(10, 80)))
    assert cover[12].mean() < cover[20].mean() < 0.8
    assert whole_on(cover) == list(range(whole_on(cover)[0], 80))


def test_a_steady_doubtful_find_is_a_better_guess_than_the_whole_picture(tmp_path):
    def box(frame):
        return (280, 80, 20, 20) if frame >= 120 else (130, 70, 40, 40)

    cover = covered(tmp_path, rows_of(160, box, lost=range(10, 120), weak=range(120, 160)))
    assert whole_on(cover)[-1] == 119
    assert cover[120:, 20:160, 220:].all() and cover[120:, 80:100, 150:170].all()  # and where it was last sure


def test_frames_that_were_never_tracked_are_hidden_whole(tmp_path):
    assert whole_on(covered(tmp_path, rows_of(20), 40)) == list(range(20, 40))


def test_a_target_that_leaves_does_not_take_the_picture_with_it(tmp_path):
    def leaving(frame):
        return max(100 - 5 * frame, -10), 80, 20, 20

    cover = covered(tmp_path, rows_of(100, leaving, lost=range(22, 100)))
    assert shown_on(cover, leaving) == []
    assert cover[22:].mean((1, 2)).max() < 0.2


def test_a_fast_target_gets_a_wider_area(tmp_path):
    slow, fast = (
        covered(tmp_path, rows_of(9, lambda frame, step=step: (20 + step * frame, 80, 20, 20)))[4] for step in (1, 30)
    )
    assert fast[90].sum() >= slow[90].sum() + 20
    assert fast[:, 150].sum() == pytest.approx(slow[:, 34].sum(), abs=2)


def test_nothing_is_bridged_across_a_cut(tmp_path):
    cover = covered(tmp_path, rows_of(70, lost=range(30, 70)), cut=30)
    assert whole_on(cover) == list(range(30, 70))
    cover = covered(tmp_path, rows_of(60, elsewhere(range(30, 60)), lost=range(27, 33)), cut=30)
    assert not cover[30:, 80:100, 80:120][3:].any() and not cover[:30, 10:30, 280:300].any()


@pytest.mark.parametrize("seed", range(4))
def test_the_whole_picture_never_flashes(tmp_path, seed):
    random = np.random.default_rng(seed)
    lost = [frame for start in random.integers(1, 60, 4) for frame in range(start, start + random.integers(1, 5))]
    cover = covered(tmp_path, rows_of(60, lambda _: (100, 20, 140, 140), lost=lost), margin=0, feather=0)
    edges = np.flatnonzero(np.diff(cover.all((1, 2)), prepend=False, append=False))
    assert len(edges) and np.diff(edges).min() >= FPS / 2


def test_absent_frames_stay_clear_and_a_guess_can_be_all(tmp_path):
    cover = covered(tmp_path, rows_of(30, absent=range(10, 15), lost=range(20, 25)), 40, when_lost="box")
    assert shown_on(cover) == [*range(10, 15), *range(30, 40)]
    assert not cover[10:15].any() and cover.mean((1, 2)).max() < 0.1


@pytest.mark.parametrize("box", [(140, 70, 40, 40), (100, 80, 120, 20), (-10, -10, 50, 40)])
def test_an_oval_covers_the_whole_box(tmp_path, box):
    oval, square = (covered(tmp_path, rows_of(1, lambda _: box), shape=shape) for shape in ("oval", "box"))
    assert shown_on(oval, lambda _: box) == []
    assert (square & ~oval).sum() > 30


@pytest.mark.parametrize("shape", ["box", "oval"])
def test_the_soft_edge_lies_outside_the_margin(tmp_path, shape):
    white = np.full((HEIGHT, WIDTH, 3), 255, np.uint8)
    render([white], rows_of(1, lambda _: (140, 70, 40, 40)), tmp_path / "b.mp4", "fill", shape=shape, feather=0.5)
    line = open_video(tmp_path / "b.mp4").frame(0)[90:91, 160:230][0, :, 1]
    assert line[:30].max() < 8 and line[51:].min() > 247
    assert line[[35, 40, 45]] == pytest.approx([70, 134, 198], abs=10)


@pytest.mark.parametrize("effect", ["blur", "pixelate"])
def test_no_detail_is_left_and_the_command_lists_the_doubts(tmp_path, effect, capfd):
    stripes = np.dstack([np.tile(np.repeat(np.uint8([40, 215]), 2), (HEIGHT, WIDTH // 4))] * 3)
    clip = write_clip(tmp_path / "a.mp4", 60, draw=lambda _: stripes)
    export([row for row in rows_of(60, lost=[2, 3], weak=[50]) if row.frame != 30], tmp_path / "a.csv")
    run("render", clip, tmp_path / "a.csv", "--effect", effect, "-o", tmp_path / "b.mp4")
    assert "on frames 2-3, 30, 50\n" in capfd.readouterr().err
    for frame in open_video(tmp_path / "b.mp4").frames():
        green, x = np.asarray(frame)[..., 1].astype(int), walking(frame.index).x
        assert green[80:100, x : x + 20].std() < 25 < 70 < green[:10, 280:].std()


def test_a_cut_clip_still_gets_its_warning(tmp_path, capfd):
    clip = write_clip(tmp_path / "a.mkv", 40)
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size * 3 // 4])
    export(rows_of(12), tmp_path / "a.csv")
    with pytest.raises(DamagedVideoError):
        run("render", clip, tmp_path / "a.csv", "--effect=blur", "--when-lost=box", "-o", tmp_path / "b.mp4")
    assert "may be in view, on frames 12-" in capfd.readouterr().err


def test_mute(tmp_path):
    def with_sound(container, _):
        audio = container.add_stream("aac", 48000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.ones((1, 4800), np.float32), "flt", "mono")
        frame.sample_rate = 48000
        container.mux([*audio.encode(frame), *audio.encode()])

    clip = write_clip(tmp_path / "a.mp4", 3, setup=with_sound)
    export(rows_of(3), tmp_path / "a.csv")
    for flags, streams in ([], 1), (["--mute"], 0):
        run("render", clip, tmp_path / "a.csv", "--effect=blur", "-o", tmp_path / "b.mp4", "--overwrite", *flags)
        with av.open(tmp_path / "b.mp4") as container:
            assert len(container.streams.audio) == streams


@pytest.mark.parametrize("doubts", [1, 200])
def test_the_review_sheet_shows_the_result_and_stays_short(tmp_path, doubts):
    """The doubtful frames are red, and the rest blue."""
    weak = range(7, 7 + 3 * doubts, 3)
    frames = [np.full((36, 64, 3), (200, 0, 0) if frame in weak else (0, 0, 200), np.uint8) for frame in range(620)]
    rows = rows_of(620, lambda _: (4, 4, 4, 4), weak=weak)
    render(frames, rows, tmp_path / "b.mp4", "fill", colour="lime", review=tmp_path / "sheet.png")
    sheet = np.asarray(Image.open(tmp_path / "sheet.png"), int)
    red, green, blue = ((abs(sheet - colour).max(2) < 40).sum() / (320 * 180) for colour in np.diag([200, 255, 200]))
    assert 0.5 * min(doubts, 72) < red < 72 + 25 and blue > 10 and green > 1


def refusal(tmp_path, tracks, effect="blur", **options):
    clip = write_clip(tmp_path / "a.mp4", 10)
    with pytest.raises(InputError) as error:
        render(clip, tracks, tmp_path / "b.mp4", effect, **options)
    assert not (tmp_path / "b.mp4").exists()
    return str(error.value)


@pytest.mark.parametrize("effect", ["blur", "boxes"])
@pytest.mark.parametrize("name", ["a.json", "a.xml"])
def test_tracks_for_another_size_are_refused(tmp_path, name, effect):
    export(rows_of(10), tmp_path / name, video=[picture(0, 384, 256)] * 10)
    assert "made for a 384x256 video" in refusal(tmp_path, tmp_path / name, effect)


def test_no_effect_takes_boxes_that_are_all_off_the_frame(tmp_path):
    assert "every box lies outside" in refusal(tmp_path, rows_of(10, lambda _: (200, 10, 20, 20)), "crop")


def test_a_project_for_another_video_is_refused(tmp_path):
    video = {"path": "other.mp4", "width": 192, "height": 128, "frames": 10, "content": "0"}
    rows = [[row.frame, None, *row.box, 1, row.state] for row in rows_of(10)]
    target = {"name": "a", "colour": 3, "boxes": [{"frame": 0, "box": walking(0)}], "rows": rows}
    project = tmp_path / "a.json"
    project.write_text(json.dumps({"format": "followspot-project", "version": 1, "video": video, "targets": [target]}))
    assert "made for another video" in refusal(tmp_path, project)
    render(tmp_path / "a.mp4", project, tmp_path / "b.mp4")  # it may be a render of that video
    assert open_video(tmp_path / "b.mp4").frame(0)[100:102, 44:56].mean((0, 1)) == pytest.approx(PALETTE[3], abs=25)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (rows_of(10, lambda _: (200, 10, 20, 20)), "10 of its 10 boxes lie outside the 192x128 frame"),
        (rows_of(10, lambda frame: (150 + 10 * frame, 10, 20, 20)), "5 of its 10 boxes lie outside"),
        (rows_of(10, lambda _: (0.5, 0.5, 0.1, 0.1)), "not shares of the frame"),
        ([row._replace(time=row.frame / 10) for row in rows_of(10)], "frame 9 is at 0.900 s"),
        (rows_of(10) + rows_of(10, elsewhere(range(1, 10))), "two boxes on frame 1"),
        (rows_of(10) + rows_of(10, elsewhere(range(1, 10)), given=range(10)), "two boxes on frame 2"),
    ],
)
def test_rows_that_would_miss_the_target_are_refused(tmp_path, rows, message):
    assert message in refusal(tmp_path, rows)


@pytest.mark.parametrize("order", [1, -1])
def test_a_correction_that_is_added_to_a_result_wins(tmp_path, order):
    correction = Row(4, None, "a", Box(150, 10, 20, 20), 1, State.GIVEN)
    export([*rows_of(10), correction][::order], tmp_path / "a.csv")
    assert read_tracks(tmp_path / "a.csv").tracks[0].at(4) == correction


def cvat(tmp_path, *keys):
    (tmp_path / "a.xml").write_text(f'<annotations><track id="0" label="face">{"".join(keys)}</track></annotations>')
    return read_tracks(tmp_path / "a.xml").targets[0]


@pytest.mark.parametrize(
    "shape",
    [
        'box xtl="10" ytl="20" xbr="40" ybr="60"',
        'ellipse cx="25" cy="40" rx="15" ry="20"',
        'polygon points="10,30;25,20;40,60"',
        'mask left="10" top="20" width="30" height="40" rle="0, 1200"',
    ],
)
def test_a_cvat_shape_is_a_box_and_says_nothing_of_later_frames(tmp_path, shape):
    target = cvat(tmp_path, f'<{shape} frame="3" outside="0"/>', f'<{shape} frame="4" outside="1"/>')
    assert (target.boxes, target.absent) == ({3: (10, 20, 30, 40)}, ())


@pytest.mark.parametrize("kind", ["points", "polyline", "skeleton", "cuboid"])
def test_a_cvat_track_that_gives_no_box_is_refused(tmp_path, kind):
    with pytest.raises(InputError, match=f"'face' is of the kind {kind}"):
        cvat(tmp_path, f'<{kind} frame="0" points="1,2"/>')
