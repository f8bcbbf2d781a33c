"""Writing a file so that a failure never costs an older one."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from followspot.errors import InputError


def partial_path(path: Path) -> Path:
    return path.with_name(path.name + ".partial") if path.name else path


@contextmanager
def replacing(
    path: Path, *, overwrite: bool = True, inputs: Iterable[Path] = (), keep_partial: bool = False
) -> Iterator[Path]:
    """Yields `path.partial` to write, and renames it to `path` if the block ends well.

    Everything that can be checked is checked on entry, before the caller starts long work.
    """
    partial = partial_path(path)
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if path.exists() and not path.is_file():
        raise InputError(f"cannot write {path}: it is not a regular file")
    for source in inputs:
        if source.exists() and any(written.exists() and written.samefile(source) for written in (path, partial)):
            raise InputError(f"cannot write {path}: it would replace the input {source}")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists; give `overwrite` to replace it")
    try:
        partial.unlink(missing_ok=True)
        partial.touch()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    try:
        yield partial
    except BaseException:
        if not keep_partial or not partial.stat().st_size:
            partial.unlink(missing_ok=True)
        raise
    partial.replace(path)
