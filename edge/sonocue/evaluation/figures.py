"""From episodes to figures, with their 95% intervals."""

from dataclasses import dataclass
from statistics import median
from typing import Any

from scipy.stats import binomtest

from sonocue.arrays import Image

Figures = dict[str, Any]
_STILLS = 8


@dataclass(frozen=True)
class Conduct:
    """How the cues behaved in an episode that has a clock and an operator."""

    false_arrival: bool
    time_s: float
    lost_s: float
    changes: int  # from one cue to a different one
    reversals: int
    directions: int  # cues first shown outside the view
    wrong_directions: int


@dataclass(frozen=True)
class Backtracking:
    """How many consecutive motions turned back, and of how many, in a replayed success."""

    translation: tuple[int, int]
    rotation: tuple[int, int]


@dataclass(frozen=True)
class FollowUp:
    """Two visits to one view."""

    unreached: int  # subjects passed over, whose first visit never arrived
    arrival_mm: float  # on the first, from the ideal plane to the frame that said `arrived`
    chosen_mm: float  # and to the frame that was saved
    miss: tuple[float, float] | None  # on the second, in millimetres and degrees, if it arrived


@dataclass(frozen=True)
class Run:
    """One task, from placement until it stopped by itself or ran out of time."""

    stopped: bool
    rightly: bool  # it stopped, and on the view
    to_target_s: float  # when the view first showed
    time_s: float
    peak_force_n: float
    jerk_m_s3: float  # the root mean square


@dataclass(frozen=True)
class Outcome:
    side: str
    target: str
    lacking: int
    success: bool
    conduct: Conduct | None = None
    backtracking: Backtracking | None = None
    follow_up: FollowUp | None = None
    run: Run | None = None


@dataclass(frozen=True)
class Still:
    image: Image
    caption: str
    label: str  # what it truly shows


def spaced[Item](items: list[Item]) -> list[Item]:
    """Enough for a filmstrip, from the first to the last."""
    places = sorted({n * (len(items) - 1) // (_STILLS - 1) for n in range(_STILLS)})
    return [items[place] for place in places]


def summarise(outcomes: list[Outcome]) -> Figures:
    """Overall and for each view, each with its sides."""
    per_view = {}
    for view in dict.fromkeys(outcome.target for outcome in outcomes):
        of_view = [outcome for outcome in outcomes if outcome.target == view]
        per_view[view] = _with_sides(of_view)
    return {**_with_sides(outcomes), "per_view": per_view}


def _with_sides(outcomes: list[Outcome]) -> Figures:
    per_side = {
        side: _figures([outcome for outcome in outcomes if outcome.side == side])
        for side in dict.fromkeys(outcome.side for outcome in outcomes)
    }
    return {**_figures(outcomes), "per_side": per_side}


def _figures(outcomes: list[Outcome]) -> Figures:
    """A figure that the protocol does not define, or that has nothing to count, is None."""
    conduct = [outcome.conduct for outcome in outcomes if outcome.conduct]
    times_s = [o.conduct.time_s for o in outcomes if o.conduct and o.success]
    total_s = sum(c.time_s for c in conduct)
    visits = [outcome.follow_up for outcome in outcomes if outcome.follow_up]
    runs = [outcome.run for outcome in outcomes if outcome.run]
    good = [outcome.run for outcome in outcomes if outcome.run and outcome.success]
    false = [c.false_arrival for c in conduct] + [r.stopped and not r.rightly for r in runs]
    medians = {
        "median_time_s": times_s + [r.time_s for r in good if r.rightly],
        "median_time_to_target_s": [r.to_target_s for r in good],
        "median_peak_force_n": [r.peak_force_n for r in good],
        "median_jerk_m_s3": [r.jerk_m_s3 for r in good],
        "median_error_mm": [v.miss[0] for v in visits if v.miss],
        "median_error_deg": [v.miss[1] for v in visits if v.miss],
        "median_arrival_from_ideal_mm": [v.arrival_mm for v in visits],
        "median_chosen_from_ideal_mm": [v.chosen_mm for v in visits],
    }
    shares = {
        "success": (sum(outcome.success for outcome in outcomes), len(outcomes)),
        "false_arrival": (sum(false), len(false)),
        "stopped_by_itself": (sum(r.rightly for r in good), len(good)),
        "succeeded_and_stopped": (sum(r.rightly for r in good), len(runs)),
        "reversals": (sum(c.reversals for c in conduct), sum(c.changes for c in conduct)),
        "wrong_direction": (
            sum(c.wrong_directions for c in conduct),
            sum(c.directions for c in conduct),
        ),
        "chosen_closer": (sum(v.chosen_mm < v.arrival_mm for v in visits), len(visits)),
    }
    for part in ("translation", "rotation"):
        pairs = [getattr(o.backtracking, part) for o in outcomes if o.backtracking]
        shares[f"{part}_backtracking"] = sum(n for n, _ in pairs), sum(of for _, of in pairs)
    return {
        "episodes": len(outcomes),
        "subjects_lacking_view": sum(outcome.lacking for outcome in outcomes),
        "first_visits_unreached": sum(visit.unreached for visit in visits) if visits else None,
        **{name: count / total if total else None for name, (count, total) in shares.items()},
        **{name: median(values) if values else None for name, values in medians.items()},
        "most_force_n": max((r.peak_force_n for r in runs), default=None),
        "abstaining": sum(c.lost_s for c in conduct) / total_s if total_s else None,
        "counts": {
            name: {"count": count, "of": total, "ci95": _wilson(count, total)}
            for name, (count, total) in shares.items()
            if total
        },
    }


def _wilson(count: int, total: int) -> tuple[float, float]:
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return round(float(low), 4), round(float(high), 4)
