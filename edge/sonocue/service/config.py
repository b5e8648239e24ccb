"""What a box's files say at one moment. A broken one is a fault to explain, never a crash."""

from dataclasses import dataclass
from pathlib import Path

from sonocue.capture.grabber import FULL_HD
from sonocue.device.home import Home
from sonocue.device.settings import Settings
from sonocue.errors import noting
from sonocue.screen.box import Size
from sonocue.screen.profile import Profile, read_profile


@dataclass(frozen=True)
class Pinned:
    """What the command line gave in place of the box's own."""

    grabber: str | None = None
    profile: Path | None = None
    bundle: Path | None = None


@dataclass(frozen=True)
class Config:
    settings: Settings
    grabber: str | None
    profile: Profile | None
    faults: tuple[str, ...]

    @property
    def screen(self) -> Size:
        return self.profile.screen if self.profile else FULL_HD


def read_config(home: Home, pinned: Pinned) -> Config:
    settings, profile, faults = Settings(), None, list[str]()
    with noting(faults):
        settings = home.settings()
    with noting(faults):
        if (path := pinned.profile or home.profile).exists():
            profile = read_profile(path).trusted(f"The profile {path.name}")
    return Config(settings, pinned.grabber or settings.grabber, profile, tuple(faults))
