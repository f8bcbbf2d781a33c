"""`followspot label`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from followspot.cli.shared import progress_bar, say
from followspot.errors import require_extra


def label(
    videos: Annotated[list[Path], Argument(metavar="VIDEOS...", help="Clips, or folders of them.")],
    out: Annotated[Path, Option("--out", "-o", metavar="DATA", help="The dataset's folder, for train --data.")],
    segmenter: Annotated[
        str | None, Option(metavar="MODEL", help="SAM 2.1, by name or as a folder [facebook/sam2.1-hiera-tiny].")
    ] = None,
    detector: Annotated[
        str | None, Option(metavar="MODEL", help="DETR, by name or as a folder [facebook/detr-resnet-50].")
    ] = None,
) -> None:
    """Model-label clips for training, with no boxes drawn. The same command resumes, and adds new clips."""
    require_extra("train", "torch", "transformers", "safetensors", "huggingface_hub")
    from followspot.labelling.dataset import DETR, SAM, label_clips

    with progress_bar("Labelling") as advance:
        outcome = label_clips(videos, out, segmenter or SAM, detector or DETR, advance or (lambda *_: None), say)
    if outcome.clips:
        say(f"{out} holds {outcome.tracks} model-labelled tracks from {outcome.clips} of these clips")
    if outcome.failures:
        raise Exit(1)
