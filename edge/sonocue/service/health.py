"""How the running box is, and what to do about each problem."""

import time
from functools import partial

from sonocue.device.board import versions
from sonocue.device.checks import Check, Health, passed
from sonocue.errors import noting
from sonocue.guidance.cues import State
from sonocue.pipeline import MAX_AGE_S
from sonocue.service.box import Box
from sonocue.service.standby import SETTING_UP, STARTING
from sonocue.service.tracked import tracked_checks
from sonocue_collar.status import Condition

_SLOW_S = MAX_AGE_S / 2


def health(box: Box) -> Health:
    checks = [
        *(check(box) for check in (_signal, _frame_age, _profile, _collar, _model, _provider)),
        *tracked_checks(box.tracked),
        *box.board.checks(),
        _files(box),
    ]
    if (why := box.station.snapshot.advice) in (SETTING_UP, STARTING):
        checks.append(Check("guidance", "Guidance", "warn", "Standing by", why.reason))
    return Health(box.config.settings.name, passed(checks), box.faults, checks, versions())


def _signal(box: Box) -> Check:
    check, station = partial(Check, "signal", "Video signal"), box.station
    advice = box.standby.shut if station is box.standby else station.snapshot.advice
    trouble = advice.reason if advice and advice.state is State.NO_SIGNAL else None
    if station.snapshot.practice:  # whose signs are only shown
        trouble = box.video.trouble
    mode = box.video.mode
    if trouble or mode is None:
        return check("fail", str(mode or "None"), trouble or "Wait for the grabber to start.")
    return check("pass", str(mode))


def _frame_age(box: Box) -> Check:
    """Of the frame behind what is showing now, from its arrival at the box."""
    check, given_t = partial(Check, "frame_age", "Frame age"), box.video.given_t
    if given_t is None or box.video.trouble:
        return check("fail", "No frames", "Mend the video signal first.")
    age_s = time.monotonic() - given_t
    if age_s <= _SLOW_S:
        return check("pass", f"{1000 * age_s:.0f} ms")
    fix = "Check the temperature and the supply, and put the grabber in a USB port of its own."
    return check("warn" if age_s <= MAX_AGE_S else "fail", f"{1000 * age_s:.0f} ms", fix)


def _profile(box: Box) -> Check:
    check, profile = partial(Check, "profile", "Scanner profile"), box.config.profile
    if profile is None:
        return check("fail", "None", "Teach or import one in set-up.")
    depths = ", ".join(f"{depth.size_mm[1]:g}" for depth in profile.depths)
    return check("pass", f"Marker on the {profile.marker}; {depths} mm deep")


def _collar(box: Box) -> Check:
    check, status = partial(Check, "collar", "Collar"), box.link.status
    if status.trouble is None:
        return check("pass", "Ready")
    ready = status.condition == Condition.READY
    value = "No vibration" if ready else status.condition.replace("_", " ").capitalize()
    return check("fail", value, status.trouble)


def _model(box: Box) -> Check:
    check, running = partial(Check, "model", "Model"), box.running
    if running is None:
        if not box.started:
            return check("fail", "Loading", "Wait: the first start compiles for some minutes.")
        return check("fail", "None", "Upload or activate a model on the page.")
    manifest = running.guide.bundle.manifest
    value = f"Serial {manifest.serial} ({running.id})"
    value += ", trained on simulation alone" if manifest.simulated else ""
    if not box.allowed:
        return check("warn", value, "It gives no cues until a technician allows it.")
    doubts = list[str]()
    with noting(doubts):
        shelf, keys = box.store.shelf(), {None, *(key.id for key in box.keys.enrolled())}
        doubts += [shelf.notice] if shelf.notice else []
        if shelf.active.key_id not in keys:
            doubts.append("The key that signed it has been revoked: replace the model.")
    return check("warn", value, doubts[0]) if doubts else check("pass", value)


def _provider(box: Box) -> Check:
    check, running = partial(Check, "provider", "Encoder runs on"), box.running
    if running is None:
        return check("warn", "Nothing yet", "It needs a model.")
    ran = running.guide.bundle.encoder.provider
    if ran == running.provider:
        return check("pass", ran)
    fix = f"Install a build of ONNX Runtime that has {running.provider}, or choose {ran}."
    if running.provider == "litert":
        fix = f"Choose {ran}: LiteRT could not run this model, and the service's log says why."
    return check("warn", f"{ran}, though {running.provider} was chosen", fix)


def _files(box: Box) -> Check:
    check = partial(Check, "files", "The box's files")
    found = *box.faults, *box.home.faults(), box.access.problem, box.audit.problem
    faults = list(dict.fromkeys(filter(None, found)))
    return check("fail", "Damaged", " ".join(faults)) if faults else check("pass", "Sound")
