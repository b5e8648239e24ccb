"""What a folder of scans holds, and what it lacks for training."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sonocue.errors import InputError, noting
from sonocue.exam.protocol import Protocol
from sonocue.scans.format import (
    PROTOCOL_FILE,
    UNLABELLED,
    read_protocol,
    read_scan,
    scan_folders,
)
from sonocue.scans.labels import lookalikes

FEWEST_LABELS = 7  # as training needs, of one view in one scan


@dataclass(frozen=True)
class Entry:
    name: str
    subject: str
    side: str
    simulated: bool
    size_mm: tuple[float, float]
    frames: int
    seconds: float
    labels: dict[str, int]


@dataclass(frozen=True)
class Summary:
    protocol: Protocol | None
    scans: list[Entry]
    missing: list[str]  # training would stop for each of these
    warnings: list[str]

    def teaching(self, view: str, side: str | None = None) -> list[Entry]:
        """The scans with enough labels to give the way to a view."""
        return [
            scan
            for scan in self.scans
            if scan.labels.get(view, 0) >= FEWEST_LABELS and side in (None, scan.side)
        ]


def summarise(root: Path) -> Summary:
    if (root / "images.npy").exists():
        raise InputError(f"{root} is one scan: name the folder that holds it.")
    if root.is_dir() and not any(root.glob("[!.]*/")):
        raise InputError(f"{root} holds no scans: name the --out of `sonocue scans import`.")
    folders, missing, protocol = scan_folders(root), list[str](), None
    if not (root / PROTOCOL_FILE).exists():
        missing.append("No views are named: import again with --labels.")
    else:
        with noting(missing):
            protocol = read_protocol(root)
    summary = Summary(protocol, [], missing, [])
    names = protocol.labels if protocol else ()
    for folder in folders:
        with noting(missing):
            scan = read_scan(folder)
            if protocol and not UNLABELLED <= scan.labels.min() <= scan.labels.max() < len(names):
                missing.append(f"Relabel {folder}: labels run from -1 to {len(names) - 1}.")
            counts = {name: int((scan.labels == n).sum()) for n, name in enumerate(names)}
            info, seconds = scan.info, round(float(np.ptp(scan.times_s)), 2)
            facts = info.subject, info.side, info.simulated, info.size_mm, len(scan.poses), seconds
            summary.scans.append(Entry(folder.name, *facts, {n: c for n, c in counts.items() if c}))
    _check(summary)
    return summary


def _check(summary: Summary) -> None:
    scans, protocol = summary.scans, summary.protocol
    present = sorted({scan.side for scan in scans})
    sides = protocol.sides if protocol else present
    for side in present:
        if side not in sides:
            summary.missing.append(f"Scans have the side {side}: add it to {PROTOCOL_FILE}.")
    for side in sides:
        if (count := len({scan.subject for scan in scans if scan.side == side})) < 2:
            summary.missing.append(f"The side {side} has {count} of the 2 subjects it needs.")
    for view in protocol.views if protocol else ():
        if not summary.teaching(view):
            summary.missing.append(f"No scan has {FEWEST_LABELS} frames labelled {view}.")
        elif thin := [s for s in sides if len({e.subject for e in summary.teaching(view, s)}) < 2]:
            where = f" on the {' and '.join(thin)} side" if len(sides) > 1 else ""
            summary.warnings.append(
                f"Under 2 subjects have {FEWEST_LABELS} frames labelled {view}{where}, "
                "so it cannot be both learnt and checked."
            )
    summary.warnings.extend(lookalikes(protocol.views if protocol else ()))
    if simulated := sum(scan.simulated for scan in scans):
        summary.warnings.append(
            "Every scan is simulated, and a bundle trained on them will say so."
            if simulated == len(scans)
            else f"{simulated} of {len(scans)} scans are simulated, yet a bundle counts as real."
        )
