"""Pins, stabilising and the following crop."""

import numpy as np
import pytest
from footage import run, texture, write_clip
from PIL import Image

from followspot import Box, InputError, Row, State, export, open_video, read_tracks, render
from followspot.effects.lettering import lettering, undrawable
from followspot.video.shifting import copy_shifted

WIDTH, HEIGHT = 256, 128
BLACK = np.zeros((HEIGHT, WIDTH, 3), np.uint8)


def rows_of(boxes, lost=(), name="a"):
    states = [State.LOST if frame in lost else State.TRACKED for frame in range(len(boxes))]
    return [Row(frame, None, name, Box(*box), 1, states[frame]) for frame, box in enumerate(boxes)]


def frames_of(path):
    return np.array(list(open_video(path).frames()), float)


def middles(weights):
    """Of [frame, y, x], as x and y."""
    xs, ys = (np.arange(length) + 0.5 for length in weights.shape[:0:-1])
    return np.column_stack([weights.sum(1) @ xs, weights.sum(2) @ ys]) / weights.sum((1, 2))[:, None]


@pytest.fixture
def sticker(tmp_path):
    """White, twice as wide as high, with a clear border."""
    pixels = np.zeros((40, 80, 4), np.uint8)
    pixels[..., 0], pixels[10:30, 20:60] = 255, 255
    Image.fromarray(pixels).save(tmp_path / "sticker.png")
    return tmp_path / "sticker.png"


@pytest.mark.parametrize("degrees", [0, 90])
@pytest.mark.parametrize("grow", [False, True])
def test_a_pinned_image_keeps_its_offset_and_its_shape(tmp_path, sticker, grow, degrees):
    def turned(_, stream):
        stream.set_display_rotation(degrees)

    clip = write_clip(tmp_path / "a.mp4", 20, draw=lambda _: np.rot90(BLACK, -degrees // 90), setup=turned)
    boxes = [Box.around(60 + 3.3 * n, 70, 20 * 1.06**n, 20) for n in range(20)]
    export(rows_of(boxes), tmp_path / "a.csv")
    flags = ["--image", sticker, "--offset=10,-20", "--height=24", *["--grow"] * grow]
    run("render", clip, tmp_path / "a.csv", "--effect=pin", "-o", tmp_path / "b.mp4", *flags)
    frames = frames_of(tmp_path / "b.mp4")
    white = frames[..., 1] / 255 * (frames[..., 1] > 10)
    scales = 1.06 ** (np.arange(20) * grow / 2)
    assert middles(white) == pytest.approx([box.centre for box in boxes] + scales[:, None] * (10, -20), abs=0.25)
    assert white.sum(1).max(1) == pytest.approx(12 * scales, abs=1)
    assert white.sum(2).max(1) == pytest.approx(24 * scales, abs=1.5)
    assert (frames[..., 0] - frames[..., 1]).max() < 60  # what is clear gives no colour


def test_a_name_is_pinned_above_its_box_and_goes_with_a_long_loss(tmp_path):
    rows = rows_of([(100, 70, 30, 30)] * 40, lost=[5, 6, *range(15, 35)], name="Zoë")
    render([BLACK] * 40, rows, tmp_path / "b.mp4", "pin")
    white = frames_of(tmp_path / "b.mp4")[..., 1] > 127
    assert np.flatnonzero(~white.any((1, 2))).tolist() == list(range(15, 35))
    left, _, right, bottom = Image.fromarray(white[6]).getbbox()
    assert (left + right) / 2 == pytest.approx(115, abs=2) and 55 < bottom <= 70


def two_shots(count=20):
    """A white square jumps at the cut."""
    frames = [texture(seed, WIDTH, HEIGHT, 30) // 2 for seed in (1, 2) for _ in range(count)]
    boxes = [(60, 40, 16, 16)] * count + [(170, 70, 16, 16)] * count
    for frame, (x, y, w, h) in zip(frames, boxes, strict=True):
        frame[y : y + h, x : x + w] = 255
    return frames, boxes


@pytest.mark.parametrize("lost", [(), range(18, 23)], ids=["found", "lost"])
@pytest.mark.parametrize("effect", ["crop", "stabilise", "pin"])
def test_nothing_slides_across_a_cut(tmp_path, effect, lost):
    frames, boxes = two_shots()
    settings = {"steadiness": 0.4} if effect == "pin" else {}
    render(frames, rows_of(boxes, lost), tmp_path / "b.mp4", effect, **settings)
    result = frames_of(tmp_path / "b.mp4")
    shown = [frame for frame in range(40) if effect != "pin" or frame not in lost]
    assert max(np.abs(result[frame] - result[0 if frame < 20 else 39]).mean() for frame in shown) < 1
    assert max(np.abs(result[frame] - result[0 if frame < 20 else 39]).max() for frame in shown) < 70


@pytest.mark.parametrize("jitter", [0, 1])
def test_stabilising_holds_the_target_still_whatever_the_trackers_jitter(tmp_path, jitter):
    random = np.random.default_rng(0)
    scene = texture(1, 4 * WIDTH + 200, 4 * HEIGHT + 200, 40) // 2
    scene[300:380, 500:580] = 255
    shakes = random.integers(60, 140, (40, 2))
    frames = [Image.fromarray(scene[y : y + 4 * HEIGHT, x : x + 4 * WIDTH]).reduce(4) for x, y in shakes]
    corners = ((490, 290) - shakes) / 4 + random.normal(0, jitter, shakes.shape)
    render(frames, rows_of([(*corner, 25, 25) for corner in corners]), tmp_path / "b.mp4", "stabilise")
    result = frames_of(tmp_path / "b.mp4")
    assert result.shape == (40, HEIGHT, WIDTH, 3)
    assert np.abs(np.diff(middles((result[..., 1] - 150).clip(0)), axis=0)).max() < 0.3
    assert result[shakes[:, 0].argmax(), :, :6].max() < 20  # black where there was no picture


def test_a_crop_takes_a_size_and_saves_its_path(tmp_path):
    frames, boxes = two_shots(3)
    options = {"size": "96x192", "zoom": 2, "save_path": tmp_path / "path.csv"}
    render(frames, rows_of(boxes), tmp_path / "b.mp4", "crop", **options)
    path = read_tracks(tmp_path / "path.csv").tracks[0].boxes
    assert path.tolist() == [[52, 16, 32, 64]] * 3 + [[162, 46, 32, 64]] * 3
    expected = Image.fromarray(frames[5]).resize((96, 192), box=Box(*path[5]).corners)
    assert np.abs(frames_of(tmp_path / "b.mp4")[5] - expected).mean() < 4


@pytest.mark.parametrize("seed", range(12))
def test_a_shifted_copy_of_a_slope_is_that_slope_or_black(seed):
    random = np.random.default_rng(seed)
    depth, (top, left) = [8, 10][seed % 2], random.uniform(-25, 25, 2)
    ys, xs = np.mgrid[:30, :40]
    source = (20 + 3 * ys + 2 * xs).astype(np.uint8 if depth == 8 else np.uint16, order="CF"[seed // 2 % 2])
    copy_shifted(source, target := np.empty_like(source), top, left, 16, depth)
    ys, xs = ys + top, xs + left
    inside = (ys >= 0) & (ys <= 29) & (xs >= 0) & (xs <= 39)
    assert target[inside] == pytest.approx((20 + 3 * ys + 2 * xs)[inside], abs=1.2)
    assert (target[(ys < -1) | (ys > 30) | (xs < -1) | (xs > 40)] == 16).all()


@pytest.mark.parametrize(
    "name", ["Zoë", "Дмитрий", "Ελένη", "محمد", "שרה", "नमस्ते", "สมชาย", "王小明", "さくら", "김민준"]
)
def test_names_in_common_scripts_have_letters_of_their_own(name):
    letters = [lettering(letter, 30) for letter in set(name)]
    assert not undrawable(name)
    assert len({each.tobytes() for each in [*letters, lettering("\U0010fffd", 30)]}) == len(letters) + 1


def test_letters_are_joined_and_run_in_their_direction():
    def ink(text):
        return np.trim_zeros(lettering(text, 40).max(0) > 100)

    assert ink("سلم").all() and not ink("س\u200cل\u200cم").all()
    is_tall = lettering("לס", 40)[:18].any(0)  # only the first letter rises above the others
    assert np.flatnonzero(is_tall).mean() > len(is_tall) / 2 - 4
    assert np.array_equal(lettering("Zoe\u0308", 30), lettering("Zoë", 30))


@pytest.mark.parametrize(
    ("effect", "settings", "message"),
    [
        ("pin", {"text": "a", "image": "b.png"}, "either `text` or an `image`"),
        ("pin", {"image": "none.png"}, "cannot read none.png: No such file"),
        ("pin", {"image": __file__}, "not a picture"),
        ("pin", {"font": __file__}, "TrueType"),
        ("pin", {"text": "\U00013000"}, "no font here has"),
        ("pin", {"offset": "up"}, "such as 0,-40"),
        ("pin", {"colour": "blurple"}, "a name such as black"),
        ("pin", {"save_path": "a.csv"}, "not a setting of the pin effect"),
        ("crop", {"size": "101x200"}, "an even width and height"),
        ("crop", {"size": (20000, 20000)}, "the limit is"),
        ("crop", {"save_path": "a.doc"}, "saved as one of .csv"),
        ("matte", {"model": "a"}, "ask for them with `shape`"),
    ],
)
def test_bad_settings(tmp_path, effect, settings, message):
    with pytest.raises(InputError, match=message):
        render([BLACK], rows_of([(1, 2, 3, 4)]), tmp_path / "b.mp4", effect, **settings)
    assert not list(tmp_path.iterdir())
