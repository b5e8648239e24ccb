"""The soak's box, but fed at a scanner's pace, and with no page open unless one is asked for."""

from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from ..soak import rig
from ..soak.tablet import Tablet, open_page


class Sent(NamedTuple):
    captured_at: float
    at: float
    state: str


class Rig(rig.Rig):
    def running(self):
        return self.serving(f"{__package__}.service")

    def set_up(self):
        with self.running():
            self._claim()

    @contextmanager
    def pages(self, count):
        with ExitStack() as stack:
            for _ in range(count):
                self.tablet = Tablet(stack.enter_context(open_page(self.local_url)))
            yield

    def sent(self, since):
        """What has left for the collar. The last line may be half written."""
        lines = (self._folder / "cues").read_text().split("\n")[:-1]
        cues = (Sent(float(t), float(at), state) for t, at, state in map(str.split, lines))
        return [cue for cue in cues if cue.at > since]
