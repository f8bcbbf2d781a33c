"""Text files as people save them."""

import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from followspot.errors import InputError

LARGEST_FILE = 2**30  # bytes: about 15 million rows
_LONGEST_LINE = 2**17
# A table's few letters can't tell one code page from another, so only the most common one is offered.
# Without "ascii", a file of plain numbers would go through all of chardet's statistics.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


def check_file_size(size: int) -> None:
    if size > LARGEST_FILE:
        raise InputError(f"it has {size / 2**30:.1f} GiB, and the limit is {LARGEST_FILE // 2**30} GiB")


def read_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        check_file_size(os.fstat(file.fileno()).st_size)
        return file.read()


def as_text(data: bytes) -> TextIO:
    """Line ends are left as they are."""
    import chardet  # here, since a run that reads no text should not wait for it

    encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)["encoding"]
    return io.TextIOWrapper(io.BytesIO(data), encoding or "utf-8", "replace", newline="")


def lines_of(data: bytes) -> Iterator[str]:
    text = as_text(data)
    while line := text.readline(_LONGEST_LINE):
        if len(line) == _LONGEST_LINE:
            raise InputError(f"it is not a table: it has a line of {_LONGEST_LINE} characters or more")
        yield line
