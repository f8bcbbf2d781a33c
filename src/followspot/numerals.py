"""Numbers as people and spreadsheets write them: with a decimal point or comma, and perhaps grouped thousands."""

import re
from collections.abc import Iterable
from contextlib import suppress

from followspot.errors import InputError

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_PLAIN = re.compile(r"[-0-9.]+")
# Only spellings that can't be read another way: 1,150.25, 1.150,25 and 1 150.
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}((,\d{3})+\.\d+|(\.\d{3})+,\d+|([\s']\d{3})+([.,]\d+)?)")
_COULD_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d?[.,]\d{3}")
_NEVER_THOUSANDS = ("confidence", "visibility", "fps")


def as_number(text: str) -> float | None:
    """Takes 1,234 for a decimal. Where that could be thousands, use a `NumberReader`."""
    if _NUMBER.fullmatch(text := text.replace("\N{MINUS SIGN}", "-")):
        return float(text.replace(",", "."))
    return as_number(re.sub(r"[\s']|[.,](?=.*[.,])", "", text)) if _GROUPED.fullmatch(text) else None


def delimiter_of(line: str) -> str:
    """Of a line of numbers. A comma separates them only if no semicolon or tab does."""
    return next((mark for mark in ";\t," if mark in line.strip()), " ")


def cells_of(line: str) -> list[str]:
    """Of a line of numbers, without any empty ones at its end."""
    delimiter = delimiter_of(line)
    if '"' not in line and " " not in line:
        return line.strip().rstrip(delimiter).split(delimiter) if line.strip(f"{delimiter}\r\n") else []
    cells = re.findall(f'("[^"]*"|[^{delimiter}]*) *{delimiter} *', line.strip() + delimiter)
    while cells and not cells[-1].strip('" '):
        cells.pop()
    return [cell.strip('" ') for cell in cells]


class NumberReader:
    """Reads one file's numbers. 1,234 is a decimal only if the rest of the file shows that; `finish` checks it."""

    def __init__(self, delimiter: str) -> None:
        self._decimal_marks = {"."} if delimiter in ", " else set()
        self._doubts: dict[str, str] = {}

    def read(self, name: str, text: str, line: int) -> float:
        if (number := as_number(text)) is None:
            raise InputError(f"{name} must be a plain number, not {text!r}")
        mark = "," if text.rfind(",") > text.rfind(".") else "."
        if mark in text and mark not in self._decimal_marks:
            if name in _NEVER_THOUSANDS or not _COULD_BE_THOUSANDS.fullmatch(text.replace("\N{MINUS SIGN}", "-")):
                self._decimal_marks.add(mark)
            else:
                doubt = f"line {line}: {name} {text} could be thousands or decimals"
                self._doubts.setdefault(mark, f"{doubt}; write {text.replace(mark, '')} or {text}0")
        return number

    def read_all(self, names: Iterable[str], cells: list[str], line: int) -> list[float]:
        if "." in self._decimal_marks and _PLAIN.fullmatch("".join(cells)):
            with suppress(ValueError):
                return list(map(float, cells))
        return [self.read(name, cell, line) for name, cell in zip(names, cells, strict=False)]

    def finish(self) -> None:
        for mark in self._doubts.keys() - self._decimal_marks:
            raise InputError(self._doubts[mark])
