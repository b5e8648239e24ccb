"""Write a training subject's scans."""

from pathlib import Path
from typing import Literal

import numpy as np

from sonocue.phantom.demonstration import demonstrate
from sonocue.phantom.protocol import SIDES
from sonocue.phantom.subject import Subject
from sonocue.phantom.tours import Tour, record
from sonocue.scans.format import write_scan

Kind = Tour | Literal["tracked"]


def write_subject(root: Path, first: int, kind: Kind, number: int) -> None:
    """Scan both sides of one training subject, unless that is done already."""
    seed = first + number
    name = f"phantom-{seed:05d}"
    for index, side in enumerate(SIDES):
        if (folder := root / f"{name}-{side}").exists():
            continue
        subject = Subject(seed, side, "default" if seed % 3 else "settings", "training")
        rng = np.random.default_rng([seed, index])
        if kind == "tracked":
            write_scan(folder, *demonstrate(subject, name, rng))
        else:
            write_scan(folder, record(subject, name, kind, rng))
