"""The ranges from which subjects and their scanners are drawn."""

from dataclasses import dataclass

Range = tuple[float, float]


@dataclass(frozen=True)
class Cohort:
    fat_mm: Range = (1.0, 15.0)
    plaque_share: float = 0.25
    plaque_mm: Range = (1.5, 3.5)
    kink_share: float = 0.15
    kink_mm: Range = (2.0, 4.5)  # how far the ICA swings from its course
    lateral_eca_share: float = 0.06
    lateral_eca_deg: Range = (-80.0, -40.0)  # from anterior, positive towards the midline
    gain_error_db: Range = (0.0, 6.0)
    width_mm: Range = (36.0, 44.0)
    depth_mm: Range = (35.0, 50.0)


COHORTS = {
    "default": Cohort(),
    # The same people, over all the probes and depth settings in common use.
    "settings": Cohort(width_mm=(30.0, 50.0), depth_mm=(25.0, 60.0)),
    # Never trained on: each range reaches beyond the default's.
    "hard": Cohort(
        fat_mm=(6.0, 22.0),
        plaque_share=0.7,
        plaque_mm=(3.0, 5.0),
        kink_share=0.5,
        kink_mm=(4.0, 7.0),
        lateral_eca_share=0.25,
        lateral_eca_deg=(-110.0, -60.0),
        gain_error_db=(4.0, 11.0),
    ),
}
