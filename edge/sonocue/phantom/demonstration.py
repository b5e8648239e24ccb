"""Demonstrations for tracked mode: tries at each view and a sweep, with force and a camera."""

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.signal import lfilter

from sonocue.arrays import Floats
from sonocue.geometry import length_mm, to_matrix
from sonocue.phantom.camera import Camera
from sonocue.phantom.contact import force_n
from sonocue.phantom.expert import anywhere, on_view
from sonocue.phantom.protocol import PROTOCOL
from sonocue.phantom.skin import ALONG, FAN
from sonocue.phantom.subject import Subject
from sonocue.phantom.tours import REACHES, tilt, tour
from sonocue.scans.extras import Extras
from sonocue.scans.format import Scan, ScanInfo

BED_SD = np.array([30.0, 30.0, 15.0, 5.0, 5.0, 5.0])  # how patients lie, from one to the next
TRACKER_SD = np.full(6, 0.1)
_FRAME_S = 0.23
_LIFTED_S = 3.0
_TRIES = 2
_STEP_MM = 2.5
_CLOSING = (0.7, 0.35, 0.2, 0.1, 0.07)  # the hand hunts ever nearer, as shares of a view's reach
_LANDMARK_SD = np.array([6.0, 9.0, 10.0, 3.0, 3.0])
_JAW_GIVE_MM = 1.0


def demonstrate(subject: Subject, name: str, rng: np.random.Generator) -> tuple[Scan, Extras]:
    """The probe is lifted between takes."""
    skin = subject.skin
    takes = [_try(subject, view, rng) for view in PROTOCOL.views for _ in range(_TRIES)]
    takes += [_sweep(subject, rng), tour(subject, rng)]
    wanted = np.vstack(takes)
    placements, count = skin.confined(wanted), len(wanted)
    lifts = np.repeat(np.arange(len(takes)), [len(take) for take in takes])
    times_s = _FRAME_S * np.arange(count) + _LIFTED_S * lifts

    pressure_mm = 0.5 * np.sinh(lfilter([0.6], [1, -0.8], rng.standard_normal(count)).clip(-2, 2.3))
    poses = skin.pose(placements) @ to_matrix(np.outer(pressure_mm, [0, 0, 1, 0, 0, 0]))
    into_jaw_mm = np.minimum(wanted[:, ALONG] - skin.highest_mm(wanted), 2 * _JAW_GIVE_MM)
    camera, bed = Camera(skin, rng), to_matrix(rng.normal(0, BED_SD))
    scan = Scan(
        ScanInfo(subject=name, side=subject.side, size_mm=subject.size_mm, simulated=True),
        np.stack([subject.render(pose, t) for pose, t in zip(poses, times_s, strict=True)]),
        bed @ poses @ to_matrix(rng.normal(0, TRACKER_SD, (count, 6))),
        times_s,
        subject.labels(poses).astype(np.int8),
    )
    forces_n = force_n(skin, poses, into_jaw_mm * rng.random(count), rng)
    return scan, Extras(forces_n, [camera.photograph(pose) for pose in poses])


def _try(subject: Subject, view: str, rng: np.random.Generator) -> Floats:
    """From where the probe was put down, by the neck's landmarks or anywhere, to the view."""
    lean, spread = tilt(subject, view)
    freedom = [*(lean + 0.6 * spread * rng.standard_normal(2)), rng.random()]
    middle = on_view(subject, view, np.array([freedom]))[0]
    by_landmarks = rng.normal([*middle[:FAN], 0, 0], _LANDMARK_SD)
    start = subject.skin.confined(by_landmarks) if rng.random() < 0.5 else anywhere(subject, rng)
    misses = np.outer(_CLOSING, [*REACHES[view], 6.0, 4.0]) * rng.standard_t(5, (len(_CLOSING), 5))
    stops = np.vstack([start, middle + misses.clip(-35, 35)])
    ways_mm = length_mm(subject.skin.travel(stops[:-1], stops[1:]))
    frames = np.cumsum([0, *np.maximum(ways_mm / _STEP_MM, 2.5)])
    return np.asarray(PchipInterpolator(frames, stops)(np.arange(frames[-1])))


def _sweep(subject: Subject, rng: np.random.Generator) -> Floats:
    """In short axis, from low on the common carotid up to the bulb."""
    places = np.linspace(-0.6, 2.2, 24)
    freedom = np.column_stack([np.tile(rng.normal(0, [3, 2]), (len(places), 1)), places])
    return on_view(subject, PROTOCOL.home, freedom)
