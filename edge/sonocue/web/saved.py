"""Saving a view, and returning to one. These routes block, so each runs on a worker thread."""

import datetime
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict

from sonocue.errors import BusyError, InputError
from sonocue.exam.events import Return
from sonocue.exam.record import SavedView
from sonocue.exam.saved import Entry
from sonocue.exam.view_file import Label
from sonocue.guide import NO_EXAMINER
from sonocue.web.station import Current, Station
from sonocue.web.summaries import open_exam

router = APIRouter(prefix="/saved", tags=["operator"])


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Save(_Body):
    exam: str
    side: str
    view: str


class Lookup(_Body):
    code: str


class Confirmation(Lookup):
    side: str
    view: str
    date: datetime.date
    today: datetime.date


def _recall(station: Station, code: str, practice: bool) -> SavedView:
    if (now := station.snapshot).standby:
        raise BusyError(now.advice.reason)
    if not station.can_return:
        raise InputError(NO_EXAMINER)
    saved, protocol = station.saved_views(practice).load(code), station.protocol
    if saved.side not in protocol.sides or saved.view not in protocol.views:
        raise InputError(
            f"This box's model has no “{saved.title}” on the {saved.side} side: "
            "ask a technician for a model that has."
        )
    return saved


@router.post("")
def save(station: Current, body: Save) -> dict[str, str]:
    now = station.snapshot
    exam = open_exam(now, body.exam)
    for result in exam.results:
        if (result.side, result.view) == (body.side, body.view) and result.clip and exam.date:
            saved = SavedView(result.side, result.view, result.title, exam.date, result.clip)
            return {"code": station.saved_views(now.practice).save(saved)}
    raise InputError("That view has no picture yet: reach it first.")


@router.get("")
def listing(station: Current) -> Response:
    entries = station.saved_views(station.snapshot.practice).entries()
    return JSONResponse([_listed(entry) for entry in entries])


@router.delete("/{saved_id}", status_code=204)
def delete(station: Current, saved_id: str) -> None:
    station.saved_views(station.snapshot.practice).delete(saved_id)


@router.post("/lookup")
def lookup(station: Current, body: Lookup) -> dict[str, str]:
    return identified(_recall(station, body.code, station.snapshot.practice))


@router.post("/return", status_code=204)
def go_back(station: Current, body: Confirmation) -> None:
    practice = station.snapshot.practice
    saved = _recall(station, body.code, practice)
    if (body.side, body.view, body.date) != (saved.side, saved.view, saved.date):
        raise InputError(
            "The side, view or date is not that of the saved view: check the patient's code."
        )
    station.ask(Return(saved, body.today, practice))


def identified(saved: SavedView | Label) -> dict[str, str]:
    return {"side": saved.side, "view": saved.view, "title": saved.title, "date": str(saved.date)}


def _listed(entry: Entry) -> dict[str, Any]:
    unknown = dict.fromkeys(("side", "view", "title", "date"))
    return {
        "id": entry.id,
        "hint": f"{entry.hint}..",
        **(identified(entry.label) if entry.label else unknown),
        "damaged": entry.label is None,
        "problem": entry.problem,
    }
