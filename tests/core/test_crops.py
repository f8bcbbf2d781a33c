import numpy as np
import pytest
from footage import texture
from PIL import Image

from followspot import InputError
from followspot.crops import OUTSIDE, as_picture, crop, to_rgb


def test_a_crop_at_its_own_size_is_a_copy_with_grey_beyond_the_edge():
    image = texture(0, 50, 40, 2)
    padded = np.pad(image, ((10, 10), (10, 10), (0, 0)), constant_values=OUTSIDE)
    assert np.array_equal(crop(image, (-10, -10, 70, 60), 70, 60), padded)
    assert (crop(image, (500, 0, 20, 20), 8, 8) == OUTSIDE).all()


def test_crops_sample_the_right_place_at_any_scale():
    ramps = np.dstack([*np.meshgrid(np.arange(250), np.arange(250)), np.zeros((250, 250))]).astype(np.uint8)
    random = np.random.default_rng(0)
    for _ in range(200):
        x, y = random.uniform(10, 50, 2)
        w, h = random.uniform(2, 180, 2)
        patch = crop(ramps, (x, y, w, h), 16, 12)
        assert abs(patch[..., 0] - (x + (np.arange(16) + 0.5) * w / 16 - 0.5)).max() < 0.55
        assert abs(patch[..., 1].T - (y + (np.arange(12) + 0.5) * h / 12 - 0.5)).max() < 0.55


def test_every_kind_of_image_gives_the_same_pixels():
    rgb = texture(0, 30, 20, 3)
    grey = rgb[..., 0]
    for image in (np.dstack([rgb, grey]), rgb.astype(np.uint16) * 257, Image.fromarray(rgb).convert("RGBA")):
        assert np.array_equal(to_rgb(as_picture(image)), rgb)
    for image in (grey, grey[..., None], Image.fromarray(grey), Image.fromarray(grey.astype(np.uint16) * 257)):
        assert np.array_equal(to_rgb(as_picture(image)), np.dstack([grey] * 3))


@pytest.mark.parametrize(
    ("image", "cause"),
    [(None, "NoneType"), (np.zeros((3, 20, 20), np.uint8), "channels last"), (np.zeros((9, 9, 3)), "float64")],
)
def test_other_things_are_refused(image, cause):
    with pytest.raises(InputError, match=cause):
        as_picture(image)
