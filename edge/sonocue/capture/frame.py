"""One picture of the scanner's whole screen."""

from dataclasses import dataclass

from sonocue.arrays import Image


@dataclass(frozen=True)
class Frame:
    data: Image | bytes  # grey pixels, or a JPEG that is still to be decoded
    t: float  # when it was captured, on the pipeline's clock
