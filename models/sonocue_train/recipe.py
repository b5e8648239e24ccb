"""The choices that go into a bundle."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    teacher_steps: int = 6500
    student_steps: int = 7500
    atlas_states: int = 80_000
    serial: int = 1
