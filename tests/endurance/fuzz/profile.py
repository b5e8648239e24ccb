"""A profile is refused, or else the gate can run on it."""

import json
from contextlib import suppress

import numpy as np

from sonocue.capture.frame import Frame
from sonocue.encoder.preprocess import Canvas
from sonocue.screen.box import Box
from sonocue.screen.gate import Gate, Picture
from sonocue.screen.marks import Mark
from sonocue.screen.profile import parse_profile

from .inputs import chunk, edited, patched, perhaps_refused
from .scanner import JPEGS, PROFILE

_FIELDS = PROFILE.model_dump(mode="json")


def attempt(dice, _):
    fields = edited(dice, _FIELDS)
    if dice.ConsumeBool():
        _redraw_marks(dice, fields)
    with perhaps_refused():
        profile = parse_profile(patched(dice, json.dumps(fields).encode()), "It")
        assert parse_profile(profile.model_dump_json().encode(), "It") == profile
        profile.problems()
        gate, jpeg = Gate(profile), dice.PickValueInList(JPEGS)
        for t in (0.0, 0.1):  # an inspection, and a glance
            if isinstance(seen := gate.look(Frame(jpeg, t)), Picture):
                Canvas().fit(seen.image, seen.size_mm)


def _redraw_marks(dice, node):
    """A mark whose box has changed gets pixels to fill it, or it would go no further."""
    if isinstance(node, dict) and node.keys() == {"box", "grey"}:
        with suppress(TypeError, ValueError):
            box = Box(**node["box"])
            if 0 < box.area < 1e6 and (dice.ConsumeBool() or not _is_mark(node)):
                pattern = np.frombuffer(chunk(dice, 9) + b"\xff", np.uint8)
                node["grey"] = Mark.of(box, np.resize(pattern, box.area)).grey
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            _redraw_marks(dice, child)


def _is_mark(fields):
    with suppress(ValueError):
        return Mark.model_validate(fields)
