"""Writing a file so that neither a failure nor another run ever costs an older one."""

import os
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from followspot.errors import InputError, naming_when_full


@contextmanager
def replacing(
    path: Path, *, overwrite: bool = True, inputs: Iterable[Path] = (), keep_partial: bool = False
) -> Iterator[Path]:
    """Yields a new file to write, and renames it to `path` if the block ends well.

    That file is `path.partial`, or `path.2.partial` and so on where another run is writing that name or has left it.
    Everything that can be checked is checked on entry, before the caller starts long work.
    """
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if path.exists() and not path.is_file():
        raise InputError(f"cannot write {path}: it is not a regular file")
    for source in inputs:
        if path.exists() and source.exists() and path.samefile(source):
            raise InputError(f"cannot write {path}: it would replace the input {source}")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists; give `overwrite` to replace it")
    partial = _new_partial(path)
    try:
        with naming_when_full(path, partial):
            yield partial
    except BaseException:
        if not keep_partial or (partial.exists() and not partial.stat().st_size):
            partial.unlink(missing_ok=True)
        raise
    if not put_in_place(partial, path, overwrite=overwrite):
        raise InputError(f"another program has written {path} meanwhile, so this result is in {partial}")


def put_in_place(partial: Path, path: Path, *, overwrite: bool) -> bool:
    """Whether it was renamed."""
    if not overwrite:
        try:
            path.hardlink_to(partial)  # unlike a rename, this fails where the name is taken
        except OSError:  # as it also does on file systems without links
            if path.exists():
                return False
        else:
            partial.unlink()
            return True
    elif path.exists():
        copy_permissions(path, partial)
    partial.replace(path)
    return True


def copy_permissions(old: Path, new: Path) -> None:
    """Its mode, group and access list, as far as the file system has them. Nobody gains access."""
    status = old.stat()
    mode = stat.S_IMODE(status.st_mode)
    if sys.platform != "win32" and (status.st_uid, status.st_gid) != (new.stat().st_uid, new.stat().st_gid):
        for owner in -1, status.st_uid:  # only root may give a file away
            with suppress(OSError):
                os.chown(new, owner, status.st_gid)
        if new.stat().st_gid != status.st_gid:
            mode &= ~stat.S_IRWXG
    with suppress(OSError):
        shutil.copystat(old, new)
        new.chmod(mode)
        os.utime(new)


def _new_partial(path: Path) -> Path:
    """In place of an older file, it is its owner's alone until it gets that file's permissions."""
    for number in count(1):
        partial = path.with_name(f"{path.name}{f'.{number}' if number > 1 else ''}.partial")
        try:
            partial.touch(0o600 if path.exists() else 0o666, exist_ok=False)
        except FileExistsError:
            continue
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
        return partial
    raise AssertionError("there is always another number")
