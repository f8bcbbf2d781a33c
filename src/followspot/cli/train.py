"""`followspot train`."""

import math
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from followspot.cli.shared import progress_bar, say
from followspot.errors import InputError, choose, require_extra


def train(
    model: Annotated[str, Argument(metavar="MODEL", help="spot, spot-large, fftnet, rankingt or rankingt-fast.")],
    data: Annotated[list[Path], Option(metavar="PATH", help="A folder of sequences or stills; may be repeated.")],
    out: Annotated[Path | None, Option("--out", "-o", metavar="DIR", help="The run's folder [runs/MODEL].")] = None,
    weights: Annotated[
        str | None, Option(metavar="FILE", help="Start from these, or 'shipped' [the model's own start].")
    ] = None,
    steps: Annotated[int | None, Option(min=0, metavar="N", help="Batches in the whole run; 0 only exports.")] = None,
    minutes: Annotated[
        float, Option(metavar="M", help="A time budget for the whole run.", show_default=False)
    ] = math.inf,
    batch_size: Annotated[int | None, Option(min=1, metavar="N", help="Samples in a batch, for each process.")] = None,
    rate: Annotated[float | None, Option(metavar="R", help="The peak learning rate.")] = None,
    fine_tune: Annotated[
        bool, Option("--fine-tune", help="Keep the early layers: for small batches on a CPU.")
    ] = False,
    keep: Annotated[
        float, Option(metavar="SHARE", help="With --fine-tune, the starting weights' share in the result.")
    ] = 0,
    augment: Annotated[bool, Option("--augment", help="For fftnet: harder pairs than the paper's.")] = False,
    no_ranking: Annotated[bool, Option("--no-ranking", help="For ablations: leave out the ranking loss.")] = False,
    compiled: Annotated[
        bool, Option("--compile", help="On a CPU, compile the slow parts first. It needs a C++ compiler.")
    ] = False,
    seed: Annotated[int, Option(min=0, metavar="N", help="Chooses the random samples.")] = 0,
) -> None:
    """Train a model and export its weights. The same command resumes an interrupted run."""
    require_extra("train", "torch", "onnx", "safetensors", "huggingface_hub")
    from dataclasses import replace

    from followspot.training.run import MODELS, shipped, train_model

    recipe, schedule = choose("model", model, MODELS)
    for name, value in (("--minutes", minutes), ("--rate", rate)):
        if value is not None and not value > 0:
            raise InputError(f"{name} must be above 0, not {value:g}")
    if fine_tune and not weights:
        raise InputError("--fine-tune needs trained weights; give --weights shipped, or a file")
    if keep and not (fine_tune and 0 < keep < 1):
        raise InputError("--keep is a share between 0 and 1, and needs --fine-tune")
    changes = _given(rate=rate)
    for flag, is_given, field, value in (
        ("--fine-tune", fine_tune, "fine_tune", True),
        ("--augment", augment, "augment", True),
        ("--no-ranking", no_ranking, "ranking_weight", 0.0),
    ):
        if is_given and not hasattr(recipe, field):
            raise InputError(f"{model} has no {flag}")
        changes |= {field: value} if is_given else {}
    recipe = replace(recipe, **changes)
    schedule = replace(schedule, minutes=minutes, seed=seed, keep=keep, compiled=compiled)
    schedule = replace(schedule, **_given(steps=steps, batch_size=batch_size))
    folder = out or Path("runs", model)
    start = shipped(model) if weights == "shipped" else Path(weights) if weights else None
    with progress_bar("Training") as advance:
        train_model(
            data,
            folder,
            recipe,
            schedule,
            start,
            lambda done: advance(round(done * 100), 100) if advance else None,
            say,
        )


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
