"""Each benchmark's layout as one plain sequence type, and photos for training."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypeVar

from followspot.datasets import folders, stills, trees
from followspot.datasets.sequence import Sequence
from followspot.datasets.stills import Still, StillObject
from followspot.errors import InputError

__all__ = ["Sequence", "Still", "StillObject", "load_sequences", "load_stills", "select"]

T = TypeVar("T")

# Each takes a folder and the names in it, and gives None unless the folder has its layout.
_LAYOUTS = (folders.read_sequence_folder, trees.read_uav123, trees.read_alov, trees.read_imagenet_vid, trees.read_davis)


def load_sequences(path: str | os.PathLike[str], *, allow_none: bool = False) -> list[Sequence]:
    """Every sequence in a folder, at any depth. Finding none is an error unless `allow_none`."""
    root = _existing(path)
    found = []
    for folder, sequences in _search(root, _read_sequences):
        nesting = folder.relative_to(root).parts
        for sequence in sequences:
            is_own_folder = sequence.name.startswith(folder.name)
            parents = nesting[:-1] if is_own_folder else nesting
            found.append((parents, replace(sequence, sets=tuple(dict.fromkeys((*parents, *sequence.sets))))))
    if not found and not allow_none:
        advice = (
            "unzip it first" if root.suffix == ".zip" else "a sequence is a folder with video.mp4 and groundtruth.txt"
        )
        raise InputError(f"{path} holds no sequences in a known layout; {advice}")
    uses = Counter(sequence.name for _, sequence in found)
    return [
        replace(sequence, name="/".join((*parents, sequence.name))) if uses[sequence.name] > 1 else sequence
        for parents, sequence in found
    ]


def select(sequences: list[Sequence], patterns: list[str]) -> list[Sequence]:
    """Those whose name, or one of whose sets, matches a pattern such as `Bird*`."""
    chosen: set[Sequence] = set()
    for pattern in patterns:
        found = {each for each in sequences if any(fnmatchcase(name, pattern) for name in (each.name, *each.sets))}
        if not found:
            sets = ", ".join(sorted({name for each in sequences for name in each.sets})[:10]) or "none"
            raise InputError(
                f"no sequence or set matches {pattern!r}; names are like {sequences[0].name}; sets: {sets}"
            )
        chosen |= found
    return [sequence for sequence in sequences if sequence in chosen]


def load_stills(path: str | os.PathLike[str], *, allow_none: bool = False) -> list[Still]:
    """Every still in a zip, or in a folder at any depth. Finding none is an error unless `allow_none`."""
    root = _existing(path)
    found = stills.read_zip(root) if root.is_file() else []

    def read(folder: Path, entries: set[str]) -> list[Still] | None:
        if "boxes.csv" in entries:
            return stills.read_table_folder(folder)
        if {"Annotations", "JPEGImages"} <= entries:
            return stills.read_voc(folder)
        for name in sorted(name for name in entries if name.endswith(".zip")):
            found.extend(stills.read_zip(folder / name))
        return [] if "groundtruth.txt" in entries else None

    for _, more in _search(root, read):
        found.extend(more)
    if not found and not allow_none:
        raise InputError(f"{path} holds no stills: neither a boxes.csv, zipped or not, nor PASCAL VOC")
    return found


def _existing(path: str | os.PathLike[str]) -> Path:
    if not Path(path).exists():
        raise InputError(f"cannot read {path}: there is no such folder")
    return Path(os.path.abspath(path))  # noqa: PTH100 (resolve() would rename a linked sequence)


def _read_sequences(folder: Path, entries: set[str]) -> list[Sequence] | None:
    return next((found for read in _LAYOUTS if (found := read(folder, entries)) is not None), None)


def _search(
    folder: Path, read: Callable[[Path, set[str]], T | None], above: tuple[tuple[int, int], ...] = ()
) -> Iterator[tuple[Path, T]]:
    """What `read` makes of the outermost folders that it knows. Links are followed, but not in circles."""
    status = folder.stat()
    if not folder.is_dir() or (real := (status.st_dev, status.st_ino)) in above:
        return
    with os.scandir(folder) as scan:
        entries = {entry.name: entry for entry in scan if not entry.name.startswith((".", "__MACOSX"))}
    if (found := read(folder, set(entries))) is not None:
        yield folder, found
        return
    for name in sorted(name for name, entry in entries.items() if entry.is_dir()):
        yield from _search(folder / name, read, (*above, real))
