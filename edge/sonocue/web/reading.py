"""What the page is told: one message, so that a picture never appears beside another's cue."""

import base64
from dataclasses import asdict
from typing import Any

from sonocue.exam.record import Record
from sonocue.exam.saved import SavedViews
from sonocue.exam.summary import described
from sonocue.exam.wording import headline
from sonocue.web.pictures import address
from sonocue.web.saved import identified
from sonocue.web.station import Station


def reading(station: Station) -> dict[str, Any]:
    now = station.snapshot  # once: the loop may swap it at any moment
    protocol, lesson = station.protocol, now.lesson
    return {
        "t": now.t,
        "state": now.advice.state,
        "cue": asdict(now.advice.cue) if now.advice.cue else None,
        "words": headline(now.advice, now.exam),
        "reason": now.advice.reason,
        "jpeg": base64.b64encode(now.jpeg).decode() if now.jpeg else None,
        "size_mm": [float(length) for length in now.size_mm],
        "side": now.side,
        "target": now.target,
        "paused": now.paused,
        "standby": now.standby,
        "exam": _exam(now.exam, station.saved_views(now.practice)) if now.exam else None,
        "home_title": protocol.views[protocol.home],
        "can_return": station.can_return,
        "practice": now.practice,
        "can_practise": station.can_practise,
        "lesson": {"step": lesson.step, "steps": lesson.steps} if lesson else None,
        "simulated_model": now.simulated_model,
        "images_per_s": now.images_per_s,
        "simulated": station.simulated or now.practice,
        "ring": station.ring(),
        "vibrating": station.vibrating(),
        "collar": station.collar_trouble,
        "tracking": asdict(now.tracking) if now.tracking else None,
        "sides": protocol.sides,
        "manual": station.manual,
        "managed": station.managed,
    }


def _exam(exam: Record, views: SavedViews) -> dict[str, Any]:
    saved = exam.returning
    return {
        "id": exam.id,
        "stage": exam.stage,
        "problem": exam.problem,
        "going_home": exam.going_home,
        "returning": identified(saved) | {"picture": address(exam, saved.clip)} if saved else None,
        "results": [
            described(one) | {"picture": address(exam, one.clip), "code": views.code_of(one.clip)}
            for one in exam.results
        ],
    }
