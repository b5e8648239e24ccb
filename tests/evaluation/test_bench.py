import numpy as np
import pytest

from sonocue.evaluation.bench import OTHER_FORMATS, recall, regrabbed
from sonocue.planner.atlas import Atlas, new_index
from sonocue.screen.decode import size_of
from sonocue.screen.gate import Gate, Picture


@pytest.mark.parametrize(("size", "wire"), OTHER_FORMATS.values(), ids=OTHER_FORMATS)
def test_each_format_passes_the_gate_so_that_its_time_is_for_a_cue(taught, scan, size, wire):
    video, profile = taught()
    gate = Gate(profile)
    for frame in regrabbed(list(scan(video, [0.0, 0.1])), size, wire):
        assert (size_of(frame), isinstance(frame.data, bytes)) == (size, wire == "mjpeg")
        assert isinstance(gate.look(frame), Picture)


def test_recall_falls_when_the_search_is_too_narrow():
    states = np.random.default_rng(0).standard_normal((520, 64), np.float32)
    atlas = Atlas(new_index(states[20:]), None, None)

    def at(breadth):
        atlas.index.expansion_search = breadth
        return np.mean([recall(atlas, state) for state in states[:20]])

    assert at(10) < 0.9
    assert at(500) == 1
