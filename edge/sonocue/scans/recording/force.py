"""Take the probe's weight and the sensor's offset out of the force."""

from dataclasses import dataclass

import numpy as np

from sonocue.arrays import Floats
from sonocue.errors import InputError

WEIGH_S = 10.0
_FEWEST = 30
_LEAST_TURN = 0.1  # radians (SD) about the axis that was turned about second most
_WORST_N = 0.2


@dataclass(frozen=True)
class Load:
    """In the air the sensor reads `R.T @ weight + offset`, where R is the probe's rotation."""

    weight_n: Floats  # in the tracker's frame, so the tracker need not be level
    offset_n: Floats

    def removed(self, forces_n: Floats, poses: Floats) -> Floats:
        return np.asarray(forces_n - self.weight_n @ poses[:, :3, :3] - self.offset_n)


def weigh(forces_n: Floats, poses: Floats) -> Load:
    """From forces in the probe frame, while the probe was turned about and touched nothing."""
    if len(poses) < _FEWEST:
        raise InputError("Too little was tracked while the probe was weighed: uncover its marker.")
    turned = poses[:, :3, :3].mT
    varying = (turned - turned.mean(axis=0)).reshape(-1, 3)
    if np.linalg.svd(varying, compute_uv=False)[-1] < _LEAST_TURN * len(poses) ** 0.5:
        raise InputError("The probe hardly turned while it was weighed: fan it and rock it.")
    weight_n = np.linalg.lstsq(varying, (forces_n - forces_n.mean(axis=0)).ravel())[0]
    load = Load(weight_n, (forces_n - turned @ weight_n).mean(axis=0))
    if (left_n := np.sqrt(np.mean(load.removed(forces_n, poses) ** 2))) > _WORST_N:
        raise InputError(
            f"Weight leaves {left_n:.1f} N unexplained: weigh the probe slowly, touching nothing, "
            "and check force_to_probe."
        )
    return load
