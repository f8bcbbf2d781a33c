from fractions import Fraction

import av
import numpy as np
import pytest
from footage import HEIGHT, WIDTH, number_of, picture, run, true_box, write_clip
from PIL import Image

from followspot import Box, DamagedVideoError, InputError, Row, State, export, open_video, read_tracks, render
from followspot.boxes import iou
from followspot.demo import FRAMES, balloon_box
from followspot.effects import EFFECTS
from followspot.effects.palette import PALETTE

COUNT = 12


def rows_of(count=COUNT, box=true_box, states=None, name="<b>"):
    states = [State((states or {}).get(frame, "tracked")) for frame in range(count)]
    return [Row(n, None, name, None if states[n] == "absent" else Box(*box(n)), 1, states[n]) for n in range(count)]


def frames_of(path):
    return np.array(list(open_video(path).frames()), float)


def detail(pixels):
    return np.abs(pixels[:, 4:, 1] - pixels[:, :-4, 1]).mean()


def with_sound(codec, start=0):
    def setup(container, stream):
        container.metadata.update(location="+48.8577+002.2950/", comment="48.8577")
        audio = container.add_stream(codec, 48000, layout="mono")
        audio.metadata["handler_name"] = stream.metadata["handler_name"] = "48.8577"
        samples = np.sin(np.arange(24000) / 9, dtype=np.float32) * (np.arange(24000) >= 12000) / 2
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate, frame.pts, frame.time_base = 48000, start * 48000, Fraction(1, 48000)
        container.mux([*audio.encode(frame), *audio.encode()])

    return setup


def tone_start(path):
    """Seconds from the first picture to the tone."""
    with av.open(path) as container:
        first_picture = next(container.decode(video=0)).time
    with av.open(path) as container:
        for frame in container.decode(audio=0):
            samples = frame.to_ndarray()[0]
            if (loud := np.flatnonzero(np.abs(samples) > (0.2 if samples.dtype.kind == "f" else 6000))).size:
                return frame.time + loud[0] / frame.sample_rate - first_picture


@pytest.mark.parametrize(
    ("source", "codec", "output"),
    [
        ("a.mp4", "aac", "b.mp4"),
        ("a.ts", "aac", "b.mp4"),
        ("a.mov", "pcm_s16le", "b.mp4"),
        ("a.mov", "pcm_s16le", "b.mov"),
        ("a.mkv", "libopus", "b.mkv"),
        ("a.mp4", "aac", "b.webm"),
    ],
)
def test_sound_and_timing_stay_and_location_goes(tmp_path, source, codec, output):
    start = 3 if source == "a.ts" else 0
    stamps = [1000 * start + time for time in (40, 80, 120, 300, 310, 700, 740, 780)]
    clip = write_clip(tmp_path / source, 8, stamps=stamps, setup=with_sound(codec, start))
    assert source == "a.ts" or b"48.8577" in clip.read_bytes()
    render(clip, rows_of(8), tmp_path / output, "blur")
    assert open_video(tmp_path / output).times == pytest.approx(open_video(clip).times, abs=0.001)
    assert [number_of(frame) for frame in open_video(tmp_path / output).frames()] == list(range(8))
    assert tone_start(tmp_path / output) == pytest.approx(tone_start(clip), abs=0.005)
    assert b"48.8577" not in (tmp_path / output).read_bytes()


@pytest.mark.parametrize(
    "kind",
    [
        {},
        {"pix_fmt": "yuvj420p"},
        {"pix_fmt": "yuv420p10le"},
        {"pix_fmt": "yuv422p"},
        {"codec": "ffv1", "pix_fmt": "gray"},
        {"codec": "ffv1", "pix_fmt": "yuv411p"},
        {"codec": "ffv1", "pix_fmt": "yuv444p12le"},
        {"codec": "ffv1", "draw": lambda index: picture(index, WIDTH + 1, HEIGHT + 1)},
        {"codec": "ffv1", "pix_fmt": "bgr0", "draw": lambda index: picture(index, WIDTH + 1, HEIGHT + 1)},
    ],
)
@pytest.mark.parametrize("effect", ["boxes", "pixelate"])
def test_pixels_away_from_the_target_keep_their_colours(tmp_path, kind, effect):
    clip = write_clip(tmp_path / "a.mkv", 3, **kind)
    render(clip, rows_of(3), tmp_path / "b.mp4", effect)
    before, after = frames_of(clip), frames_of(tmp_path / "b.mp4")
    assert before.shape == after.shape
    assert np.abs(before - after)[:, 20:, :60].mean() < 3
    assert np.abs(before - after)[0, 54:90, 78:114].mean() > 10


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_orientation_tags_and_pixel_shape_stay_and_the_box_is_in_place(tmp_path, degrees, mirrored):
    def setup(_, stream):
        stream.set_display_rotation(degrees, mirrored)
        codec = stream.codec_context
        codec.colorspace, codec.color_primaries, codec.color_trc = 9, 9, 14
        codec.sample_aspect_ratio = Fraction(4, 3)

    clip = write_clip(tmp_path / "a.mp4", 2, setup=setup)
    render(clip, rows_of(2, lambda _: (20, 60, 30, 40)), tmp_path / "b.mp4")
    source, result = open_video(clip), open_video(tmp_path / "b.mp4")
    for tag in "orientation", "pixel_aspect", "primaries", "transfer":
        assert getattr(result, tag) == getattr(source, tag)
    assert result.frame(0).stored.matrix == source.frame(0).stored.matrix
    before, after = frames_of(clip)[0], frames_of(tmp_path / "b.mp4")[0]
    assert np.abs(before - after)[:, 80:].mean() < 4
    assert after[65:95, 50:52].mean((0, 1)) == pytest.approx(PALETTE[0], abs=20)


@pytest.mark.parametrize("effect", EFFECTS)
def test_any_box_can_be_rendered(tmp_path, effect):
    random = np.random.default_rng(0)
    boxes = np.hstack([random.uniform(-200, 300, (40, 2)), np.exp(random.uniform(-2, 9, (40, 2)))]).tolist()
    output = tmp_path / ("b.png" if effect == "paths" else "b.mp4")
    render([picture(0)] * 40, rows_of(40, boxes.__getitem__, name="é" * 200), output, effect)
    assert open_video(output).count == (1 if effect == "paths" else 40)


@pytest.mark.parametrize("degrees", [0, 90])
def test_a_crop_is_steady_and_keeps_the_target_in_view(tmp_path, degrees):
    def draw(index):
        pixels = np.zeros((128, 256, 3), np.uint8)
        pixels[50:66, 40 + 3 * index : 56 + 3 * index] = 255
        return np.rot90(pixels, -degrees // 90)

    clip = write_clip(tmp_path / "a.mp4", 50, draw=draw, setup=lambda _, stream: stream.set_display_rotation(degrees))
    jitter = np.random.default_rng(0).normal(0, 2, 50)
    render(clip, rows_of(50, lambda n: (40 + 3 * n + jitter[n], 50, 16, 16), {20: "lost"}), tmp_path / "b.mp4", "crop")
    frames = frames_of(tmp_path / "b.mp4")
    assert frames.shape == (50, 128, 72, 3)
    centres = frames[:, 58, :, 1] @ np.arange(0.5, 72) / frames[:, 58, :, 1].sum(1)
    assert np.abs(centres - 36).max() < 4
    assert np.abs(np.diff(centres)).max() < 0.4


def test_a_crop_keeps_up_with_a_sudden_move(tmp_path):
    def place(index):
        return 10 + int(np.clip(index - 20, 0, 6)) * 36

    def draw(index):
        pixels = np.zeros((128, 256, 3), np.uint8)
        pixels[50:66, place(index) : place(index) + 16] = 255
        return pixels

    render(list(map(draw, range(50))), rows_of(50, lambda n: (place(n), 50, 16, 16)), tmp_path / "b.mp4", "crop")
    assert (frames_of(tmp_path / "b.mp4")[:, 58, :, 1] > 127).sum(1).min() >= 15


def test_the_plot_draws_each_path_where_it_runs(tmp_path):
    rows = [
        *rows_of(9, lambda n: (20 * n, 27, 10, 10), name="a"),
        *rows_of(9, lambda n: (20 * n, 91, 10, 10), name="b"),
    ]
    render([picture(0)] * 9, rows, tmp_path / "paths.png")
    column = np.asarray(Image.open(tmp_path / "paths.png"), int)[:, 600]
    heights = [np.flatnonzero(np.abs(column - colour).sum(1) < 10).mean() for colour in PALETTE[:2]]
    assert heights[1] - heights[0] == pytest.approx(64 * 1200 / WIDTH, abs=2)


def test_one_command_tracks_and_blurs(tmp_path):
    clip = write_clip(tmp_path / "a.mp4", COUNT)
    run("render", clip, "--box=80,56,32,32", "--effect=blur", "-o", tmp_path / "b.mp4")
    for index, (before, after) in enumerate(zip(frames_of(clip), frames_of(tmp_path / "b.mp4"), strict=True)):
        x, y, w, h = true_box(index)
        assert detail(after[y : y + h, x : x + w]) < detail(before[y : y + h, x : x + w]) / 3
        assert np.abs(after - before)[:16].mean() < 3  # a lost target would hide the frame's number too


def test_a_failure_keeps_the_older_file(tmp_path):
    clip = write_clip(tmp_path / "a.mkv", 40)
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size * 3 // 4])
    with pytest.raises(DamagedVideoError, match="has the frames up to there"):
        render(clip, rows_of(), tmp_path / "b.mp4")
    assert open_video(tmp_path / "b.mp4").count == open_video(clip).count
    older = (tmp_path / "b.mp4").read_bytes()
    with pytest.raises(DamagedVideoError, match="is kept"):
        render(clip, rows_of(), tmp_path / "b.mp4", "blur", overwrite=True)
    with pytest.raises(ZeroDivisionError):
        render(clip, rows_of(), tmp_path / "b.mp4", overwrite=True, progress=lambda done, _: 1 / (5 - done))
    assert (tmp_path / "b.mp4").read_bytes() == older
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.mkv", "b.mp4"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-o", "a.mp4", "--overwrite"], "replace the input"),
        (["-o", "b.avi"], "writes .mp4, .mov"),
        (["--effect=paths"], "writes .png"),
        (["--effect=nope"], "choose from boxes, blur"),
        (["--margin=1"], "not a setting of the boxes effect"),
        (["--effect=blur", "--margin=-1"], "--margin is from 0 to 10"),
        (["--effect=crop", "--aspect=9:0"], "such as 9:16"),
        (["--when-lost=box"], "--when-lost is not a setting"),
        (["--effect=crop"], "choose it with --target"),
        (["--box=1,2,3,4"], "either a file of tracks"),
    ],
)
def test_bad_flags(tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    write_clip("a.mp4", 2)
    export([*rows_of(2, name="a"), *rows_of(2, name="b")], "a.csv")
    with pytest.raises(InputError, match=message):
        run("render", "a.mp4", "a.csv", "-o", "b.mp4", *flags)
    assert len(list(tmp_path.iterdir())) == 2


def test_the_demo_follows_its_balloon_and_leaves_older_files_alone(tmp_path):
    (tmp_path / "tracks.csv").write_text("mine")
    run("demo", "-o", tmp_path)
    assert (tmp_path / "tracks.csv").read_text() == "mine"
    boxes = read_tracks(tmp_path / "tracks-2.csv").tracks[0].boxes
    assert iou(boxes, [balloon_box(frame) for frame in range(FRAMES)]).min() > 0.5
    assert open_video(tmp_path / "tracked-2.mp4").count == FRAMES
