"""Which frame shows a view best.

After Bi et al., "From Freehand Demonstrations to Autonomous Robotic Ultrasound: An
Anatomy-Anchored Learning Framework", section III-B6.
"""

from collections.abc import Callable, Collection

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
    encoding = bundle.encoder.encode(canvas, index)
    if bundle.examiner:
        return float(bundle.examiner.look(canvas, encoding.state, index).merits[target])
    return float(encoding.views[target])


def coarse_to_fine[Score: tuple[float, ...]](
    count: int, score: Callable[[Collection[int]], dict[int, Score]]
) -> dict[int, Score]:
    """Score every eighth frame, then all those round the three best. `score` may leave some out."""
    coarse = range(0, count, STRIDE)
    scores = score(coarse)
    leads = sorted(scores, key=scores.__getitem__)[-LEADS:]
    around = {n for lead in leads for n in range(lead - STRIDE + 1, lead + STRIDE)}
    return scores | score({n for n in around if 0 <= n < count and n not in coarse})
