"""One side of a neck: the carotid tree and everything round it, from the depths outwards."""

from dataclasses import dataclass

import numpy as np

from sonocue.arrays import Floats
from sonocue.phantom.carotid import LEVELS_MM, Carotid, draw_carotid, normal, ramp, wave
from sonocue.phantom.cohorts import Cohort
from sonocue.phantom.skin import HOLLOW_LEVEL_MM, Skin
from sonocue.phantom.tubes import Material, Tubes, spindle

_BLOOD = Material(0.02, loss=-0.05)
_BONE = Material(9.0, specular=0.85, loss=0.7, mottle=0.4)
_SHADOW = Material(0.6, loss=0.45)


@dataclass(frozen=True)
class Anatomy:
    skin: Skin
    carotid: Carotid
    artery_depth_mm: float  # of the CCA's centre, as the image shows it
    tubes: tuple[Floats, Floats, Floats]
    beats_per_s: float
    gel_mm: float  # the widest gap under the probe that still carries sound


def draw_anatomy(
    rng: np.random.Generator, cohort: Cohort, lateral: float, probe_width_mm: float
) -> Anatomy:
    radius_mm = rng.uniform(48, 80)
    skin = Skin(
        lateral=lateral,
        curve_medial=rng.uniform(0.8, 1.15) / (2 * radius_mm),
        curve_lateral=rng.uniform(0.8, 1.15) / (2 * radius_mm),
        curve_along=rng.uniform(0, 0.0012),
        indent_mm=rng.uniform(1.5, 4.0),
        jaw_mm=normal(rng, 20, 9, -10, 45),
        probe_length_mm=probe_width_mm + 4,
    )
    low, high = cohort.fat_mm
    fat_mm = 1.5 + low + (high - low) * rng.beta(1.1, 3.2)
    muscle_mm = rng.uniform(6, 14)
    depth_mm = fat_mm + muscle_mm + rng.uniform(3.5, 7.5)
    carotid = draw_carotid(rng, cohort, depth_mm, window_deg=rng.uniform(30, 60))
    neck = _Neck(rng, skin, carotid, fat_mm, muscle_mm)
    neck.spine()
    neck.airway_and_glands()
    neck.muscles()
    neck.nodes()
    neck.jugular()
    neck.arteries(cohort)
    neck.cover()
    return Anatomy(
        skin,
        carotid,
        depth_mm - skin.indent_mm,
        neck.tubes.arrays(),
        beats_per_s=rng.uniform(50, 110) / 60,
        gel_mm=rng.uniform(2.0, 5.0),
    )


class _Neck:
    def __init__(
        self,
        rng: np.random.Generator,
        skin: Skin,
        carotid: Carotid,
        fat_mm: float,
        muscle_mm: float,
    ) -> None:
        self.rng, self.skin, self.carotid = rng, skin, carotid
        self.fat_mm, self.muscle_mm = fat_mm, muscle_mm
        self.x, _, self.z = carotid.trunk.T
        # Structures that drape measure their depth from the skin.
        self.under = self.z + skin.curve_along * (LEVELS_MM - HOLLOW_LEVEL_MM) ** 2
        # The larynx sets the level of the landmarks, and follows the divider only loosely.
        self.larynx_mm = normal(rng, 0, 4.5, -11, 11)
        self.fascia = Material(rng.uniform(3, 8), specular=rng.uniform(0.85, 0.99), mottle=0.55)
        self.muscle_echo = rng.uniform(0.15, 0.55)
        self.tubes = Tubes()
        filling = Material(rng.uniform(0.4, 1.4), sheets=rng.uniform(0.7, 3), mottle=0.55)
        self.tubes.coat(self.tubes.tube(0, 0, 500, 500), filling)

    def spine(self) -> None:
        u = self.rng.uniform
        floor = self.z + u(12, 18) - 4 * ramp(0, 30)
        self._muscle(self.x + u(12, 24), floor - u(0, 5), u(7, 13), u(4, 8), deep=True)  # scalenes
        self._muscle(
            self.x - u(2, 9), floor - u(2, 4), u(7, 12), u(3, 5.5), deep=True
        )  # longus colli
        phase = np.sin(2 * np.pi * (LEVELS_MM / u(15, 20) + u()))
        x = self.x + u(3, 10)
        artery = u(1.5, 2.25)
        self.tubes.sheathed(self.tubes.tube(x, floor + 6, artery, artery), self.fascia, 0.4, _BLOOD)
        process = np.sqrt(np.maximum(phase - 0.1, 0))
        bones = [
            self.tubes.tube(x + 2, floor + 5, u(5, 9) * process, 3.5 * process, wobble_mm=1.0),
            self.tubes.tube(self.x - u(14, 22), floor + 12 + phase, u(11, 15), 9, wobble_mm=1.0),
        ]
        for bone in bones:
            self.tubes.sheathed(bone, _BONE, 0.7, _SHADOW)

    def airway_and_glands(self) -> None:
        u, tubes = self.rng.uniform, self.tubes
        gland = Material(u(0.8, 1.6), loss=u(0, 0.02), mottle=0.08)
        if u() > 0.04:
            half_length = u(20, 30)
            level = self.larynx_mm - u(11, 17) - half_length
            shape = spindle(level, half_length) ** 1.5
            half_width = u(7, 11) * shape
            x, z = self.x - 3 - 0.9 * half_width - u(0, 1.5), self.z + u(-1.5, 3)
            lobe = tubes.tube(x, z, half_width, u(6.5, 9) * shape, shear=u(-0.2, 0.3), wobble_mm=1)
            tubes.sheathed(lobe, self.fascia, 0.3, gland)
            for _ in range(self.rng.poisson(0.6)):
                size, cyst = u(1.5, 4.5), u() < 0.5
                ball = size * spindle(level + u(-12, 12), size)
                nodule = tubes.tube(x + u(-3, 2), z + u(-3, 3), ball, ball)
                tubes.coat(nodule, _BLOOD if cyst else Material(u(0.3, 1.6)))

        larynx = ramp(self.larynx_mm - 35, self.larynx_mm - 15)
        radius = u(7, 12) + u(2, 5) * larynx
        airway = tubes.tube(
            -u(16, 22) - radius + 5 * larynx, self.z + u(0, 6), radius, radius, wobble_mm=0.8
        )
        tubes.coat(airway, self.fascia, 2.2)
        tubes.coat(airway, Material(0.15), 1.7)  # cartilage
        tubes.sheathed(airway, Material(6.0, 0.6, loss=0.6), 0.6, Material(1.0, loss=0.15))

        shape = spindle(self.skin.jaw_mm + u(4, 12), u(14, 20))
        x, z = self.x - u(12, 20), self.fat_mm + u(7, 10)
        submandibular = tubes.tube(x, z, u(9, 14) * shape, u(6, 8) * shape, drape=1, wobble_mm=1)
        tubes.sheathed(submandibular, self.fascia, 0.3, gland)

    def muscles(self) -> None:
        u, above = self.rng.uniform, LEVELS_MM - self.larynx_mm
        strap = u(2, 4) * (1 - ramp(self.larynx_mm, self.larynx_mm + 20))
        z = self.fat_mm + u(0.4, 0.8) * self.muscle_mm + 1
        self._muscle(-u(14, 20) - 0.1 * above, z, u(10, 15), strap, shear=u(0, 0.25))

        # The omohyoid crosses the artery obliquely, near the cricoid; the digastric, high up.
        belly = spindle(self.larynx_mm - 30, 45)
        x = self.x - u(0.45, 0.75) * (above + u(27, 37))
        self._muscle(x, self.fat_mm + self.muscle_mm - 0.5, u(4, 7) * belly, u(1.3, 2.5) * belly)
        level = self.skin.jaw_mm + u(5, 12)
        belly = spindle(level, 14)
        self._muscle(self.x + LEVELS_MM - level, self.under - u(7, 10), 7 * belly, 3.5 * belly)

        # The sternocleidomastoid covers the CCA low down, and uncovers the bulb.
        half_width = u(15, 22.5)
        x = half_width + u(-9, -1) + u(0.17, 0.32) * above
        half_depth = self.muscle_mm / 2 * (1 + wave(self.rng, 0.1, (60, 120)))
        self._muscle(x, self.fat_mm + half_depth, half_width, half_depth, shear=u(-0.06, 0.1))

    def nodes(self) -> None:
        u = self.rng.uniform
        for _ in range(self.rng.poisson(1.5)):
            shape = spindle(u(-50, 30), u(3, 9))
            x, z = self.x + u(4, 20), self.z + u(-7, 3)
            node = self.tubes.tube(x, z, u(2, 5) * shape, u(1.2, 2.6) * shape)
            self.tubes.sheathed(node, self.fascia, 0.25, Material(u(0.1, 0.3)))
        vagus = self.tubes.tube(self.x + u(4, 6), self.z + u(-1, 3), u(0.7, 1.3), u(0.6, 1))
        self.tubes.sheathed(vagus, self.fascia, 0.3, Material(0.25))

    def jugular(self) -> None:
        u, ica = self.rng.uniform, self.carotid.ica
        small = u() < 0.13
        size = u(2.5, 4) if small else u(4, 10) + 0.5 * self.skin.lateral
        half_width = size * (1 - 0.25 * ramp(-50, 20) + wave(self.rng, 0.1, (40, 90)))
        # A firmer hand flattens the vein, as far as shutting it.
        open_share = np.clip(1.25 - 0.26 * self.skin.indent_mm + u(-0.25, 0.15), 0.03, 0.85)
        half_depth = half_width * open_share
        # The bearing is from lateral towards the skin.
        bearing = np.radians(
            (u(70, 130) if u() < 0.05 else u(0, 55)) + wave(self.rng, 8, (60, 140))
        )
        x = np.maximum(ica.centre[:, 0], self.carotid.eca.centre[:, 0])
        x = x + (ica.radius_mm + 0.9 * half_width + 0.8) * np.cos(bearing)
        z = self.z - (ica.radius_mm + half_depth + 1.5) * np.sin(bearing)
        z = np.maximum(z, self.fat_mm + 2 + half_depth)
        vein = self.tubes.tube(
            x, z, half_width, half_depth, shear=u(-0.3, 0.25), wobble_mm=0.6, breath=u(0.05, 0.3)
        )
        if u() < 0.5:  # the facial vein crosses the bifurcation to join it
            level = u(-5, 15)
            calibre = u(1, 2.5) * spindle(level, 16)
            facial = self.tubes.tube(
                x - 9 - 0.6 * (LEVELS_MM - level), z - 3, 1.4 * calibre, calibre
            )
            self.tubes.sheathed(facial, self.fascia, 0.25, _BLOOD)
        self.tubes.sheathed(vein, self.fascia, u(0.3, 0.7), _BLOOD)

    def arteries(self, cohort: Cohort) -> None:
        u, tubes = self.rng.uniform, self.tubes
        strain, intima_mm = u(0.03, 0.12), u(0.4, 1.2)
        branches = [
            tubes.tube(b.centre[:, 0], b.centre[:, 2], b.radius_mm, b.radius_mm, pulse=strain)
            for b in (self.carotid.ica, self.carotid.eca)
        ]
        # The superior thyroid artery leaves the ECA and runs down towards the midline.
        level = u(0, 10)
        origin = self.carotid.eca.centre[np.searchsorted(LEVELS_MM, level)]
        size = u(0.7, 1.2) * (level > LEVELS_MM) * (level - 28 < LEVELS_MM)
        away = ramp(level + 4, level - 14)
        twig = tubes.tube(origin[0] - u(5, 9) * away, origin[2] + u(-3, 1) * away, size, size)
        tubes.sheathed(twig, self.fascia, 0.3, _BLOOD)

        # A beam that grazes the wall runs through much of it, which casts the edge shadows.
        adventitia = Material(u(3, 8), specular=u(0.85, 1.0), loss=u(0.02, 0.14), mottle=0.35)
        coats = [
            (adventitia, intima_mm + u(0.5, 1.2)),
            (Material(u(0.1, 0.5), specular=0.7), intima_mm),
            (Material(u(0.3, 2.0), specular=0.97), 0.25),
            (Material(0.02, loss=-u(0.03, 0.11)), 0.0),
        ]
        for material, grow_mm in coats:
            for branch in branches:
                tubes.coat(branch, material, grow_mm)
        if u() < cohort.plaque_share:
            self._plaque(u(*cohort.plaque_mm))

    def cover(self) -> None:
        """The jaw, then fat, platysma and skin."""
        u, tubes = self.rng.uniform, self.tubes
        edge = spindle(self.skin.jaw_mm + 40, 40) ** 0.3
        jaw = tubes.tube(self.x - 15, self.fat_mm + 7, 35 * edge, 5 * edge, drape=1)
        tubes.sheathed(jaw, _BONE, 0.7, _SHADOW)
        fat = Material(u(0.25, 0.9), sheets=u(1, 4), mottle=0.35)
        thickness = self.fat_mm * (1 + wave(self.rng, 0.1, (50, 120)))
        tubes.sheathed(
            tubes.tube(0, 0, 500, thickness, drape=1, wobble_mm=0.7), self.fascia, 0.3, fat
        )
        if self.fat_mm > 3.5:
            self._muscle(0, u(0.55, 0.85) * thickness, 500, u(0.25, 0.7), wobble_mm=0.6)
        tubes.coat(tubes.tube(0, 0, 500, u(1, 2), drape=1), Material(u(0.8, 3), specular=0.3))

    def _muscle(
        self,
        x: Floats | float,
        z: Floats | float,
        half_width: Floats | float,
        half_depth: Floats | float,
        shear: float = 0.0,
        wobble_mm: float = 1.1,
        deep: bool = False,
    ) -> None:
        u = self.rng.uniform
        tube = self.tubes.tube(
            x, z, half_width, half_depth, shear=shear, drape=1, wobble_mm=wobble_mm
        )
        fibres = Material(self.muscle_echo * u(0.8, 1.25), sheets=u(0.3, 1.6), mottle=0.25)
        self.tubes.sheathed(tube, self.fascia, u(0, 0.3) if deep else u(0.2, 0.6), fibres)

    def _plaque(self, thickness_mm: float) -> None:
        u, ica = self.rng.uniform, self.carotid.ica
        shape = spindle(normal(self.rng, -1, 7, -40, 12), u(2.5, 12.5))
        half = min(thickness_mm / 2, 0.6 * float(ica.radius_mm.max())) * shape
        # Plaque forms on the outer wall, away from the flow divider.
        x, _, z = (ica.centre - self.carotid.eca.centre)[np.searchsorted(LEVELS_MM, 0)]
        bearing = np.arctan2(z, x) + u(-1.5, 1.5)
        across, down = np.cos(bearing), np.sin(bearing)
        reach = ica.radius_mm - 0.8 * half
        plaque = self.tubes.tube(
            ica.centre[:, 0] + reach * across,
            ica.centre[:, 2] + reach * down,
            half * (1 + 0.6 * abs(down)),
            half * (1 + 0.6 * abs(across)),
            wobble_mm=0.4,
        )
        calcified = u() < 0.35
        soft = Material(u(0.2, 1.8), mottle=0.5)
        self.tubes.coat(plaque, Material(5.0, 0.3, loss=u(0.4, 1.0)) if calcified else soft)
