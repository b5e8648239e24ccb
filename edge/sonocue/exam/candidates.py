"""The frames worth keeping of one view (Schueler et al., section IV-E)."""

from collections import deque
from dataclasses import dataclass

from sonocue.arrays import Image
from sonocue.bundle.archive import Bundle
from sonocue.exam.clip import Clip
from sonocue.exam.ranking import merit

KEPT = 3
CONTEXT = 5  # frames on either side


@dataclass
class _Candidate:
    number: int
    chance: float
    size_mm: tuple[float, float]
    frames: dict[int, tuple[Image, float]]  # by number, with the target's probability

    def clip(self, chosen: int) -> Clip:
        images = tuple(image for image, _ in self.frames.values())
        return Clip(images, self.size_mm, list(self.frames).index(chosen))


class Candidates:
    def __init__(self) -> None:
        self._kept: list[_Candidate] = []
        self._recent: deque[tuple[int, tuple[Image, float]]] = deque(maxlen=CONTEXT + 1)
        self._number = 0
        self._layout: object = None

    def see(self, image: Image, size_mm: tuple[float, float], on_target: float) -> None:
        """Take the next new, recognised frame."""
        if (image.shape, size_mm) != self._layout:
            self._layout = image.shape, size_mm
            self.interrupt()
        self._number += 1
        frame = image.copy(), on_target  # a crop may be a window on the whole screen
        self._recent.append((self._number, frame))
        close = [one for one in self._kept if self._number - one.number <= CONTEXT]
        for candidate in close:
            candidate.frames[self._number] = frame
        if all(on_target > one.chance for one in close):
            apart = [one for one in self._kept if self._number - one.number > CONTEXT]
            apart.append(_Candidate(self._number, on_target, size_mm, dict(self._recent)))
            self._kept = sorted(apart, key=lambda one: -one.chance)[:KEPT]

    def interrupt(self) -> None:
        """No clip runs across a gap."""
        self._recent.clear()
        self._number += CONTEXT

    def best(self, bundle: Bundle, side: str, view: str) -> Clip | None:
        """The clip that holds the best frame. None if no frame has been seen."""
        frames = {n: (frame, one) for one in self._kept for n, frame in one.frames.items()}
        if not frames:
            return None
        # Ranking is no test of what a frame shows, so it chooses only among the likely.
        least = self._kept[0].chance / 2
        merits = {
            number: merit(bundle, image, one.size_mm, side, view)
            for number, ((image, chance), one) in frames.items()
            if chance >= least
        }
        number = max(merits, key=merits.__getitem__)
        return frames[number][1].clip(number)

    def likeliest(self) -> Clip | None:
        """The clip of the frame that was most on target, which is what counts in a return."""
        return self._kept[0].clip(self._kept[0].number) if self._kept else None
