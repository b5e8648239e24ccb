"""The choices that go into a bundle."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sonocue.errors import InputError

Student = Literal["mobilenet", "plain"]
Part = Literal["examiner", "clips", "policy"]
STUDENT_STEPS: dict[Student, int] = {"mobilenet": 3000, "plain": 7500}
OWN_TEACHER = "scans"
TEACHER_STEPS = 3000
EXAMINER_STEPS = 6000
POLICY_STEPS = 8000


@dataclass(frozen=True)
class Recipe:
    virtual_frames: int = 400_000
    teacher: str | None = None  # OWN_TEACHER, or a pretrained model's hub name or folder
    teacher_steps: int = TEACHER_STEPS
    teacher_frames: int = 20_000  # that a pretrained one looks at
    adapt_steps: int = 0
    student: Student = "mobilenet"
    student_steps: int = STUDENT_STEPS["mobilenet"]
    atlas_states: int = 80_000
    serial: int = 1
    start: Path | None = None  # a bundle whose encoder learns on, in place of a new student
    only: Part | None = None  # to make afresh, while all else stays as it is in `start`
    goal_head: bool = True
    examiner_steps: int = 0  # 0 leaves the examiner out
    examiner_groups: int = 32  # in a batch
    policy_steps: int = 0  # 0 leaves tracked mode out
    sweep: tuple[str, str] | None = None  # the views that a sweep runs from and to
    anchored: bool = True

    def __post_init__(self) -> None:
        steps = {"examiner": self.examiner_steps, "policy": self.policy_steps}
        if self.only:
            if not self.start:
                raise InputError(f"--{self.only}-only needs a bundle in --start.")
            if steps.pop(self.only, None) == 0:
                raise InputError(f"--{self.only}-only needs some --{self.only}-steps.")
            if any(steps.values()):
                raise InputError(
                    "An --only option trains nothing else: leave out the other's steps."
                )
        if (self.sweep or not self.anchored) and not self.policy_steps:
            raise InputError("--sweep and --absolute-poses are for a policy: add --policy-steps.")
        if self.start and self.teacher:
            raise InputError("--start trains on with no teacher: leave one of the two out.")
        if self.start and self.student != "plain":
            raise InputError("--start trains on from a plain student only: leave out --student.")
        if self.adapt_steps and self.teacher in (None, OWN_TEACHER):
            raise InputError("--adapt-steps needs a pretrained model: name one with --teacher.")
