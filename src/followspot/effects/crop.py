"""A crop that follows a target as a camera operator would."""

import numpy as np
from PIL import Image

from followspot.effects.base import Effect, as_image, as_samples
from followspot.targets.curves import gaussian, interpolated
from followspot.video import DrawableFrame, Frame

_CATCH_UP_ROUNDS = 4


class Crop(Effect):
    uses = ("aspect", "zoom", "steadiness")

    def prepare(self) -> None:
        video, settings, track = self.video, self.settings, self.tracks.single("a crop")
        frame = np.array([video.width, video.height])
        shape = np.array([settings.ratio / float(video.pixel_aspect), 1])
        fitted = shape * (frame / shape).min() / settings.zoom
        self._size = np.minimum(np.maximum(np.rint(fitted / 2), 1) * 2, np.maximum(frame // 2 * 2, 1)).astype(int)

        # While the target is not found, the crop glides to where it comes back.
        boxes = interpolated(np.arange(video.count), track.frames, track.boxes)
        centred = boxes[:, :2] + (boxes[:, 2:] - self._size) / 2
        slack = np.maximum(self._size - boxes[:, 2:], 0) / 2
        low, high = (np.clip(centred + side * slack, 0, frame - self._size) for side in (-1, 1))
        path, sigma = np.clip(centred, low, high), settings.steadiness * self.fps
        # Where the smooth path would lose the target it is pulled back, and the kink is smoothed a little less.
        for _ in range(_CATCH_UP_ROUNDS):
            path, sigma = np.clip(gaussian(path, sigma), low, high), sigma / 2
        self._corners = path

    def apply(self, drawable: DrawableFrame, frame: Frame) -> DrawableFrame:
        """Resampled at fractions of a pixel, since whole steps would judder in a slow pan."""
        cropped = drawable.blank(*self._size.tolist())
        for source, target in zip(drawable.planes, cropped.planes, strict=True):
            size = np.array(target.shape[::-1])
            corner = self._corners[frame.index] / drawable.steps(source)[::-1]
            left, top = first = np.maximum(corner.astype(int) - 2, 0)
            image = as_image(source[top : top + size[1] + 5, left : left + size[0] + 5])
            box = (*(corner - first), *np.minimum(corner - first + size, image.size))
            target[:] = as_samples(image.resize(target.shape[::-1], Image.Resampling.BICUBIC, box), drawable.depth)
        return cropped
