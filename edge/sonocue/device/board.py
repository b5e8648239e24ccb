"""The computer's own health. A missing sensor is never taken for a good reading."""

import os
import platform
import shutil
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import packages_distributions, version
from pathlib import Path

from sonocue.device.checks import Check

SYSFS = Path("/sys")
_WARM_C, _THROTTLED_C = 75, 80
_LOW_BYTES, _FULL_BYTES = 1 << 30, 100 << 20
_LIBRARIES = ("sonocue", "onnxruntime", "ai_edge_litert", "numba", "usearch", "cv2", "numpy")


class Board:
    def __init__(self, state: Path, sysfs: Path = SYSFS) -> None:
        self._state, self._zone = state, sysfs / "class/thermal/thermal_zone0/temp"
        monitors = sysfs.glob("class/hwmon/*/name")
        alarms = (
            name.with_name("in0_lcrit_alarm") for name in monitors if _read(name) == "rpi_volt"
        )
        self._alarm, self._sagged = next(alarms, None), False

    def watch(self) -> str | None:
        """Call it every second or so: the alarm clears itself once the supply recovers."""
        alarm = _read(self._alarm) if self._alarm else None
        self._sagged |= alarm == "1"
        return alarm

    def checks(self) -> list[Check]:
        return [self._temperature(), self._supply(), self._disk()]

    def _temperature(self) -> Check:
        check, reading = partial(Check, "temperature", "Temperature"), _read(self._zone)
        if not reading:
            return check("warn", "No sensor", "Keep the box's vents clear.")
        degrees = int(reading) / 1000
        if degrees < _WARM_C:
            return check("pass", f"{degrees:.0f} °C")
        fix = f"Clear its vents, or fit a fan: it slows down from {_THROTTLED_C} °C."
        return check("warn" if degrees < _THROTTLED_C else "fail", f"{degrees:.0f} °C", fix)

    def _supply(self) -> Check:
        check, alarm = partial(Check, "supply", "Power supply"), self.watch()
        fix = "Use the board maker's own supply, with a short cable."
        if alarm is None:
            return check("warn", "No sensor", fix)
        if alarm == "1":
            return check("fail", "Under-voltage now", fix)
        if self._sagged:
            return check("warn", "Under-voltage since it started", fix)
        return check("pass", "No under-voltage")

    def _disk(self) -> Check:
        nearest = next(path for path in (self._state, *self._state.parents) if path.exists())
        check, free = partial(Check, "disk", "Disk"), shutil.disk_usage(nearest).free
        if os.statvfs(nearest).f_flag & os.ST_RDONLY:  # as a worn card becomes
            return check("fail", "Read-only", "Restart the box. If that lasts, replace its card.")
        if free >= _LOW_BYTES:
            return check("pass", f"{free / 1e9:.1f} GB free")
        fix = "Delete saved views that are no longer needed, or use a larger card."
        return check("warn" if free >= _FULL_BYTES else "fail", f"{free / 1e6:.0f} MB free", fix)


@cache
def versions() -> dict[str, str]:
    """By whichever package brought each library, since a Jetson's runtime has another name."""
    packages = packages_distributions()
    names = [packages.get(library, [library])[0] for library in _LIBRARIES]
    return {name: version(name) for name in names} | {
        "Python": platform.python_version(),
        "system": f"{platform.system()} {platform.release()} on {platform.machine()}",
    }


def _read(path: Path) -> str | None:
    with suppress(OSError):
        return path.read_text().strip()
    return None
