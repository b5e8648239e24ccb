"""Decides, on each turn of the loop, whether the box guides or stands by."""

import shutil
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

from sonocue.appliance import Appliance
from sonocue.bundle.manifest import Manifest
from sonocue.bundle.store import Store
from sonocue.capture.grabber import Grabber
from sonocue.device.access import Access
from sonocue.device.allowed import identity, is_allowed, set_allowed
from sonocue.device.audit import Audit
from sonocue.device.board import Board
from sonocue.device.home import Home
from sonocue.device.keys import Keys
from sonocue.device.label import HTTPS_PORT, Label
from sonocue.device.memory import release_freed
from sonocue.device.sessions import Sessions
from sonocue.device.settings import Settings
from sonocue.device.throttle import Throttle
from sonocue.errors import BusyError, noting
from sonocue.exam.saved import SavedViews
from sonocue.guidance.cues import Advice
from sonocue.screen.box import Size
from sonocue.service.config import Config, Pinned, read_config
from sonocue.service.models import Running, load
from sonocue.service.standby import NOT_SET_UP, SETTING_UP, STARTING, Standby, safe_mode
from sonocue.service.tracked import start_tracked
from sonocue.setup.session import Setup
from sonocue_collar.link import Link

if TYPE_CHECKING:
    from sonocue.tracked.mode import TrackedMode

_BOARD_EVERY_S = 1.0
_ROOM_BYTES = 100 << 20  # enough to unpack the demo model
_LONGEST_LOAD_S = 15 * 60.0  # a Jetson may build a TensorRT engine


class Box:
    """The page's threads change its files and call `refresh`. Only the loop changes stations."""

    def __init__(
        self,
        home: Home,
        pinned: Pinned,
        open_video: Callable[[str | None, Size], Grabber],
        link: Link,
    ) -> None:
        self.home, self.pinned, self.link = home, pinned, link
        self.config = read_config(home, pinned)
        # Early, because many grabbers look unplugged to the scanner until they stream.
        self.video = open_video(self.config.grabber, self.config.screen)
        self.access, self.audit = Access(home.access), Audit(home.audit)
        self.sessions, self.throttle = Sessions(self.access), Throttle()
        self.keys, self.board = Keys(home.keys), Board(home.folder)
        self.store = Store(home.bundles, lambda: [key.public for key in self.keys.enrolled()])
        self._saved = SavedViews(home.saved)
        self.standby = Standby(self.video, link, self._saved)
        self.station: Appliance | Standby = self.standby
        self.running: Running | None = None
        self.tracked: TrackedMode | str | None = None  # or why it could not start
        self.setup: Setup | None = None
        self.https_port = HTTPS_PORT
        self.started = self.allowed = False
        self.faults: tuple[str, ...] = ()
        self._lock, self._loader = threading.Lock(), ThreadPoolExecutor(1, "model")
        self._loading: Future[Running | str] | None = None
        self._withdrawn: frozenset[str] = frozenset()
        self._noticed: Config | None = None
        self._stale, self._model_faults, self._board_at = True, list[str](), 0.0
        self._loading_at, self._wants_room = 0.0, False

    @property
    def exam_open(self) -> bool:
        station = self.station
        return isinstance(station, Appliance) and station.busy

    @property
    def loading(self) -> bool:
        """True until the loop has acted on the last `refresh`."""
        return self.config is not self._noticed or self._stale or self._loading is not None

    @property
    def responsive(self) -> bool:
        """False until the first load ends, and if a later one hangs."""
        hung = self._loading and time.monotonic() - self._loading_at > _LONGEST_LOAD_S
        return self.started and not hung

    def allows(self, manifest: Manifest) -> bool:
        withdrawn = manifest.simulated and identity(manifest) in self._withdrawn
        return not withdrawn and is_allowed(self.home.folder, manifest)

    def allow(self, manifest: Manifest, allowed: bool) -> None:
        """A withdrawal holds for this run even if the disk will not take it."""
        name = {identity(manifest)}
        try:
            self._withdrawn |= set() if allowed else name
            set_allowed(self.home.folder, manifest, allowed, mend=True)
            self._withdrawn -= name
        finally:
            self.refresh()

    def label(self) -> Label:
        return self.home.label(self.https_port)

    def refresh(self) -> None:
        """A withdrawn permission acts at once. All else waits until no exam is open."""
        with self._lock:
            self.config = read_config(self.home, self.pinned)

    def open_setup(self) -> Setup:
        with self._lock:
            if self.exam_open:
                raise BusyError("An exam or practice is open: close it on the operator's page.")
            self.setup = setup = self.setup or Setup(self.standby, self.link)
            return setup

    def step(self) -> None:
        config = self.config  # once: the page may swap it at any moment
        self._keep_up(config)
        station = self._choose(config)
        if isinstance(station, Advice):
            self.station = self.standby
            self.standby.step(station)
        else:
            self.station = station
            station.step()
        if time.monotonic() >= self._board_at:
            self._board_at = time.monotonic() + _BOARD_EVERY_S
            self.board.watch()
            if self.station.snapshot.target is None:  # so no cue is waiting
                release_freed()

    def close(self) -> None:
        self.video.close()
        self._loader.shutdown()
        self._stop_tracking()

    def _load(self, settings: Settings) -> Running | str:
        """Away from the loop, which stands by meanwhile."""
        self._stop_tracking()
        loaded = load(self.store, self.pinned.bundle, settings.provider, self.running)
        if isinstance(loaded, Running) and settings.rig:
            self.tracked = start_tracked(loaded.guide.bundle, settings.rig)
        return loaded

    def _stop_tracking(self) -> None:
        tracked, self.tracked = self.tracked, None
        if tracked and not isinstance(tracked, str):
            tracked.sensors.close()

    def _keep_up(self, config: Config) -> None:
        if config is not self._noticed:
            self._stale, self._noticed = True, config
            self._judge(config)
        if self._loading and self._loading.done():
            loaded = self._loading.result()
            self.running = loaded if isinstance(loaded, Running) else None
            self._model_faults = [loaded] if isinstance(loaded, str) else []
            self._judge(config)
            self._loading, self.started = None, True
            self._wants_room = self.running is None and not self._has_room()
        if self._wants_room and self._has_room():
            self._wants_room, self._stale = False, True
        if self._stale and not self._loading and not self.exam_open:
            self.video.choose(config.grabber, config.screen)
            self.standby.watch(config.profile)
            self._loading, self._stale = self._loader.submit(self._load, config.settings), False
            self._loading_at = time.monotonic()
        if (setup := self.setup) and setup.lapsed:
            self.setup = None

    def _has_room(self) -> bool:
        return shutil.disk_usage(self.home.folder).free >= _ROOM_BYTES

    def _judge(self, config: Config) -> None:
        faults, allowed = [*config.faults, *self._model_faults], False
        with noting(faults):
            if self.running:
                allowed = self.allows(self.running.guide.bundle.manifest)
        self.faults, self.allowed = tuple(faults), allowed
        if isinstance(self.station, Appliance):
            self.station.retire(allowed)

    def _choose(self, config: Config) -> Appliance | Advice:
        """The appliance, or why the box must stand by."""
        if self.setup:
            return SETTING_UP
        if self._loading:
            return STARTING
        if isinstance(self.station, Appliance):
            return self.station
        if self.faults or self.running is None:
            return safe_mode(self.faults[0])
        if config.profile is None:
            return NOT_SET_UP
        parts = self.running.guide, config.profile, self.video, self.link, self._saved
        return Appliance(*parts, self.allowed, tracked=self.tracked)
