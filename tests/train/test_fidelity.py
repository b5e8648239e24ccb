import numpy as np
import pytest

from sonocue.errors import InputError
from sonocue_train.fidelity import Fidelity

ROWS = np.arange(0, 20_000, 100)


@pytest.fixture
def judged(bundle):
    """Stored states stand for float answers, and `changed` ones for the int8 answers."""
    atlas = bundle.atlases[0]
    states, views = atlas.states(ROWS), atlas.graph.views[ROWS]
    known = states, views.argmax(axis=1), np.zeros(len(ROWS), int), [atlas]

    def judge(noise=0.0, wrong=0):
        changed = states + noise * np.random.default_rng(0).standard_normal(states.shape)
        labels = np.vstack([np.roll(views[:wrong], 1, axis=1), views[wrong:]])
        int8 = Fidelity.of((changed.astype(np.float32), labels), *known)
        int8.require_near(Fidelity.of((states, views), *known), "LiteRT")
        return int8

    return judge


def test_rounding_is_allowed(judged):
    assert judged(noise=0.003, wrong=1).view_accuracy == 0.995


def test_losing_over_a_point_of_view_accuracy_is_refused(judged):
    with pytest.raises(InputError, match=r"on LiteRT the encoder loses 1\.5 points"):
        judged(wrong=3)


def test_other_neighbours_are_refused(judged):
    with pytest.raises(InputError, match="of the same neighbours"):
        judged(noise=0.15)
