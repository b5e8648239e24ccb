"""What is done to each box. Doing any of it twice does no more than doing it once."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from sonocue.bundle.record import DEMO
from sonocue.errors import InputError
from sonocue.fleet.inventory import Listed
from sonocue.fleet.remote import Login, Remote, UnheardError, signed_in

_PATIENCE_S = 20 * 60.0  # a Pi's self-test, or a Jetson's first TensorRT engine
_POLL_S = 0.2


class Outcome(StrEnum):
    WELL = "well"
    UNWELL = "unwell"
    UPDATED = "updated"
    ALREADY = "already"
    WAITING = "waiting"
    HELD = "held"
    FAILED = "failed"
    UNHEARD = "unheard"
    UNTRIED = "untried"


DONE = (Outcome.WELL, Outcome.UPDATED, Outcome.ALREADY, Outcome.WAITING)


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    model: str | None = None  # the active one's serial number, or "demo"
    detail: str = ""


type Job = Callable[[Remote], Result]


def visit(box: Listed, login: Login, job: Job) -> Result:
    try:
        with signed_in(box, login) as remote:
            return job(remote)
    except UnheardError as error:
        return Result(Outcome.UNHEARD, detail=str(error))
    except InputError as error:
        return Result(Outcome.FAILED, detail=str(error))


def in_turn(boxes: Iterable[Listed], login: Login, job: Job) -> Iterator[Result]:
    """A box that is off says nothing against a model, so only a failure stops the rest."""
    stopped = False
    for box in boxes:
        result = Result(Outcome.UNTRIED) if stopped else visit(box, login, job)
        stopped |= result.outcome is Outcome.FAILED
        yield result


def status(remote: Remote) -> Result:
    health, models = remote.ask("GET", "/health"), remote.ask("GET", "/models")
    doubts = {check["id"]: check for check in health["checks"] if check["status"] != "pass"}
    notes = [
        check["fix"] if name == "model" else f"{check['title']}: {check['value']}."
        for name, check in doubts.items()
    ]
    if models["exam_open"] and not _holds(models["active"], models["running"]):
        notes.append("It takes up this model when its exam ends.")
    well = health["ok"] and not doubts.keys() & {"model", "guidance"}
    return Result(
        Outcome.WELL if well else Outcome.UNWELL, _name(models["active"]), " ".join(notes)
    )


def push(bundle: Path, wanted_id: str, remote: Remote) -> Result:
    models = remote.ask("GET", "/models")
    if not any(_holds(models[place], wanted_id) for place in ("active", "staged")):
        with bundle.open("rb") as file:
            models = remote.ask("PUT", "/models/staged", content=file, timeout=_PATIENCE_S)
    for place in ("active", "staged"):
        if _holds(models[place], wanted_id):
            return _activate(remote, models, models[place])
    raise InputError("Someone else changed its models meanwhile: check its page, and repeat.")


def roll_back(name: str, remote: Remote) -> Result:
    models = remote.ask("GET", "/models")
    for place in ("active", "previous"):
        if _name(models[place]) == name:
            return _activate(remote, models, models[place])
    previous = _name(models["previous"]) or "none"
    raise InputError(f"Its previous model is {previous}, not {name}: see its page.")


def _name(model: Any) -> str | None:
    """The demo has a serial number too, which a site's own may share."""
    if model is None:
        return None
    return DEMO if model["id"] == DEMO else str(model["serial"])


def _holds(model: Any, wanted_id: str) -> bool:
    return bool(model and model["id"] == wanted_id and not model["damaged"])


def _activate(remote: Remote, models: Any, wanted: Any) -> Result:
    active, outcome = models["active"], Outcome.ALREADY
    if not _holds(active, wanted["id"]):
        if active and active["allowed"] and not wanted["allowed"]:
            detail = "It would stop giving cues: have a technician allow the model, and repeat."
            return Result(Outcome.HELD, _name(active), detail)
        models = remote.ask("PUT", "/models/active", json={"id": wanted["id"]})
        outcome = Outcome.UPDATED
    deadline = time.monotonic() + _PATIENCE_S
    while models["loading"] and not models["exam_open"] and time.monotonic() < deadline:
        time.sleep(_POLL_S)
        models = remote.ask("GET", "/models")
    if models["running"] == wanted["id"]:
        detail = "" if wanted["allowed"] else "It gives no cues until a technician allows it."
        return Result(outcome, _name(wanted), detail)
    if models["exam_open"] and _holds(models["active"], wanted["id"]):
        return Result(Outcome.WAITING, _name(wanted), "It changes when its exam ends.")
    raise InputError(models["notice"] or "The model did not start: see the box's health.")
