"""Tables as spreadsheets and people write them: any delimiter, a title row, loose headers, decimal commas."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from followspot.errors import InputError

_DELIMITERS = ",;\t|"
HEADER_LINES = 30
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
# Only spellings that can't be read another way: 1,150.25, 1.150,25 and 1 150.
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}((,\d{3})+\.\d+|(\.\d{3})+,\d+|([\s']\d{3})+([.,]\d+)?)")
_COULD_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d?[.,]\d{3}")
# Spreadsheets run a cell that starts with one of these. A leading apostrophe keeps it text.
_FORMULA = re.compile(r"'*[-+=@]")


def escape_cell(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield file
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text; save it as CSV UTF-8") from None
    except csv.Error as error:
        raise InputError(f"it is not a table: {error}") from None


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Puts a file's name or a line's number before the message of any `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


class Sheet:
    """The rows under the first line that `is_header` accepts. `columns` maps each wanted column to its spellings."""

    def __init__(
        self, lines: Iterable[str], columns: Mapping[str, str], is_header: Callable[[set[str]], bool], needs: str
    ) -> None:
        self._spellings = {word: column for column, words in columns.items() for word in (column, *words.split())}
        self._decimal_marks: set[str] = set()
        self._doubts: dict[str, str] = {}
        rest = iter(lines)
        top = list(islice(rest, HEADER_LINES))
        for number, line in enumerate(top, 1):
            for delimiter in _DELIMITERS:
                self._header = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                names = [self._column(cell) for cell in self._header]
                if is_header(set(names)):
                    self.places = self._places(names)
                    self._header_line, self.line = number, number
                    self._rows = csv.reader(chain(top[number:], rest), delimiter=delimiter, skipinitialspace=True)
                    self._decimal_marks |= {"."} if delimiter == "," else set()
                    return
        raise InputError(f"it has no header line that names {needs}")

    def __iter__(self) -> Iterator[dict[str, str]]:
        for cells in self._rows:
            self.line = self._header_line + self._rows.line_num
            if not "".join(cells).strip() or cells == self._header or (cells[0][:1] == "#" and not any(cells[1:])):
                continue
            if any(cell.strip() for cell in cells[len(self._header) :]):
                raise InputError(
                    f"line {self.line} has more cells than the header; put quotes around a cell with commas"
                )
            cells += [""] * len(self._header)
            yield {column: cells[place].strip() for column, place in self.places.items()}
        for mark in self._doubts.keys() - self._decimal_marks:
            raise InputError(self._doubts[mark])

    def number(self, column: str, text: str) -> float:
        """With a decimal point or comma. 1,234 is a decimal only if another number in the file shows that it is."""
        text = text.replace("\N{MINUS SIGN}", "-")
        if _GROUPED.fullmatch(text):
            text = re.sub(r"[\s']|[.,](?=.*[.,])", "", text)
        if not _NUMBER.fullmatch(text):
            raise InputError(f"{column} must be a plain number, not {text!r}")
        mark = "," if "," in text else "."
        if _COULD_BE_THOUSANDS.fullmatch(text) and column not in ("time", "fps"):
            doubt = f"line {self.line}: {column} {text} could be thousands or decimals; write {text.replace(mark, '')}"
            self._doubts.setdefault(mark, f"{doubt} or {text}0")
        elif mark in text:
            self._decimal_marks.add(mark)
        return float(text.replace(",", "."))

    def _column(self, heading: str) -> str:
        """'Frame No.' and 'x (px)' are frame and x."""
        word = re.sub(r"[(\[](px|pixels?|s|sec|seconds)[)\]]|[\W_]", "", heading.casefold())
        return self._spellings.get(word, "")

    def _places(self, names: list[str]) -> dict[str, int]:
        for column in filter(None, names):
            if names.count(column) > 1:
                twins = " and ".join(
                    repr(cell) for cell, name in zip(self._header, names, strict=True) if name == column
                )
                raise InputError(f"the columns {twins} both mean {column}; remove one")
        return {column: place for place, column in enumerate(names) if column}
