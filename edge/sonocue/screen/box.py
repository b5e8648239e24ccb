"""Rectangles of pixels."""

from dataclasses import dataclass

Size = tuple[int, int]  # width, height


@dataclass(frozen=True)
class Box:
    left: int
    top: int
    width: int
    height: int

    @staticmethod
    def between(left: float, top: float, right: float, bottom: float) -> Box:
        left, top = round(left), round(top)
        return Box(left, top, max(round(right) - left, 0), max(round(bottom) - top, 0))

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def centre(self) -> tuple[float, float]:
        return self.left + self.width / 2, self.top + self.height / 2

    @property
    def pixels(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def fits(self, size: Size) -> bool:
        return 0 <= self.left < self.right <= size[0] and 0 <= self.top < self.bottom <= size[1]

    def scaled(self, x: float, y: float) -> Box:
        return Box.between(self.left * x, self.top * y, self.right * x, self.bottom * y)

    def reduced(self, n: int) -> Box:
        """The n by n cells wholly inside, so that none mixes in something from outside."""
        return Box.between(-(-self.left // n), -(-self.top // n), self.right // n, self.bottom // n)

    def grown(self, by: float, size: Size) -> Box:
        """As far as a screen of this size allows."""
        wanted = Box.between(self.left - by, self.top - by, self.right + by, self.bottom + by)
        return wanted.overlap(Box(0, 0, *size))

    def overlap(self, other: Box) -> Box:
        return Box.between(
            max(self.left, other.left),
            max(self.top, other.top),
            min(self.right, other.right),
            min(self.bottom, other.bottom),
        )

    def __str__(self) -> str:
        return f"{self.left},{self.top},{self.width},{self.height}"
