"""Which frame shows a view best.

After Bi et al., "From Freehand Demonstrations to Autonomous Robotic Ultrasound: An
Anatomy-Anchored Learning Framework", section III-B6.
"""

from collections.abc import Callable

from sonocue.arrays import Image
from sonocue.bundle.archive import Bundle

STRIDE = 8
LEADS = 3


def merit(
    bundle: Bundle, image: Image, size_mm: tuple[float, float], side: str, view: str
) -> float:
    """The ranking head's score or, in a bundle with no examiner, the view's probability."""
    protocol, canvas = bundle.manifest.protocol, bundle.manifest.canvas.fit(image, size_mm)
    index, target = protocol.side_index(side), protocol.view_index(view)
    if bundle.examiner:
        return float(bundle.examiner.look(canvas, index).merits[target])
    return float(bundle.encoder.encode(canvas, index).views[target])


def coarse_to_fine[Score: tuple[float, ...]](
    count: int, score: Callable[[int], Score]
) -> dict[int, Score]:
    """Score every eighth frame, then all those round the three best."""
    scores = {number: score(number) for number in range(0, count, STRIDE)}
    for lead in sorted(scores, key=scores.__getitem__)[-LEADS:]:
        around = range(max(lead - STRIDE + 1, 0), min(lead + STRIDE, count))
        scores |= {number: score(number) for number in around if number not in scores}
    return scores
