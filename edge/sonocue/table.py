"""Tables as people and spreadsheets save them: any separator, titles above, empty rows between."""

import csv
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice, product
from pathlib import Path
from typing import TextIO

from sonocue.errors import InputError

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50  # lines
_NUMBERS = {
    mark: re.compile(
        rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[ '{group}]\d{{3}})+(?=[{mark}])|\d+)(?:[{mark}]\d*)?"
        rf"|[{mark}]\d+)(?:e[+-]?\d+)?",
        re.ASCII,
    )
    for mark, group in (".,", ",.")
}
_PLAIN = str.maketrans("\N{MINUS SIGN}\N{NBSP}\N{NNBSP}‘’“”", "-  ''\"\"")  # noqa: RUF001
_PLAIN |= {code + 0xFEE0: code for code in range(0x21, 0x7F)}  # the full-width forms of ASCII


class Table:
    """Its rows, one at a time, each by column. `layout` is the set of columns that it has."""

    def __init__(self, file: TextIO, layouts: Sequence[tuple[str, ...]], ragged: bool) -> None:
        top = list(islice(file, _HEADER_WITHIN))
        self._above, separator, self._header, self.layout = _header(top, layouts)
        lines = chain(top[self._above :], file)
        self._rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        self._ragged, self._marks = ragged, ".,"

    @property
    def line(self) -> int:
        return self._above + self._rows.line_num

    def __iter__(self) -> Iterator[dict[str, str]]:
        for row in self._rows:
            cells = [cell.strip() for cell in row]
            repeated = all(
                key == _key(cell) for key, cell in zip(self._header, cells, strict=False)
            )
            if not any(cells) or (repeated and len(cells) >= len(self.layout)):
                continue
            if any(cells[len(self._header) :]) and not self._ragged:
                raise ValueError("there are more cells than columns: quote any that holds a comma")
            yield dict.fromkeys(self.layout, "") | dict(zip(self._header, cells, strict=False))

    def number(self, cell: str) -> float:
        """With a decimal point or comma. A table keeps to one, so 1,234 is never read two ways."""
        text = folded(cell)
        marks = [mark for mark in self._marks if _NUMBERS[mark].fullmatch(text)]
        if not marks:
            if any(pattern.fullmatch(text) for pattern in _NUMBERS.values()):
                raise ValueError(
                    f"{cell!r} has another decimal mark than the numbers before it: "
                    "use one mark, and no thousands separators"
                )
            raise ValueError(f"{cell!r} is not a number: give digits alone, with no unit")
        if len(marks) == 1:
            self._marks = marks[0]
        return float(re.sub(rf"[^\de+\-{marks[0]}]", "", text).replace(",", "."))


def folded(text: str) -> str:
    """The same in any case, and whichever keyboard, autocorrection or file system spelled it."""
    plain = text if text.isascii() else unicodedata.normalize("NFC", text).translate(_PLAIN)
    return plain.casefold()


@contextmanager
def open_table(
    path: Path, what: str, *layouts: tuple[str, ...], most_mib: int, ragged: bool = False
) -> Iterator[Table]:
    """A ValueError raised while it is open comes out with the file's name and the line."""
    table = None
    try:
        if path.stat().st_size > most_mib << 20:
            raise ValueError(f"it is over {most_mib} MiB: split it")
        with path.open(encoding="utf-8-sig") as file:
            table = Table(file, layouts, ragged)
            yield table
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8: save it as CSV UTF-8.") from error
    except (ValueError, csv.Error) as error:
        place = f"on line {table.line}, " if table else ""
        raise InputError(f"Cannot read the {what} {path}: {place}{error}.") from error


def _header(
    lines: list[str], layouts: Sequence[tuple[str, ...]]
) -> tuple[int, str, list[str], tuple[str, ...]]:
    if not any(map(str.strip, lines)):
        raise ValueError("it is empty: save it again")
    most, fault = 1, ""  # one column's name may be a word of the title
    for (number, line), separator in product(enumerate(lines, 1), _SEPARATORS):
        header = list(map(_key, next(csv.reader([line[:10_000]], delimiter=separator), [])))
        for layout in layouts:
            wrong = [column for column in layout if header.count(column) != 1]
            if not wrong:
                return number, separator, header, layout
            if (right := len(layout) - len(wrong)) > most:
                has = "repeats" if wrong[0] in header else "lacks"
                most, fault = right, f"line {number} {has} the column {wrong[0]}: "
    wanted = ", or of ".join(", ".join(layout) for layout in layouts)
    raise ValueError(f"{fault}it needs a header with each of {wanted}, once")


def _key(cell: str) -> str:
    """`First frame` is `first_frame`, and `X (mm)` is `x_mm`."""
    return "_".join(re.findall(r"[^\W_]+", cell.casefold()))
