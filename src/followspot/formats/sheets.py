"""Tables as spreadsheets and people write them: any delimiter, a title row, loose headers, decimal commas."""

import csv
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice

from followspot.errors import InputError
from followspot.numerals import NumberReader

_DELIMITERS = ",;\t|"
HEADER_LINES = 30
# Spreadsheets run a cell that starts with one of these. A leading apostrophe keeps it text.
_FORMULA = re.compile(r"'*[-+=@]")


def escape_cell(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _cells(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row, after the number of lines that have been read."""
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        yield from ((rows.line_num, cells) for cells in rows)
    except csv.Error as error:
        raise InputError(f"it is not a table: {error}") from None


class Sheet:
    """The rows under the first line that `is_header` accepts. `columns` maps each wanted column to its spellings."""

    def __init__(
        self, lines: Iterable[str], columns: Mapping[str, str], is_header: Callable[[set[str]], bool], needs: str
    ) -> None:
        self._spellings = {word: column for column, words in columns.items() for word in (column, *words.split())}
        # Of the latest row: it has fewer cells than the header; it has no line end; both, after rows that are all full.
        self.is_short = self.is_unended = self.breaks_off = False
        rest = iter(lines)
        top = list(islice(rest, HEADER_LINES))
        for number, line in enumerate(top, 1):
            for delimiter in _DELIMITERS:
                _, self._header = next(_cells([line], delimiter))
                names = [self._column(cell) for cell in self._header]
                if is_header(set(names)):
                    self._place_of = self._places(names)
                    self._header_line = number
                    self._rows = _cells(self._noting_ends(chain(top[number:], rest)), delimiter)
                    self.numbers = NumberReader(delimiter)
                    return
        raise InputError(f"it has no header line that names {needs}")

    def __iter__(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row's line and cells. Once their numbers are read, call `numbers.finish`."""
        full_rows = 0.0
        for count, cells in self._rows:
            line = self._header_line + count
            if not "".join(cells).strip() or cells == self._header or (cells[0][:1] == "#" and not any(cells[1:])):
                continue
            if any(cell.strip() for cell in cells[len(self._header) :]):
                raise InputError(f"line {line} has more cells than the header; put quotes around a cell with commas")
            self.is_short = len(cells) < len(self._header)
            self.breaks_off = self.is_short and self.is_unended and full_rows >= 2
            full_rows += 1 if len(cells) >= len(self._header) and cells[-1] else -math.inf
            cells += [""] * len(self._header)
            yield line, {column: cells[place].strip() for column, place in self._place_of.items()}

    def _noting_ends(self, lines: Iterable[str]) -> Iterator[str]:
        for line in lines:
            self.is_unended = line[-1] not in "\r\n"
            yield line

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
