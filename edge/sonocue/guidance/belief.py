"""How far there is still to go, as a cloud of possibilities that each frame's votes thin out.

One frame is often ambiguous: the two sides of an artery's plane look alike. So every possibility
is carried along by the motion that the cues have asked for, and those that later frames do not
bear out die away. This is a particle filter, seeded so that equal input gives equal cues.
"""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from sonocue.arrays import Floats, Ints, kernel
from sonocue.geometry import COMMON_SCALE, DEGREES_PER_MM, KNEE_MM
from sonocue.guidance.cues import Axis, Cue

DELAY_S = 0.53  # from showing a cue to seeing its effect: a person's reaction and a grabber's lag
_COMPONENTS = np.array([axis.component for axis in Axis])
_SCALE = COMMON_SCALE[_COMPONENTS]
_TURN_RADIANS = math.radians(DEGREES_PER_MM)

_PARTICLES = 192
_BANDWIDTHS = np.array([0.4, 0.4, 0.5, 0.5, 0.5])  # of a vote, on the scale of `geometry.compress`
_SCATTER = 0.1  # of a possibility about the vote that it is drawn from, on that scale
_VIEW_RADIUS = 2.0  # in tolerances
_OUTLIER = 0.002  # the likelihood of a possibility that no vote supports
_PACE = (1.0, 0.3)  # the mean and deviation of the motion seen, as a share of the motion cued
_EXACT = np.ones(_PARTICLES)
_DRIFT_MM = 0.6  # in a second at rest
_STRAY = 0.07  # more drift, for each millimetre a second of motion
# A probe at rest shows the same ambiguity again and again, so its frames count for less.
_LOOKS_PER_S = (0.7, 1.4)
_RENEWAL_PER_S = 0.25


@dataclass(frozen=True)
class Sighting:
    """What one new, recognised image says about the target."""

    votes: Floats  # motions that might lead to it
    weights: Floats
    on_target: float  # the probability that it is in the image
    moved: Floats | None = None  # since the sighting before, if that was measured


class Belief:
    """Motions here have one number for each `Axis`, with turns counted as millimetres."""

    def __init__(self, seen: Sighting, tolerance: Floats, t: float) -> None:
        self.tolerance = _on_axes(tolerance)
        self._rng = np.random.default_rng(0)
        self._particles = self._draw(_on_axes(seen.votes), seen.weights, _PARTICLES)
        self._paces = self._rng.normal(*_PACE, _PARTICLES)
        self._t = t
        # When each cue takes effect, and its velocity.
        self._cues: deque[tuple[float, Floats]] = deque([(-math.inf, np.zeros(5))])

    def cued(self, cue: Cue | None, t: float) -> None:
        velocity = _on_axes(cue.velocity) if cue else np.zeros(5)
        self._cues.append((t + DELAY_S, velocity))

    def observe(self, seen: Sighting, t: float) -> None:
        rng, elapsed_s, votes = self._rng, max(t - self._t, 1e-3), _on_axes(seen.votes)
        measured = seen.moved is not None
        moved = self._motion(self._t, t) if seen.moved is None else _on_axes(seen.moved)
        self._t = t
        while len(self._cues) > 1 and self._cues[1][0] <= t:
            self._cues.popleft()
            self._paces = rng.normal(*_PACE, _PARTICLES)

        speed = sum(map(abs, moved.tolist())) / elapsed_s
        drift = (_DRIFT_MM + _STRAY * speed * (not measured)) * math.sqrt(elapsed_s)
        particles = _after(self._particles, _EXACT if measured else self._paces, moved)
        particles += rng.normal(0, drift, particles.shape)
        fresh = min(math.ceil(_PARTICLES * _RENEWAL_PER_S * elapsed_s), _PARTICLES)
        particles[rng.integers(_PARTICLES, size=fresh)] = self._draw(votes, seen.weights, fresh)

        looks = min(_LOOKS_PER_S[bool(speed)] * elapsed_s, 1.0)
        likelihoods = _likelihoods(particles, votes, seen.weights, self.tolerance, seen.on_target)
        kept = _resample(likelihoods**looks, _PARTICLES, rng.random())
        self._particles, self._paces = particles.take(kept, 0), self._paces[kept]

    def ahead(self) -> Floats:
        """What would remain, in each possibility, if the operator were told to stop now."""
        return _after(self._particles, self._paces, self._motion(self._t, self._t + DELAY_S))

    def _draw(self, votes: Floats, weights: Floats, count: int) -> Floats:
        return _scattered(votes, weights, self._rng.random(), self._rng.standard_normal((count, 5)))

    def _motion(self, start: float, end: float) -> Floats:
        motion = np.zeros(5)
        for since, velocity in reversed(self._cues):
            motion += velocity * max(end - max(since, start), 0.0)
            end = min(end, since)
        return motion


def _on_axes(motion: Floats) -> Floats:
    return np.asarray(motion.take(_COMPONENTS, -1) * _SCALE)


@kernel
def _scattered(votes: Floats, weights: Floats, offset: float, noise: Floats) -> Floats:
    """A vote for each row of noise, moved by more the further away it is."""
    drawn = np.empty_like(noise)
    for n, k in enumerate(_resample(weights, len(noise), offset)):
        for axis in range(5):
            compressed = math.asinh(votes[k, axis] / KNEE_MM)
            drawn[n, axis] = KNEE_MM * math.sinh(compressed + _SCATTER * noise[n, axis])
    return drawn


@kernel
def _after(particles: Floats, paces: Floats, moved: Floats) -> Floats:
    """Turning the probe also turns the axes along which the rest is measured."""
    after: Floats = particles - paces.reshape(-1, 1) * moved
    for n in range(len(after)):
        turn, x, y = paces[n] * moved[4] * _TURN_RADIANS, after[n, 0], after[n, 1]
        after[n, 0] = math.cos(turn) * x + math.sin(turn) * y
        after[n, 1] = math.cos(turn) * y - math.sin(turn) * x
    return after


@kernel
def _likelihoods(
    particles: Floats, votes: Floats, weights: Floats, tolerance: Floats, on_target: float
) -> Floats:
    here = np.arcsinh(particles / KNEE_MM) / _BANDWIDTHS
    there = np.arcsinh(votes / KNEE_MM) / _BANDWIDTHS
    likelihoods = np.full(len(particles), _OUTLIER)
    for n in range(len(here)):
        for k in range(len(there)):
            distance = 0.0
            for axis in range(5):
                distance += (here[n, axis] - there[k, axis]) ** 2
            # Close to a Gaussian, with longer tails and no exponential to work out.
            closeness = 1 / (1 + distance / 8)
            likelihoods[n] += weights[k] * (closeness * closeness) ** 2
        # The encoder's own verdict rules out the view itself more sharply than the votes do.
        offset = 0.0
        for axis in range(5):
            offset += (particles[n, axis] / (_VIEW_RADIUS * tolerance[axis])) ** 2
        inside = 1 / (1 + offset**3)
        likelihoods[n] *= 1 - 0.9 * (1 - on_target) ** 2 * inside
    return likelihoods


@kernel
def _resample(weights: Floats, count: int, offset: float) -> Ints:
    """Evenly spaced draws, which lose less variety than independent ones."""
    total = 0.0  # with NumPy's cumulative sum, loading this kernel would load SciPy
    for weight in weights:
        total += weight
    drawn, at, edge = np.empty(count, np.int64), 0, float(weights[0])
    for n in range(count):
        while edge < (n + offset) * (total / count) and at < len(weights) - 1:
            at += 1
            edge += weights[at]
        drawn[n] = at
    return drawn
