"""The soak's own eyes. The soak itself is too long for the suite."""

import os

import pytest

from sonocue_collar.firmware.protocol import SHOWS
from sonocue_collar.firmware.ring import draw

from .soak.collar import read_ring
from .soak.usage import grown, usage


def test_all_that_needs_a_fresh_frame_is_told_from_the_rest_by_the_leds_alone():
    expected = {"guiding": "direction", "hold": "green", "arrived": "green"}
    for state, cue in SHOWS:
        seen = {read_ring(draw(state, cue, now_ms)) for now_ms in range(0, 2000, 50)}
        assert seen == {expected.get(state)}, (state, cue)


@pytest.mark.parametrize(
    ("more", "growth"),
    [([0, 9, 9, 9, 9, 9], []), ([0, 0, 0, 0, 0, 9], []), ([0, 1, 2, 3, 4, 5], ["descriptors"])],
    ids=["warming up", "busy", "leaking"],
)
def test_only_a_rising_floor_is_growth(more, growth):
    now = usage(os.getpid())
    assert grown([[now | {"descriptors": now["descriptors"] + n}] for n in more]) == growth
