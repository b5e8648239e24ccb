"""What is done to each box. Doing any of it twice does no more than doing it once."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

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
    serial: int | None = None  # of the active model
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
    active = models["active"] or {}
    notes = [
        f"{check['title']}: {check['value']}."
        for check in health["checks"]
        if check["status"] == "fail" or (check["status"] == "warn" and check["id"] != "model")
    ]
    notes += [check["fix"] for check in health["checks"] if check["id"] == "model" and check["fix"]]
    if models["exam_open"] and active.get("id") != models["running"]:
        notes.append("It takes up this model when its exam ends.")
    outcome = Outcome.WELL if health["ok"] else Outcome.UNWELL
    return Result(outcome, active.get("serial"), " ".join(notes))


def push(bundle: Path, wanted_id: str, remote: Remote) -> Result:
    models = remote.ask("GET", "/models")
    if not any(_holds(models[place], wanted_id) for place in ("active", "staged")):
        with bundle.open("rb") as file:
            models = remote.ask("PUT", "/models/staged", content=file, timeout=_PATIENCE_S)
    for place in ("active", "staged"):
        if _holds(models[place], wanted_id):
            return _activate(remote, models, models[place])
    raise InputError("Someone else changed its models meanwhile: check its page, and repeat.")


def roll_back(serial: int, remote: Remote) -> Result:
    models = remote.ask("GET", "/models")
    for place in ("active", "previous"):
        if models[place] and models[place]["serial"] == serial:
            return _activate(remote, models, models[place])
    raise InputError(f"Serial {serial} is not its previous model: see its page.")


def _holds(model: Any, wanted_id: str) -> bool:
    return bool(model and model["id"] == wanted_id and not model["damaged"])


def _activate(remote: Remote, models: Any, wanted: Any) -> Result:
    active, outcome = models["active"], Outcome.ALREADY
    if not _holds(active, wanted["id"]):
        if active and active["allowed"] and not wanted["allowed"]:
            detail = "It would stop giving cues: have a technician allow the model, and repeat."
            return Result(Outcome.HELD, active["serial"], detail)
        models = remote.ask("PUT", "/models/active", json={"id": wanted["id"]})
        outcome = Outcome.UPDATED
    deadline = time.monotonic() + _PATIENCE_S
    while models["loading"] and not models["exam_open"] and time.monotonic() < deadline:
        time.sleep(_POLL_S)
        models = remote.ask("GET", "/models")
    if models["running"] == wanted["id"]:
        detail = "" if wanted["allowed"] else "It gives no cues until a technician allows it."
        return Result(outcome, wanted["serial"], detail)
    if models["exam_open"] and _holds(models["active"], wanted["id"]):
        return Result(Outcome.WAITING, wanted["serial"], "It changes when its exam ends.")
    raise InputError(models["notice"] or "The model did not start: see the box's health.")
