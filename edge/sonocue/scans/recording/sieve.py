"""Which of the scanner's frames may be stored: new, live B-mode of tissue, cropped."""

from collections import deque

from sonocue.capture.frame import Frame
from sonocue.encoder.preprocess import Canvas
from sonocue.guidance.cues import Advice, State
from sonocue.scans.recording.journal import PICTURE, Kind, Record
from sonocue.screen import reasons
from sonocue.screen.contact import in_contact
from sonocue.screen.crop import Region
from sonocue.screen.decode import DamagedFrameError
from sonocue.screen.gate import INSPECT_S, Gate
from sonocue.screen.profile import Profile
from sonocue.screen.repeats import Repeats

IN_AIR = Advice(State.NO_CONTACT, reason="The probe is off the skin.")
_STUCK_S = 1.0
_CANVAS = Canvas()


class Sieve:
    def __init__(self, screen: Profile | Region) -> None:
        self.shut: Advice | None = reasons.STALLED  # why nothing is being stored
        self._gate, self._repeats = Gate(screen), Repeats()
        self._held: deque[Record] = deque(maxlen=64)
        self._new_at = 0.0

    def sift(self, frame: Frame) -> list[Record]:
        """The gate sees a freeze or colour only when it inspects, so each picture waits for it."""
        try:
            seen = self._gate.look(frame)
        except DamagedFrameError:
            self.shut = reasons.DAMAGED
            return []
        if isinstance(seen, Advice):
            self.shut = seen
            self._held.clear()
            return []

        canvas = _CANVAS.fit(seen.image, seen.size_mm)
        if not in_contact(canvas, _CANVAS):
            self.shut = IN_AIR
        elif not self._repeats.is_repeat(canvas):
            self.shut, self._new_at = None, frame.t
            body = PICTURE.pack(*seen.image.shape, *seen.size_mm) + seen.image.tobytes()
            self._held.append(Record(Kind.PICTURE, frame.t, body))
        elif frame.t - self._new_at > _STUCK_S:
            self.shut = reasons.FROZEN
        cleared = sum(frame.t - held.t >= INSPECT_S for held in self._held)
        return [self._held.popleft() for _ in range(cleared)]
