import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sonocue.exam import candidates
from sonocue.exam.candidates import Candidates
from sonocue.exam.ranking import coarse_to_fine


@pytest.fixture
def best(monkeypatch):
    """Each frame is filled with its number. Gives the clip's numbers, and the chosen one."""

    def choose(chances, merits, gap_before=None):
        monkeypatch.setattr(candidates, "merit", lambda _, image, *__: merits.get(image[0, 0], 0))
        kept = Candidates()
        for number, chance in enumerate(chances):
            if number == gap_before:
                kept.interrupt()
            kept.see(np.full((16, 16), number, np.uint8), (38, 40), chance)
        clip = kept.best(None, "left", "sax_cca")
        return clip and ([image[0, 0] for image in clip.images], clip.image[0, 0])

    return choose


def peaks(heights):
    return [height - 0.03 * abs(n - 10) for height in heights for n in range(20)]


def test_the_ranking_chooses_among_three_peaks_and_five_frames_either_side(best):
    chances = peaks([0.9, 0.7, 0.95, 0.85])
    assert best(chances, {30: 9, 76: 8, 65: 7, 50: 6}) == (list(range(65, 76)), 65)


def test_a_frame_that_hardly_shows_the_view_is_not_chosen_for_its_merit(best):
    assert best([0.1, 0.9, 0.8], {0: 9, 2: 1})[1] == 2


def test_no_clip_runs_across_a_gap(best):
    assert best(peaks([0.9]), {10: 1}, gap_before=12) == (list(range(5, 12)), 10)


def test_a_return_keeps_the_frame_most_like_its_goal():
    kept = Candidates()
    for number, chance in enumerate(peaks([0.7, 0.9, 0.8])):
        kept.see(np.full((16, 16), number, np.uint8), (38, 40), chance)
    assert kept.likeliest().image[0, 0] == 30


def test_no_frames_give_no_clip(best):
    assert best([], {}) is None


@settings(derandomize=True)
@given(st.integers(1, 3000), st.floats(0, 1))
def test_the_search_finds_a_single_peak_and_scores_few_frames(count, place):
    peak = round(place * (count - 1))
    scores = coarse_to_fine(count, lambda numbers: {n: (-abs(n - peak),) for n in numbers})
    assert max(scores, key=scores.get) == peak
    assert scores.keys() <= set(range(count))
    assert len(scores) <= count / 8 + 43
