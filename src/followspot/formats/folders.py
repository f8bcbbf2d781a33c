"""Writing a folder as `outputs.replacing` writes a file."""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from followspot.errors import InputError, naming_when_full
from followspot.outputs import copy_permissions

_CONTENTS = ".followspot-files"  # lists what was written, so that a user's own files are never replaced with them


@contextmanager
def replacing_folder(
    folder: Path, overwrite: bool, inputs: Iterable[Path], *, holds: str, is_ours: Callable[[Path], bool]
) -> Iterator[Path]:
    """It replaces only a folder that `is_ours`, which holds `holds` and nothing else."""
    is_used = folder.is_dir() and any(folder.iterdir())
    if folder.exists() and not folder.is_dir():
        raise InputError(f"cannot write {folder}: it has to be a folder, for {holds}, and this is a file")
    if is_used and not is_ours(folder):
        raise InputError(f"cannot write {folder}: it holds other files than {holds}; choose a new folder")
    target = folder.resolve()
    for source in inputs:
        if is_used and source.resolve().is_relative_to(target):
            raise InputError(f"cannot write {folder}: it would replace the input {source}")
    if is_used and not overwrite:
        raise InputError(f"{folder} exists; give `overwrite` to replace it")
    try:
        scratch = Path(tempfile.mkdtemp(".partial", f"{target.name}.", target.parent))
    except OSError as error:
        raise InputError(f"cannot write {folder}: {error.strerror}") from None
    try:
        (new := scratch / "new").mkdir()
        with naming_when_full(folder):
            yield new
        if target.exists():
            if not is_used and any(target.iterdir()):
                raise InputError(f"another program has written {folder} meanwhile; choose a new folder")
            _keep_permissions(target, new)
            target.rename(scratch / "old")
        new.rename(target)
    finally:
        if not target.exists() and (scratch / "old").exists():
            (scratch / "old").rename(target)
        shutil.rmtree(scratch)


@contextmanager
def dataset_folder(folder: Path, overwrite: bool, inputs: Iterable[Path]) -> Iterator[Path]:
    with replacing_folder(folder, overwrite, inputs, holds="an exported dataset", is_ours=_is_as_listed) as new:
        yield new
        (new / _CONTENTS).write_text("".join(f"{name}\n" for name in sorted(_files_in(new))), encoding="utf-8")


def _is_as_listed(folder: Path) -> bool:
    """Training leaves `.cache` files behind."""
    if not (folder / _CONTENTS).is_file():
        return False
    listed = {_CONTENTS, *(folder / _CONTENTS).read_text(encoding="utf-8").splitlines()}
    return all(name in listed or name.endswith(".cache") for name in _files_in(folder))


def _files_in(folder: Path) -> list[str]:
    return [path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir()]


def _keep_permissions(old: Path, new: Path) -> None:
    """A file with no older namesake gets those of another older file."""
    other = next((path for path in sorted(old.iterdir()) if path.is_file()), None)
    for path in new.rglob("*"):
        namesake = old / path.relative_to(new)
        if model := namesake if namesake.exists() else other if path.is_file() else None:
            copy_permissions(model, path)
    copy_permissions(old, new)
