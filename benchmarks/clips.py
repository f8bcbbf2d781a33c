"""H.264 clips: generated ones, in which a textured square sways across a panning scene, and real ones enlarged."""

from pathlib import Path

from measuring import FOLLOWSPOT, measure, printed, python

LOOP = 250  # frames until the scene repeats, which is also x264's distance between key frames

# Everything heavy runs in children, since a child's peak memory counts its parent's from before the exec.
MAKE = """
import sys, av, numpy as np
from PIL import Image
path, width, height, loop, is_grainy = sys.argv[1], *map(int, sys.argv[2:])
random = np.random.default_rng(0)
def texture(w, h, *cells):
    layers = [Image.fromarray(random.integers(0, 256, (h // c + 2, w // c + 2, 3), np.uint8)) for c in cells]
    return np.mean([np.asarray(layer.resize((w, h), Image.BICUBIC)) for layer in layers], 0).astype(np.uint8)
side, pan = height // 8, height // 5
cells = (200, 60, 20, 6, 3) if is_grainy else (200, 60, 20)
ground, target = texture(width + 2 * pan, height + 2 * pan, *cells), texture(side, side, side // 5 + 1)
grain = random.integers(0, 1 + 12 * is_grainy, (height + 64, width + 64, 1), np.uint8)
with av.open(path, "w") as container:
    rate = str(width * height * (4 if is_grainy else 1))  # 8 or 2 Mbit/s at 1080p
    stream = container.add_stream("libx264", 30, width=width, height=height, options={"preset": "veryfast", "b": rate})
    stream.codec_context.thread_type = "AUTO"
    for index in range(loop):
        sway, (dy, dx) = np.sin(2 * np.pi * index / loop * np.array([1, 2])), random.integers(0, 64, 2)
        left, top = (pan + pan * sway).astype(int)
        pixels = ground[top : top + height, left : left + width].copy()
        x, y = (np.array([width // 2, height // 2]) - 2 * side * sway).astype(int)
        pixels[y : y + side, x : x + side] = target
        pixels = np.minimum(pixels, 240) + grain[dy : dy + height, dx : dx + width]
        container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
    container.mux(stream.encode())
"""
REPEAT = """
import sys, av
with av.open(sys.argv[2], "w") as output:
    stream = output.add_stream_from_template(av.open(sys.argv[1]).streams.video[0])
    for turn in range(int(sys.argv[3])):
        with av.open(sys.argv[1]) as source:
            shift = turn * source.streams.video[0].duration
            for packet in source.demux():
                if packet.size:
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    output.mux(packet)
"""
ENLARGE = """
import sys, av
with av.open(sys.argv[1]) as source, av.open(sys.argv[2], "w", "mp4") as output:
    stream = output.add_stream("libx264", 30, width=1920, height=1080, options={"crf": "18"})
    stream.codec_context.thread_type = "AUTO"
    for index, frame in enumerate(source.decode(video=0)):
        frame = frame.reformat(1920, 1080, interpolation="BICUBIC")
        frame.pts, frame.time_base, frame.pict_type = index, stream.codec_context.time_base, 0
        output.mux(stream.encode(frame))
        if index + 1 == int(sys.argv[3]):
            break
    output.mux(stream.encode())
"""
HEIGHT = "import sys, av; print(av.open(sys.argv[1]).streams.video[0].codec_context.height)"


class RealClip:
    """The start of a 16:9 sequence, enlarged to 1080p."""

    def __init__(self, folder: Path, sequence: Path) -> None:
        truth = (sequence / "groundtruth.txt").read_text().split()
        self.path, self.frames = folder / f"{sequence.name}.mp4", min(len(truth), LOOP)
        if not self.path.exists():
            measure(python(ENLARGE, sequence / "video.mp4", partial := folder / "partial", self.frames), 1)
            partial.rename(self.path)
        (height,) = printed(python(HEIGHT, sequence / "video.mp4"))
        self.box = ",".join(f"{float(value) * 1080 / height:g}" for value in truth[0].split(","))

    def track(self) -> list[object]:
        return [*FOLLOWSPOT, "track", self.path, f"--box={self.box}"]


class Clip:
    def __init__(
        self, folder: Path, width: int, height: int, loops: int, loop: int = LOOP, is_grainy: bool = True
    ) -> None:
        name = f"{height}p{'' if is_grainy else '-clean'}"
        once, self.path = folder / f"{name}.mp4", folder / f"{name}-{loops}.mp4"
        for path, command in (
            (once, python(MAKE, once, width, height, loop, int(is_grainy))),
            (self.path, python(REPEAT, once, self.path, loops)),
        ):
            if not path.exists():
                measure(command, 1)
        self.frames, self.middle = loops * loop, loops // 2 * loop
        self.box = f"{width // 2},{height // 2},{height // 8},{height // 8}"
        side = height // 8
        tiny = f"{(width + side) // 2},{(height + side) // 2},12,12"
        self.boxes = {"tiny": tiny, "usual": self.box, "huge": f"{width // 6},{height // 6},{width // 2},{5 * side}"}

    def track(self, *flags: object, targets: int = 1, box: str = "usual") -> list[object]:
        return [*FOLLOWSPOT, "track", self.path, *[f"--box={self.boxes[box]}"] * targets, *flags]
