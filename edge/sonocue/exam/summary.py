"""An exam's summary, to take away: as JSON, as a printable page, and both with the pictures."""

import base64
import io
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from zipfile import ZipFile, ZipInfo

from jinja2 import Environment, PackageLoader, StrictUndefined

from sonocue.exam.clip import Clip
from sonocue.exam.record import Record, Result
from sonocue.exam.view_file import png

FORMAT = 1
NOTICE = "For research and training. Not a medical device."
POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'"

_TEMPLATES = Environment(
    loader=PackageLoader(__package__, "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass(frozen=True)
class Summary:
    exam: Record
    code_of: Callable[[Clip | None], str | None]
    simulated_patient: bool
    simulated_model: bool

    def fields(self) -> dict[str, Any]:
        exam = self.exam
        return {
            "format": FORMAT,
            "notice": NOTICE,
            "date": exam.date.isoformat() if exam.date else None,
            "simulated_patient": self.simulated_patient,
            "simulated_model": self.simulated_model,
            "return_to_date": exam.returning.date.isoformat() if exam.returning else None,
            "results": [
                described(result)
                | {
                    "picture": _file_name(number, result) if result.clip else None,
                    "size_mm": list(map(float, result.clip.size_mm)) if result.clip else None,
                    "code": self.code_of(result.clip),
                }
                for number, result in enumerate(exam.results, 1)
            ],
        }

    def page(self) -> str:
        return "".join(self._page(self._pictures()))

    def zipped(self) -> bytes:
        pictures, buffer = self._pictures(), io.BytesIO()
        with ZipFile(buffer, "w") as archive:  # undated, because the box's clock may be wrong
            archive.writestr(ZipInfo("summary.json"), json.dumps(self.fields(), indent=2))
            with archive.open(ZipInfo("summary.html"), "w") as page:
                page.writelines(part.encode() for part in self._page(pictures))
            for name, data in pictures.items():
                archive.writestr(ZipInfo(name), data)
        return buffer.getvalue()

    def _page(self, pictures: dict[str, bytes]) -> Iterator[str]:
        """In parts, since the whole holds every picture again."""
        return _TEMPLATES.get_template("summary.html").generate(
            self.fields(),
            base64_of=lambda name: base64.b64encode(pictures[name]).decode(),
            policy=POLICY,
        )

    def _pictures(self) -> dict[str, bytes]:
        return {
            _file_name(number, result): png(result.clip.picture())
            for number, result in enumerate(self.exam.results, 1)
            if result.clip
        }


def described(result: Result) -> dict[str, Any]:
    return {
        "side": result.side,
        "view": result.view,
        "title": result.title,
        "outcome": result.outcome.value,
        "time_s": None if result.time_s is None else round(float(result.time_s), 1),
        "tries": result.tries,
    }


def _file_name(number: int, result: Result) -> str:
    """A bundle may call a side or a view anything, so the number is what keeps names apart."""
    words = re.sub(r"[^A-Za-z0-9_]+", "-", f"{result.side} {result.view}")[:60].strip("-")
    return f"{number:02}-{words}.png"
