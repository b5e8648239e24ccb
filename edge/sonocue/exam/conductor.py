"""Runs the open exam, if any: aims the guide for it, and makes the checks that its stage needs."""

import datetime
import secrets
from collections.abc import Sequence
from dataclasses import replace

from sonocue.exam import wording
from sonocue.exam.candidates import Candidates
from sonocue.exam.clip import Clip
from sonocue.exam.contrary import Contrary
from sonocue.exam.events import Begin, Request, Return, Seen, Side, Word
from sonocue.exam.mirror import MirrorCheck
from sonocue.exam.record import SavedView, Stage
from sonocue.exam.sequence import Aim, Exam
from sonocue.exam.touch import TouchTest
from sonocue.guidance.cues import Advice, Cue, State
from sonocue.guide import IDLE, Guide, Look
from sonocue.screen.contact import in_contact
from sonocue.screen.gate import Picture
from sonocue.screen.repeats import Repeats

FORGET_S = 20 * 60.0  # with no tissue and no request, after which it may be another patient


class Conductor:
    def __init__(self, guide: Guide) -> None:
        self.exam: Exam | None = None
        self._guide, self._canvas = guide, guide.bundle.manifest.canvas
        self._following: tuple[Exam | None, Stage | None, str | None, Aim | None] = (None,) * 4
        self._touch, self._contrary = TouchTest(), Contrary(self._canvas)
        self._mirror: MirrorCheck | None = None
        self._repeats = Repeats()
        self._cue_shown: Cue | None = None
        self._active_at = 0.0
        guide.stop()

    @property
    def waiting(self) -> Advice:
        return self.exam.waiting if self.exam else wording.NO_EXAM

    def start_scanning(
        self, side: str, views: Sequence[str] | None, returning: SavedView | None, t: float
    ) -> None:
        self._guide.protocol.require(side, views or ())
        self.exam, self._active_at = self._new_exam(None, views=views, returning=returning), t
        self.exam.handle(Side(side=side))
        self.exam.orientation.take_as_checked()
        self._follow()

    def handle(self, request: Request, t: float) -> bool:
        """True if what is being shown no longer applies."""
        self._active_at = t
        match request:
            case Begin():
                self.exam = self._new_exam(request.date)
            case Return():
                self.exam = self._new_exam(request.today, returning=request.saved)
            case Word(do="dismiss"):
                self.exam = None
            case Word(do="finish") if self.exam and not self.exam.record.results:
                self.exam = None
            case _ if self.exam:
                self.exam.handle(request)
        return self._follow()

    def see(self, picture: Picture, advice: Advice, t: float) -> Advice:
        """Take a frame that the guide has just stepped on, and say what to show instead."""
        if advice.state is State.PAUSED:
            self.pause(t)
            return advice
        if self.exam is None:
            return wording.NO_EXAM if advice is IDLE else advice
        seen = Seen(t, picture, advice, self._guide.look)
        if seen.look or (advice is IDLE and self._shows_new_tissue(picture)):
            self._active_at = t
        if self.exam.stage is Stage.TOUCH:
            seen = replace(seen, touch=self._touch.see(picture.image, picture.size_mm, t))
        elif seen.look:
            seen = self._checked(seen, seen.look)
        shown = self.exam.see(seen)
        self._cue_shown = shown.cue
        self._forget_if_idle(t)
        return self.waiting if self._follow() else shown

    def pause(self, t: float) -> None:
        if self.exam:
            self.exam.pause()
            self._touch, self._cue_shown = TouchTest(), None
            self._forget_if_idle(t)
            self._follow()

    def _checked(self, seen: Seen, look: Look) -> Seen:
        # Recognised or not: a mirrored picture may be unrecognised for that very reason.
        agrees = self._mirror.see(look.canvas, seen.t) if self._mirror else True
        contrary = self._contrary.see(look.canvas, self._cue_shown, seen.t)
        return replace(seen, agrees=agrees, contrary=contrary)

    def _shows_new_tissue(self, picture: Picture) -> bool:
        canvas = self._canvas.fit(picture.image, picture.size_mm)
        return in_contact(canvas, self._canvas) and not self._repeats.is_repeat(canvas)

    def _forget_if_idle(self, t: float) -> None:
        if t - self._active_at >= FORGET_S:
            self.exam = None

    def _follow(self) -> bool:
        """Bring the guide and the checks into line with the exam. True if it had moved on."""
        exam, before = self.exam, self._following
        stage, side, aim = (exam.stage, exam.side, exam.aim) if exam else (None, None, None)
        self._following = exam, stage, side, aim
        if self._following == before:
            return False
        if aim:
            self._guide.start(aim.side, aim.view, saved=aim.saved, patient=True)
        else:
            self._guide.stop()
        if (exam, stage, side) != before[:3]:
            self._touch, self._contrary = TouchTest(), Contrary(self._canvas)
        if (exam, side) != (before[0], before[2]):
            self._mirror, self._repeats = self._mirror_for(side), Repeats()
        self._cue_shown = None
        return True

    def _mirror_for(self, side: str | None) -> MirrorCheck | None:
        examiner = self._guide.bundle.examiner
        if examiner is None or side is None:
            return None
        return MirrorCheck(examiner, self._guide.protocol.side_index(side))

    def _new_exam(
        self,
        date: datetime.date | None,
        *,
        views: Sequence[str] | None = None,
        returning: SavedView | None = None,
    ) -> Exam:
        name, protocol = secrets.token_hex(8), self._guide.protocol
        return Exam(name, protocol, date, self._best, views=views, returning=returning)

    def _best(self, candidates: Candidates, side: str, view: str) -> Clip | None:
        if self.exam and self.exam.record.returning:
            return candidates.likeliest()
        return candidates.best(self._guide.bundle, side, view)
