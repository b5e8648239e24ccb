"""Sound files with a few things wrong, since random bytes never get past a first check."""

import copy
import io
import json
import math
from contextlib import contextmanager
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZIP_ZSTANDARD, ZipFile, ZipInfo

from sonocue.errors import InputError

_ODD = (None, True, 0, -1, 10**400, 1e308, 1e-308, math.nan, math.inf, "", "\n", "\ud800", [], {})


@contextmanager
def perhaps_refused():
    """A refusal is one short line, which a terminal and a page can both take."""
    try:
        yield
    except InputError as error:
        message = str(error)
        assert len(message.splitlines()) == 1, message
        assert len(message.encode()) < 1000, message


def some(dice, most):
    return range(dice.ConsumeIntInRange(0, most))


def chunk(dice, most):
    return dice.ConsumeBytes(dice.ConsumeIntInRange(0, most))


def text(dice):
    return dice.ConsumeUnicode(dice.ConsumeIntInRange(0, 20))


def patched(dice, data):
    """Often as it was. Otherwise with some bytes overwritten, and now and then added or lost."""
    data = bytearray(data)
    for _ in range(dice.PickValueInList([0, 0, 0, 0, 0, 1, 1, 3])):
        at, patch = dice.ConsumeIntInRange(0, len(data)), chunk(dice, 8)
        data[at : at + len(patch) + dice.PickValueInList([0, 0, 0, 0, -1, 1, len(data)])] = patch
    return bytes(data)


def edited(dice, fields):
    """A copy of a JSON document, with some values changed, dropped or renamed."""
    fields = json.loads(json.dumps(fields))
    for _ in some(dice, 4):
        if not (places := list(_places(fields))):
            break
        (parent, key), (other, its_key) = (dice.PickValueInList(places) for _ in range(2))
        match dice.ConsumeIntInRange(0, 7), parent[key]:
            case 0, _:
                del parent[key]
            case 1, _ if isinstance(parent, dict):
                parent[text(dice)] = parent.pop(key)
            case 2, _:
                parent[key] = copy.deepcopy(other[its_key])
            case 3, _:
                parent[key] = copy.copy(dice.PickValueInList(list(_ODD)))
            case _, int():
                parent[key] += dice.ConsumeInt(dice.ConsumeIntInRange(1, 2))
            case _, float():
                parent[key] *= dice.ConsumeFloatInRange(0, 8)
            case _, str():
                parent[key] = text(dice) * dice.PickValueInList([1, 1, 1, 1000])
            case _, list():
                parent[key] += copy.deepcopy(parent[key][:1])
    return fields


def zipped(dice, members):
    buffer, method = io.BytesIO(), dice.PickValueInList([ZIP_STORED, ZIP_DEFLATED, ZIP_ZSTANDARD])
    with ZipFile(buffer, "w") as archive:
        for name, data in members.items():
            archive.writestr(ZipInfo(name), data, method)
    return buffer.getvalue()


def _places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from _places(node[key])
