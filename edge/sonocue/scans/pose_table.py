"""A tracker's log: a time, a position and a quaternion on each row."""

from array import array
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from sonocue.arrays import Floats
from sonocue.errors import InputError
from sonocue.table import Table, folded, open_table

_IN_MM = ("time_s", "x_mm", "y_mm", "z_mm", "qx", "qy", "qz", "qw")
_IN_M = ("time_s", "x_m", "y_m", "z_m", "qx", "qy", "qz", "qw")
_MISSING = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-"}
# No numbers: trackers differ on whether 0 is good.
_STATUSES = {"ok": True} | dict.fromkeys(("invalid", "missing", "out_of_view", ""), False)
_TRAVEL_MM = (1.0, 1000.0)  # 1000 times apart, so that no file is plausible in both units


def read_poses(path: Path) -> tuple[Floats, Floats]:
    """The valid rows' rising times, and their poses in millimetres."""
    numbers, faults = array("d"), Counter[str]()
    with open_table(path, "poses", _IN_MM, _IN_M, most_mib=256) as table:
        for row in table:
            if fault := _fault(row, table):
                faults[fault] += 1
            else:
                numbers.extend(table.number(row[column]) for column in table.layout)
    rows = np.reshape(numbers, (-1, len(_IN_MM)))
    unit = np.abs(np.hypot.reduce(rows[:, 4:], axis=1) - 1) < 0.02
    rows = np.unique(rows[unit & (np.abs(rows) < 1e12).all(axis=1)], axis=0)
    if len(rows) < 2:
        faults["a quaternion not of unit length"] = int((~unit).sum())
        causes = ", ".join(f"{count} with {fault}" for fault, count in (+faults).most_common(3))
        raise InputError(
            f"{path} has under two valid poses ({causes or 'too few rows'}): fill every column, "
            "with unit quaternions and any status OK."
        )
    if len(clashes := rows[1:, 0][np.diff(rows[:, 0]) == 0]):
        raise InputError(
            f"{path} has two poses at {clashes[0]:.15g} s: keep one tool's rows, "
            "and all the decimals of their times."
        )
    poses = np.tile(np.eye(4), (len(rows), 1, 1))
    poses[:, :3, :3] = Rotation.from_quat(rows[:, 4:]).as_matrix()
    poses[:, :3, 3] = rows[:, 1:4] * (1000 if table.layout == _IN_M else 1)
    travel_mm = np.ptp(poses[:, :3, 3], axis=0).max()
    if not _TRAVEL_MM[0] <= travel_mm < _TRAVEL_MM[1]:
        raise InputError(
            f"By {path} the probe travels {travel_mm:.3g} mm, which is no scan: "
            "name the columns x_m, y_m, z_m for metres, or x_mm, y_mm, z_mm for millimetres."
        )
    return rows[:, 0], poses


def _fault(row: dict[str, str], table: Table) -> str:
    """Why a row is left out, if it is."""
    if "valid" in row:
        raise ValueError("a column `valid` is not read: name it `status`, with OK or INVALID")
    status = row.get("status", "ok")
    if (tracked := _STATUSES.get(folded(status))) is None:
        raise ValueError(f"the status {status!r} is unknown: use OK or INVALID")
    if not tracked:
        return f"the status {status}" if status else "no status"
    return next((f"no {column}" for column in table.layout if row[column].lower() in _MISSING), "")
