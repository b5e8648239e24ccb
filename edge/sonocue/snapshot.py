"""What the pipeline publishes after each frame, for the page to read."""

from dataclasses import dataclass

from sonocue.arrays import Image
from sonocue.guidance.cues import Advice


@dataclass(frozen=True)
class ViewProgress:
    name: str  # "lax_ica"
    title: str  # "Probable ICA, long axis"
    reached: bool


@dataclass(frozen=True)
class Snapshot:
    t: float  # the pipeline's clock, in seconds; it stands still if the loop does
    advice: Advice
    image: Image | None  # the crop and nothing else; None when there is no picture to trust
    size_mm: tuple[float, float]  # the image's width and depth
    side: str | None  # None until an exam starts
    target: str | None  # None before an exam, and after its last view
    views: tuple[ViewProgress, ...]
    simulated_model: bool  # the bundle was trained on simulation alone
