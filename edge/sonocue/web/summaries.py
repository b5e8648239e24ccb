"""The open exam's pictures and summary. These routes block, so each runs on a worker thread."""

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse, JSONResponse

from sonocue.errors import NotFoundError
from sonocue.exam.record import Record
from sonocue.exam.summary import POLICY, Summary
from sonocue.exam.view_file import png
from sonocue.snapshot import Snapshot
from sonocue.web.pictures import named
from sonocue.web.station import Current, Station

router = APIRouter(prefix="/exam/{exam_id}", tags=["operator"])


def open_exam(now: Snapshot, exam_id: str) -> Record:
    if now.exam is None or now.exam.id != exam_id:
        raise NotFoundError("That exam has been closed, and the box has forgotten it.")
    return now.exam


def _summary(station: Station, exam_id: str) -> Summary:
    now = station.snapshot
    code_of, simulated = station.saved_views(now.practice).code_of, station.simulated
    exam = open_exam(now, exam_id)
    return Summary(exam, code_of, simulated or now.practice, now.simulated_model)


@router.get("/pictures/{name}.png")
def picture(station: Current, exam_id: str, name: str) -> Response:
    clip = named(open_exam(station.snapshot, exam_id), name)
    if clip is None:
        raise NotFoundError("That picture has been replaced by a better one.")
    return Response(png(clip.picture()), media_type="image/png")


@router.get("/summary.json")
def as_json(station: Current, exam_id: str) -> Response:
    return JSONResponse(_summary(station, exam_id).fields())


@router.get("/summary.html")
def as_page(station: Current, exam_id: str) -> Response:
    policy = f"{POLICY}; form-action 'none'; frame-ancestors 'none'"
    return HTMLResponse(
        _summary(station, exam_id).page(), headers={"Content-Security-Policy": policy}
    )


@router.get("/summary.zip")
def as_zip(station: Current, exam_id: str) -> Response:
    made = _summary(station, exam_id)
    kind = "sonocue-simulated" if made.simulated_patient else "sonocue"
    disposition = f'attachment; filename="{kind}-{made.exam.date or "undated"}.zip"'
    return Response(
        made.zipped(),
        headers={"Content-Disposition": disposition},
        media_type="application/zip",
    )
