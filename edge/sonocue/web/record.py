"""The page on which an expert marks views while recording. It is for loopback alone."""

from typing import Any

from fastapi import APIRouter, FastAPI
from pydantic import BaseModel

from sonocue.exam.protocol import NO_VIEW
from sonocue.scans.recording.recorder import Recorder
from sonocue.web.app import create_tool_app


class Mark(BaseModel):
    view: str


def create_record_app(recorder: Recorder) -> FastAPI:
    router, setup = APIRouter(), recorder.setup
    titles = setup.protocol.views | {NO_VIEW: "None of the views"}

    @router.get("/recording")
    def status() -> dict[str, Any]:
        return setup.model_dump(include={"subject", "side", "force", "camera"}) | {
            "frames": recorder.frames,
            "troubles": recorder.troubles,
            "views": [
                {"name": name, "title": title, "marks": recorder.marks.count(name)}
                for name, title in titles.items()
            ],
            "chosen": recorder.chosen,
            "weighing_s": recorder.weighing_s,
        }

    @router.post("/recording/marks", status_code=204)
    def mark(mark: Mark) -> None:
        recorder.mark(mark.view)

    router.post("/recording/undo", status_code=204)(recorder.undo)
    router.post("/recording/weigh", status_code=204)(recorder.weigh)
    router.post("/recording/stop", status_code=204)(recorder.stop)
    return create_tool_app("/record/", router)
