"""The one shape that the neck is built from: a tube with an elliptical section, and its coats."""

from dataclasses import astuple, dataclass, field

import numpy as np

from sonocue.arrays import Floats
from sonocue.phantom.carotid import LEVEL_STEP_MM, LEVELS_MM

Profile = Floats | float  # one value, or one for each level
PULSE, BREATH, SLIDE = 3, 4, slice(5, 7)  # columns of a form


@dataclass(frozen=True)
class Material:
    echo: float  # amplitude, with thyroid near 1
    specular: float = 0.0  # the share of the echo that needs a square-on beam
    loss: float = 0.0  # nepers per millimetre, beyond what the scanner's depth gain makes up
    sheets: float = 0.0  # amplitude of the thin bright planes inside it
    mottle: float = 0.15


@dataclass
class Tubes:
    """Coats are painted in the order that they are added, so later ones cover earlier ones."""

    sections: list[Floats] = field(default_factory=list)
    forms: list[tuple[float, ...]] = field(default_factory=list)
    coats: list[tuple[float, ...]] = field(default_factory=list)

    def tube(
        self,
        lateral: Profile,
        deep: Profile,
        half_width: Profile,
        half_depth: Profile,
        *,
        shear: float = 0.0,
        drape: float = 0.0,
        wobble_mm: float = 0.0,
        pulse: float = 0.0,
        breath: float = 0.0,
    ) -> int:
        """`drape` is 1 where `deep` is measured from the skin, so that the tube curves with it."""
        section = np.empty((len(LEVELS_MM), 6))
        for column, profile in enumerate([lateral, deep, half_width, half_depth]):
            section[:, column] = profile
        section[:, 4:] = np.gradient(section[:, :2], LEVEL_STEP_MM, axis=0)
        self.sections.append(section)
        self.forms.append((shear, drape, wobble_mm, pulse, breath, 0.0, 0.0))
        return len(self.forms) - 1

    def coat(self, tube: int, material: Material, grow_mm: float = 0.0) -> None:
        self.coats.append((tube, grow_mm, *astuple(material)))

    def sheathed(self, tube: int, sheath: Material, thickness_mm: float, inside: Material) -> None:
        self.coat(tube, sheath, thickness_mm)
        self.coat(tube, inside)

    def arrays(self) -> tuple[Floats, Floats, Floats]:
        sections, forms, coats = (
            np.array(rows, np.float32) for rows in (self.sections, self.forms, self.coats)
        )
        return sections, forms, coats


def spindle(level_mm: float, half_length_mm: float) -> Floats:
    """The profile that closes a tube at both ends, into an ellipsoid."""
    return np.asarray(np.sqrt(np.maximum(1 - ((LEVELS_MM - level_mm) / half_length_mm) ** 2, 0)))
