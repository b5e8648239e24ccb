"""The list of boxes, as a spreadsheet saves it."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from sonocue.device.label import HTTPS_PORT
from sonocue.errors import InputError
from sonocue.table import open_table

COLUMNS = ("name", "address", "fingerprint")


@dataclass(frozen=True)
class Listed:
    name: str
    host: str
    port: int
    fingerprint: str


def read_inventory(path: Path) -> list[Listed]:
    boxes: list[Listed] = []
    seen: dict[object, int] = {}
    with open_table(path, "inventory", COLUMNS, most_mib=4, ragged=True) as table:
        for row in table:
            box = _box(*(row[column] for column in COLUMNS))
            same = {"name": box.name.casefold(), "fingerprint": box.fingerprint}
            for key in (same | {"address": (box.host, box.port)}).items():
                if key in seen:
                    raise ValueError(f"its {key[0]} is that of line {seen[key]}: list a box once")
                seen[key] = table.line
            boxes.append(box)
    if not boxes:
        raise InputError(f"The inventory {path} lists no box: add a row for each.")
    return boxes


def _box(name: str, address: str, fingerprint: str) -> Listed:
    if not name.isprintable():
        name = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", name).split())
    if not name:
        raise ValueError("the box has no name: give it one")
    if not address:
        raise ValueError(f"{name!r} has no address: copy it from the label, or remove the row")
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
