"""What someone who could see the geometry would do: where each view is, and where to start."""

import numpy as np
from scipy.optimize import least_squares

from sonocue.arrays import Floats
from sonocue.geometry import COMMON_SCALE, length_mm, motion_between
from sonocue.phantom.carotid import LEVELS_MM
from sonocue.phantom.skin import ALONG, AROUND, TURN
from sonocue.phantom.subject import Subject

# For each view: the centreline, the levels of the middle of its stretch, the stretch's length,
# and how far towards the marker an expert puts it. Branches sit there to keep clear of the jaw.
_AIMS = {
    "sax_cca": (0, (-44.0, -26.0), 0.0, 0.0),
    "sax_bulb": (0, (-5.0, -4.0), 0.0, 0.0),
    "sax_bifurcation": (0, (6.0, 7.0), 0.0, 0.0),
    "lax_cca": (0, (-44.0, -26.0), 28.0, 0.0),
    "lax_ica": (1, (4.0, 7.0), 15.0, 7.0),
    "lax_eca": (2, (4.0, 7.0), 15.0, 7.0),
}


def on_view(subject: Subject, view: str, freedom: Floats) -> Floats:
    """Placements in the middle of a view.

    A view leaves the hand some freedom. Each row of `freedom` spends it: fan and rock in degrees,
    then a place along the artery from 0 to 1.
    """
    line, (low, high), length, towards_marker = _AIMS[view]
    levels = low + (high - low) * freedom[:, 2:] + np.linspace(-0.5, 0.5, 5) * length
    points = _at(subject.centrelines[line], levels)
    if length:
        course, start_deg, square_to = points[:, -1] - points[:, 0], 90.0, 1
    else:
        cca = _at(subject.centrelines[0], np.minimum(levels[:, :2], -18.0) + np.array([-1, 1]))
        course, start_deg, square_to = cca[:, 1] - cca[:, 0], 0.0, 0
    middle = points.mean(axis=1)
    aim_mm = towards_marker * subject.size_mm[0] / 38

    placements = np.column_stack([middle[:, :2], np.full(len(middle), start_deg), freedom[:, :2]])
    nudges = np.vstack([np.zeros(5), 0.1 * np.eye(3, 5)])[:, None]
    for step in range(8):  # Newton's method, on where the probe is and how it is turned
        tries = placements + nudges
        poses = subject.skin.pose(tries)
        seen = np.einsum("kni,knij->knj", middle - poses[..., :3, 3], poses[..., :3, :2])
        skew = np.einsum("ni,kni->kn", course, poses[..., :3, square_to])
        miss = np.dstack([seen - [aim_mm, 0.0], skew])
        # Where the jaw is in the way, give up the place along the artery and keep the rest.
        into_jaw = tries[..., ALONG] - subject.skin.highest_mm(tries)
        if step <= 4:
            blocked = (into_jaw[0] > 0) & (step == 4)
        miss[:, blocked, 1 - square_to] = into_jaw[:, blocked]
        slopes = (miss[1:] - miss[0]).transpose(1, 2, 0) / 0.1
        placements[:, :3] -= np.clip(np.linalg.solve(slopes, miss[0][..., None])[..., 0], -20, 20)
    return subject.skin.confined(placements)


def examples(subject: Subject, view: str) -> Floats:
    """Placements that show the view. There are none if this subject lacks it."""
    grid = np.meshgrid(np.linspace(-16, 16, 5), np.linspace(-6, 6, 3), np.linspace(-0.3, 1.3, 3))
    placements = on_view(subject, view, np.reshape(grid, (3, -1)).T)
    return placements[subject.shows(subject.skin.pose(placements), view)]


def way_to_view(subject: Subject, view: str, placement: Floats, known: Floats) -> Floats:
    """The hand's motion to the nearest placement with the view, refined from `known` ones."""
    skin, rng = subject.skin, np.random.default_rng(0)
    if subject.shows(skin.pose(placement), view)[0]:
        return np.zeros(6)
    best = known[length_mm(skin.travel(placement, known)).argmin()]
    for spread_mm in np.geomspace(5.0, 0.15, 10):
        tries = best + spread_mm * rng.standard_normal((96, 5)) * [1, 1, 3, 3, 3]
        tries += rng.random((96, 1)) ** 3 * (placement - tries)
        tries = skin.confined(tries)
        tries = np.vstack([best, tries[subject.shows(skin.pose(tries), view)]])
        best = tries[length_mm(skin.travel(placement, tries)).argmin()]
    return skin.travel(placement, best)


def from_ideal_mm(subject: Subject, view: str, pose: Floats) -> float:
    """How far a pose is from the nearest that `on_view` gives, leaving out pressure."""

    def misses(freedom: Floats) -> Floats:
        ideal = subject.skin.pose(on_view(subject, view, freedom[None]))[0]
        return np.delete(motion_between(pose, ideal) * COMMON_SCALE, 2)

    limits = [-30, -30, 0], [30, 30, 1]
    fit = least_squares(misses, [1, 1, 0.5], bounds=limits, x_scale=[3, 3, 0.1], ftol=1e-4)
    return float(np.linalg.norm(fit.fun))


def anywhere(subject: Subject, rng: np.random.Generator) -> Floats:
    """A start of the collar protocol: somewhere on the neck near the artery, clear of the jaw."""
    skin = subject.skin
    while True:
        placement = rng.uniform([-14, -55, -20, -15, -6], [14, 22, 110, 15, 6])
        if placement[ALONG] <= skin.highest_mm(placement):
            x, _, z = _at(subject.centrelines[0], placement[ALONG])
            # The skin's normals converge, so the point that looks at the artery lies further out.
            placement[AROUND] += x / (1 - z * (skin.curve_medial + skin.curve_lateral))
            return placement


def near_home(subject: Subject, view: str, rng: np.random.Generator) -> Floats:
    """Where an operator ends up who goes back to the home view unaided."""
    placement = on_view(subject, view, np.array([[0.0, 0.0, 0.5]]))[0]
    for part, most in ((slice(TURN), 10.0), (slice(TURN, None), 15.0)):
        direction = rng.standard_normal(len(placement[part]))
        placement[part] += rng.uniform(0, most) * direction / np.linalg.norm(direction)
    return subject.skin.confined(placement)


def _at(line: Floats, levels_mm: Floats) -> Floats:
    return np.stack([np.interp(levels_mm, LEVELS_MM, column) for column in line.T], axis=-1)
