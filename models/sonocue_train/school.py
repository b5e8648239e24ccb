"""How the encoder is taught: by the scans alone, by a teacher too, or on from another bundle."""

from dataclasses import dataclass

import numpy as np
import torch
from rich.progress import Progress
from torch import nn

from sonocue.bundle.archive import Bundle
from sonocue.encoder.runtimes import Encoder as Runtime
from sonocue.errors import InputError
from sonocue_train import mobile
from sonocue_train.atlas import encode_rows
from sonocue_train.batches import Batches
from sonocue_train.calibrate import unseen_rows
from sonocue_train.frames import Frames
from sonocue_train.inherit import inherit
from sonocue_train.learner import Learner, outputs
from sonocue_train.lessons import Lessons
from sonocue_train.network import Encoder, weight_count
from sonocue_train.pretrained import stage as pretrained
from sonocue_train.recipe import OWN_TEACHER, Recipe
from sonocue_train.work import Work, once, save

_HEAD_STEPS = 400


@dataclass(frozen=True)
class Graduate:
    encoder: nn.Module
    lessons: Lessons | None
    schooling: str  # what the card should say of its training

    def cosine_to_teacher(self, int8: Runtime, frames: Frames, progress: Progress) -> float | None:
        """On held-out frames."""
        if not self.lessons:
            return None
        taught = self.lessons.rows.numpy()
        rows = unseen_rows(frames, taught)
        states, _ = encode_rows(int8, frames, rows, progress, "Comparing with the teacher")
        return float(
            np.vecdot(states, self.lessons.states[taught.searchsorted(rows)].numpy()).mean()
        )


def check(recipe: Recipe) -> None:
    """Fetch whatever is pretrained now, so that a missing model is refused before any long work."""
    if recipe.teacher not in (None, OWN_TEACHER):
        pretrained.check(str(recipe.teacher))
    if recipe.student == "mobilenet":
        mobile.MobileEncoder((32, 32), 1, 1)


def educate(
    start: Bundle | None, frames: Frames, recipe: Recipe, work: Work, progress: Progress
) -> Graduate:
    student, steps = _learner(frames, recipe), recipe.student_steps
    lessons, schooling = None, f"{steps:,} steps on these scans"
    if start:
        _inherit(student, start, frames, recipe, work, progress)
        schooling += f", from the encoder of serial {start.manifest.serial}"
    if recipe.teacher:
        lessons, teacher = _taught(recipe.teacher, student, frames, recipe, work, progress)
        schooling += f", distilled from {teacher}"
    path = work.next("student", recipe.student, steps, recipe.goal_head)
    student.learn(steps, path, progress, "Training the encoder", lessons)
    return Graduate(student.encoder, lessons, schooling)


def _learner(frames: Frames, recipe: Recipe, as_teacher: bool = False) -> Learner:
    torch.manual_seed(0)
    _, rows, columns = frames.canvases.shape
    sizes = (rows, columns), int(frames.side.max()) + 1, frames.goals.shape[1] + 1
    if recipe.student == "mobilenet" and not as_teacher:
        return Learner(mobile.MobileEncoder(*sizes), frames, recipe.goal_head, mobile.RATE)
    return Learner(Encoder(*sizes, extra=int(as_teacher)), frames, recipe.goal_head)


def _taught(
    source: str, student: Learner, frames: Frames, recipe: Recipe, work: Work, progress: Progress
) -> tuple[Lessons, str]:
    steps = recipe.teacher_steps
    if source != OWN_TEACHER:
        settings = recipe.adapt_steps, steps, recipe.teacher_frames, recipe.goal_head
        return pretrained.teach(frames, source, *settings, work, progress)
    teacher, rows = _learner(frames, recipe, as_teacher=True), np.arange(len(frames.scan))
    path = work.next("teacher", steps, recipe.goal_head)
    teacher.learn(steps, path, progress, "Training the teacher")
    path = once(work.next("lessons"), lambda to: save(outputs(teacher.encoder, frames, rows), to))
    states, logits = torch.load(path)
    if recipe.student == "plain":
        student.load_state_dict(teacher.state_dict(), strict=False)
    size = weight_count(teacher.encoder)
    return (
        Lessons(torch.from_numpy(rows), states, logits.softmax(-1)),
        f"a teacher of {size:,} weights, itself trained for {steps:,}",
    )


def _inherit(
    student: Learner, start: Bundle, frames: Frames, recipe: Recipe, work: Work, progress: Progress
) -> None:
    sample = Batches(frames, seed=4)(0)
    try:
        inherit(student.encoder, start.encoder.model, sample.images, sample.sides)
    except (KeyError, RuntimeError) as error:
        raise InputError(f"{recipe.start} holds no plain student: leave out --start.") from error
    steps = min(recipe.student_steps, _HEAD_STEPS)
    path = work.next("heads", start.manifest.members, steps, recipe.goal_head)
    student.catch_up(steps, path, progress)
