"""Where the `replay` protocol's trials come from: the phantom, or a folder of scans."""

from functools import cache
from pathlib import Path

import numpy as np
from scipy.interpolate import PchipInterpolator

from sonocue.errors import InputError
from sonocue.evaluation.draw import Case, draw_case
from sonocue.evaluation.replay import Recording, Trial
from sonocue.phantom.protocol import PROTOCOL
from sonocue.phantom.tours import TOUR_FRAME_S, tour
from sonocue.scans.format import read_protocol, read_scan, scan_folders

_DENSITY = 14  # fills a training tour in to 30 frames a second


def on_phantom(number: int, seed: int, cohort: str, population: str) -> Trial:
    rng, lacking = np.random.default_rng([seed, number]), 0
    while True:  # a subject can have a view that its tour happens to miss
        case = draw_case(number, int(rng.integers(1 << 62)), cohort, population)
        recording = _toured(case, f"Subject {number + 1}")
        lacking += case.lacking + (case.target not in recording.labels)
        if case.target in recording.labels:
            return Trial.draw(recording, case.target, lacking, rng)


def in_scans(root: Path, target: str, number: int, seed: int) -> Trial:
    rng, names = np.random.default_rng([seed, number]), dict(enumerate(read_protocol(root).labels))
    folders = scan_folders(root)
    for lacking, choice in enumerate(rng.permutation(len(folders))):
        scan = read_scan(folders[choice])
        info, labels = scan.info, [names.get(label) for label in scan.labels.tolist()]
        if 0 < labels.count(target) < len(labels):
            recording = Recording(
                info.subject, info.side, info.size_mm, scan.poses, labels, scan.images.__getitem__
            )
            return Trial.draw(recording, target, lacking, rng)
    raise InputError(f"No scan in {root} reaches {target}: label a scan that shows it.")


def _toured(case: Case, name: str) -> Recording:
    subject = case.subject
    stops = tour(subject, np.random.default_rng(case.seed))
    at = np.arange(0, len(stops) - 1, 1 / _DENSITY)
    poses = subject.skin.pose(PchipInterpolator(np.arange(len(stops)), stops)(at))
    return Recording(
        name,
        subject.side,
        subject.size_mm,
        poses,
        [PROTOCOL.labels[label] for label in subject.labels(poses)],
        cache(lambda n: subject.render(poses[n], n * TOUR_FRAME_S / _DENSITY)),
    )
