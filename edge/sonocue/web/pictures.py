"""Addresses for an exam's pictures. A new picture has a new one, so the page need not poll."""

import secrets
from weakref import WeakKeyDictionary

from sonocue.exam.clip import Clip
from sonocue.exam.record import Record

_NAMES: WeakKeyDictionary[Clip, str] = WeakKeyDictionary()


def address(exam: Record, clip: Clip | None) -> str | None:
    if clip is None:
        return None
    if clip not in _NAMES:
        _NAMES[clip] = secrets.token_hex(8)
    return f"/exam/{exam.id}/pictures/{_NAMES[clip]}.png"


def named(exam: Record, name: str) -> Clip | None:
    clips = (one.clip for one in (*exam.results, exam.returning) if one and one.clip)
    return next((clip for clip in clips if _NAMES.get(clip) == name), None)
