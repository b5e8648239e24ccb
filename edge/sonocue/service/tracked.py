"""Starts tracked mode, and says how it is. Whatever is wrong with it, the box still guides."""

import logging
from importlib.util import find_spec
from typing import TYPE_CHECKING

from sonocue.bundle.archive import Bundle
from sonocue.device.checks import Check
from sonocue.device.rig import Rig
from sonocue.errors import InputError, one_line

if TYPE_CHECKING:
    from sonocue.tracked.mode import TrackedMode

NO_PYIGTL = "The box cannot read a tracker until a technician installs pyigtl."


def start_tracked(bundle: Bundle, rig: Rig) -> TrackedMode | str:
    """Tracked mode, or why there is none."""
    if not find_spec("pyigtl"):
        return NO_PYIGTL
    try:
        from sonocue.tracked.mode import TrackedMode

        return TrackedMode(bundle, rig)
    except InputError as error:
        return str(error)
    except Exception as error:
        logging.getLogger(__name__).exception("Tracked mode did not start")
        return f"Tracked mode did not start ({one_line(error)}): ask a technician."


def tracked_checks(tracked: TrackedMode | str | None) -> list[Check]:
    if tracked is None:
        return []
    if isinstance(tracked, str):
        return [_check("tracker", "Tracker", "", "Video only", tracked)]
    sensors, rig = tracked.sensors, tracked.sensors.rig
    source = f"{rig.device} at {rig.address}"
    checks = [
        _check("tracker", "Tracker", source, "Video only", tracked.guide.trouble or sensors.trouble)
    ]
    if rig.force_device:
        use = "In use" if sensors.load else "Arriving, and unused until the probe is weighed"
        checks.append(_check("force", "Force sensor", use, "None", sensors.tracker.force_trouble))
    if camera := sensors.camera:
        mode, fix = camera.mode, "Plug it in, or choose one that offers MJPEG or YUYV."
        silent = fix if camera.trouble or mode is None else None
        checks.append(_check("camera", "Probe camera", str(mode), "No picture", silent))
    return checks


def _check(name: str, title: str, well: str, unwell: str, trouble: str | None) -> Check:
    if trouble:
        return Check(name, title, "warn", unwell, trouble)
    return Check(name, title, "pass", well)
