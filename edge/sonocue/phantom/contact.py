"""The force with which the neck pushes back on the probe."""

import numpy as np

from sonocue.arrays import Floats
from sonocue.phantom.skin import Skin

_STIFFENING = 1.3  # tissue resists each millimetre more than the one before
_JAW_N_PER_MM = 2.0
_NOISE_N = 0.05


def force_n(skin: Skin, poses: Floats, into_jaw_mm: Floats, rng: np.random.Generator) -> Floats:
    """As a sensor reads it in the probe frame, for one pose or a stack. Gel leaves no friction."""
    x, y, z = np.moveaxis(poses[..., :3, 3], -1, 0)
    inward = skin.inward(x, y)
    pressed_mm = np.maximum((z - skin.height_mm(x, y)) * inward[..., 2], 0)
    usual_n = 1.5 + 0.6 * skin.indent_mm  # a firmer hand sinks deeper
    force = -inward * (usual_n * (pressed_mm / skin.indent_mm) ** _STIFFENING)[..., None]
    force[..., 1] -= _JAW_N_PER_MM * np.maximum(into_jaw_mm, 0)
    return np.asarray(rng.normal(np.vecmat(force, poses[..., :3, :3]), _NOISE_N))
