"""The choices that go into a bundle."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Recipe:
    teacher_steps: int = 6500
    student_steps: int = 7500
    atlas_states: int = 80_000
    serial: int = 1
    start: Path | None = None  # a bundle whose encoder learns on, in place of a teacher's student
    goal_head: bool = True
    examiner_steps: int = 6000  # 0 leaves the examiner out
    examiner_groups: int = 32  # in a batch
    examiner_only: bool = False  # everything else stays as it is in `start`
    clips_only: bool = False  # likewise, and the clips may come from any of the scans
