"""The list of boxes, as a spreadsheet saves it."""

import csv
import io
import re
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from urllib.parse import urlsplit

from sonocue.device.label import HTTPS_PORT
from sonocue.errors import InputError

COLUMNS = ("name", "address", "fingerprint")
MAX_BYTES = 4 << 20
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50  # lines


@dataclass(frozen=True)
class Listed:
    name: str
    host: str
    port: int
    fingerprint: str


def read_inventory(path: Path) -> list[Listed]:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    try:
        if len(data) > MAX_BYTES:
            raise ValueError(f"it is over {MAX_BYTES >> 20} MiB: split it")
        return _boxes(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8: save it as CSV UTF-8.") from error
    except ValueError as error:
        raise InputError(f"Cannot read the inventory {path}: {error}.") from error


def _boxes(text: str) -> list[Listed]:
    lines = io.StringIO(text, newline=None).readlines()
    start, separator, header = _header(lines)
    rows = csv.reader(lines[start + 1 :], delimiter=separator, skipinitialspace=True, strict=True)
    boxes: list[Listed] = []
    seen: dict[object, int] = {}
    try:
        for row in rows:
            cells = dict(zip(header, map(str.strip, row), strict=False))
            if not any(cell.strip() for cell in row) or list(map(_key, row)) == header:
                continue
            box = _box(*(cells.get(column, "") for column in COLUMNS))
            same = {"name": box.name.casefold(), "fingerprint": box.fingerprint}
            for key in (same | {"address": (box.host, box.port)}).items():
                if key in seen:
                    raise ValueError(f"its {key[0]} is that of line {seen[key]}: list a box once")
                seen[key] = start + 1 + rows.line_num
            boxes.append(box)
    except (ValueError, csv.Error) as error:
        raise ValueError(f"on line {start + 1 + rows.line_num}, {error}") from error
    if not boxes:
        raise ValueError("it lists no box: add a row for each")
    return boxes


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    for (number, line), separator in product(enumerate(lines[:_HEADER_WITHIN]), _SEPARATORS):
        header = list(map(_key, next(csv.reader([line[:10_000]], delimiter=separator), [])))
        if all(header.count(column) == 1 for column in COLUMNS):
            return number, separator, header
    raise ValueError(f"it needs a header with each of {', '.join(COLUMNS)}, once")


def _key(cell: str) -> str:
    return cell.strip().strip('"').casefold()


def _box(name: str, address: str, fingerprint: str) -> Listed:
    if not name.isprintable():
        name = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", name).split())
    if not name:
        raise ValueError("the box has no name: give it one")
    try:
        url = urlsplit(address if "//" in address else f"https://{address}")
        host, port = url.hostname or "", url.port or HTTPS_PORT
        if url.scheme != "https" or not re.fullmatch(r"([\w:-]{1,63}\.?){1,8}+", host, re.ASCII):
            raise ValueError
    except ValueError:
        raise ValueError(f"{address!r} is not an HTTPS address: copy it from the label") from None
    digits = re.sub(r"[\s:]", "", fingerprint).lower()
    if not re.fullmatch(r"[0-9a-f]{64}", digits):
        raise ValueError(f"{fingerprint!r} is not a fingerprint: copy all 64 digits from the label")
    return Listed(name, host, port, digits)
