"""One visit by a technician. The whole screen may be seen only while this is open."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import simplejpeg

from sonocue.arrays import Image
from sonocue.capture.frame import Frame
from sonocue.device.checks import Check
from sonocue.errors import BusyError
from sonocue.guidance.cues import Advice
from sonocue.screen import reasons
from sonocue.screen.decode import DamagedFrameError, Screen
from sonocue.screen.misfit import misfit
from sonocue.screen.profile import Profile
from sonocue.screen.sample import SAMPLE_S, Sample, thinned
from sonocue.screen.verify import tally
from sonocue.service.standby import Standby
from sonocue.setup.draft import Draft
from sonocue_collar.firmware.ring import SELFTEST_MS
from sonocue_collar.firmware.settings import Settings
from sonocue_collar.link import Link

LAPSE_S = 10 * 60.0
TOUR_STEP_S = 30.0
_POLL_S = 0.01

Trial = Literal["live", "frozen", "lights"]
_TITLES: dict[Trial, str] = {
    "live": "Live scanning passes the gate",
    "frozen": "A frozen screen pauses guidance",
    "lights": "Lights and vibration, by the technician's eye and hand",
}


@dataclass(frozen=True)
class Verdict:
    passed: bool
    detail: str


class Setup:
    def __init__(self, standby: Standby, link: Link) -> None:
        self._standby, self._link = standby, link
        self.visitors = set[str]()
        self.draft, self.trials = Draft(), dict[Trial, Verdict]()
        standby.presses = frozenset()
        self.show(None)
        self.touch()

    def touch(self) -> None:
        self._used_at = time.monotonic()

    @property
    def lapsed(self) -> bool:
        """So that a technician who walks away leaves a box that guides."""
        return time.monotonic() - self._used_at > LAPSE_S

    def screen(self) -> bytes:
        """Encoded afresh, since a grabber's own JPEGs may lack tables that a browser needs."""
        if (frame := self._standby.frame) is None:
            raise self._no_video()
        try:
            screen = Screen(frame)
        except DamagedFrameError as error:
            raise BusyError(reasons.DAMAGED.reason) from error
        return bytes(simplejpeg.encode_jpeg(screen.colour(screen.whole).copy(), 85, "BGR", "420"))

    def record(self) -> list[Image]:
        if not (screens := list(thinned(self._frames(), SAMPLE_S))):
            raise self._no_video()
        return screens

    def try_live(self, profile: Profile) -> Verdict:
        counts = tally(profile, self._frames())
        detail = f"{counts.passed.total()} of {counts.frames} frames passed."
        if not counts.mostly_passed:
            return self._judged("live", False, f"{detail} {counts.refused.most_common()[0][0]}")
        if counts.images_per_s < 1:
            return self._judged("live", False, f"{detail} The picture did not change: scan live.")
        # An imported crop has not been seen against this scanner before.
        depth = max(profile.depths, key=lambda depth: counts.passed[depth.size_mm])
        seen = Sample.of(self.record())
        crop = depth.image.scaled(*np.divide(seen.size, profile.screen))
        if how := misfit(seen, crop, depth.size_mm):
            return self._judged("live", False, how)
        return self._judged("live", True, f"{detail} {counts.images_per_s:.0f} images a second.")

    def try_frozen(self, profile: Profile) -> Verdict:
        """A gate that is shut for some other reason has not shown that it knows a freeze."""
        counts = tally(profile, self._frames())
        if counts.passed:
            detail = f"{counts.passed.total()} of {counts.frames} frames passed as live."
            return self._judged("frozen", False, f"{detail} Freeze the scanner, or teach it again.")
        reason = counts.refused.most_common()[0][0]
        if reason not in (reasons.FROZEN.reason, reasons.CINE.reason):
            return self._judged("frozen", False, f"It paused for another reason. {reason}")
        return self._judged("frozen", True, f"None of {counts.frames} frames passed.")

    def judge_lights(self, passed: bool) -> None:
        self._judged("lights", passed, "As drawn." if passed else "Not as drawn.")

    def note_new_profile(self) -> None:
        self.draft.settle()
        for trial in ("live", "frozen"):
            self.trials.pop(trial, None)

    def sweep(self) -> None:
        self._standby.lend_collar(None, SELFTEST_MS / 1000 + 0.3)
        time.sleep(0.1)  # for the loop's last message, which would cut the sweep short
        self._link.selftest()

    def fit(self, settings: Settings) -> None:
        self._link.configure(settings)
        self.trials.pop("lights", None)

    def show(self, advice: Advice | None) -> None:
        self._standby.lend_collar(advice, TOUR_STEP_S if advice else 0.0)

    def checks(self) -> list[Check]:
        """What was not tried has not passed."""
        found = []
        for trial, title in _TITLES.items():
            verdict = self.trials.get(trial, Verdict(False, "Not tried."))
            fix = None if verdict.passed else "Go back to that step."
            found.append(Check(trial, title, "fail" if fix else "pass", verdict.detail, fix))
        pressed = sorted(self._standby.presses, reverse=True)
        fix = None if len(pressed) == 2 else "Press it briefly, then for a second."
        value = f"Presses seen: {', '.join(pressed) or 'none'}."
        return [*found, Check("button", "Collar's button", "fail" if fix else "pass", value, fix)]

    def _judged(self, trial: Trial, passed: bool, detail: str) -> Verdict:
        self.trials[trial] = verdict = Verdict(passed, detail)
        return verdict

    def _frames(self) -> Iterator[Frame]:
        """Each new one, for a few seconds. There is always at least one."""
        until, last = time.monotonic() + SAMPLE_S, None
        while last is None or time.monotonic() < until:
            if (frame := self._standby.frame) is None:
                raise self._no_video()
            if frame is not last:
                yield (last := frame)
            time.sleep(_POLL_S)

    def _no_video(self) -> BusyError:
        return BusyError((self._standby.shut or reasons.STALLED).reason)
