"""The page on which landmarks are marked. It is for loopback alone, and keeps nothing."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from fastapi import APIRouter, FastAPI, Response
from pydantic import BaseModel

from sonocue.arrays import Image
from sonocue.tracked.placement import Pixels, Placer
from sonocue.tracked.rgbd import DepthFrame
from sonocue.web.app import create_tool_app

# A usual linear probe's face, 50 by 12 mm, and then a point beyond its marker.
_DRAWN_MM = np.array([[25, 6], [-25, 6], [-25, -6], [25, -6], [31, 0]])


class Marked(BaseModel):
    landmarks: dict[str, tuple[float, float]]


def create_place_app(
    placer: Placer,
    picture: Image,
    frame: DepthFrame,
    proposed: Pixels,
    accept: Callable[[Pixels], None],
) -> FastAPI:
    router, lens = APIRouter(), frame.intrinsics
    jpeg = cv2.imencode(".jpg", picture)[1].tobytes()

    @router.get("/placement")
    def setup() -> dict[str, Any]:
        return lens.model_dump(include={"width", "height"}) | {
            "side": placer.side,
            "task": placer.task,
            "landmarks": [
                {"name": name, "title": landmark.title, "hint": landmark.hint}
                for name, landmark in placer.rules.landmarks.items()
            ],
            "proposed": proposed,
        }

    @router.get("/placement/picture.jpg")
    def photograph() -> Response:
        return Response(jpeg, media_type="image/jpeg")

    @router.post("/placement/preview")
    def preview(marked: Marked) -> dict[str, Any]:
        pose = placer.in_camera(frame, marked.landmarks)
        *outline, marker = lens.pixels(_DRAWN_MM @ pose[:3, :2].T + pose[:3, 3]).tolist()
        return {"outline": outline, "marker": marker}

    @router.post("/placement/accept", status_code=204)
    def finish(marked: Marked) -> None:
        preview(marked)  # which refuses what gives no pose
        accept(marked.landmarks)

    return create_tool_app("/place/", router)
