"""How things stand with the collar, in words that say what to do about it."""

from dataclasses import dataclass
from enum import StrEnum

from sonocue_collar.firmware.protocol import Report
from sonocue_collar.firmware.settings import ANTICLOCKWISE, CLOCKWISE


class Condition(StrEnum):
    SEARCHING = "searching"
    ABSENT = "absent"
    BUSY = "busy"
    FORBIDDEN = "forbidden"
    SILENT = "silent"
    REPL = "repl"
    WRONG_VERSION = "wrong_version"
    NOT_MOUNTED = "not_mounted"
    READY = "ready"


class Direction(StrEnum):
    CLOCKWISE = "clockwise"
    ANTICLOCKWISE = "anticlockwise"

    @property
    def code(self) -> int:
        return CLOCKWISE if self is Direction.CLOCKWISE else ANTICLOCKWISE


_REASONS = {
    Condition.SEARCHING: "Looking for the collar.",
    Condition.ABSENT: "No collar found{at}. Check its USB cable, and that it has MicroPython.",
    Condition.BUSY: "Another program has the collar{at}. Stop it: it may be `sonocue run`.",
    Condition.FORBIDDEN: "This user may not open the collar{at}. Add it to the dialout group.",
    Condition.SILENT: "The collar{at} does not answer. Replug it, or run `sonocue collar flash`.",
    Condition.REPL: "The collar{at} is not running its firmware. Run `sonocue collar flash`.",
    Condition.WRONG_VERSION: "The collar{at} speaks another protocol. Run `sonocue collar flash`.",
    Condition.NOT_MOUNTED: "The collar{at} does not know where the marker is, so it gives no cues. "
    "Fit it in set-up, or run `sonocue collar set` with --rotation and --direction.",
    Condition.READY: "The collar{at} is ready.",
}


@dataclass(frozen=True)
class Status:
    condition: Condition
    port: str | None = None
    report: Report | None = None  # from its last reply, and only while it is answering

    @property
    def reason(self) -> str:
        reason = _REASONS[self.condition].format(at=f" at {self.port}" if self.port else "")
        if self.report and not self.report.motor_ok:
            return f"{reason} It cannot vibrate: check the motor's driver and wiring."
        return reason

    @property
    def trouble(self) -> str | None:
        well = self.condition == Condition.READY and self.report and self.report.motor_ok
        return None if well else self.reason

    @property
    def settings(self) -> dict[str, int | str | None] | None:
        """By name. A collar that has not been mounted has no rotation or direction."""
        if self.report is None:
            return None
        kept = self.report.settings
        way = next((way.value for way in Direction if way.code == kept.direction), None)
        return {**kept._asdict(), "direction": way, "rotation": kept.rotation if way else None}


class CollarError(OSError):
    """Something that a technician can put right. The message names the cause and the fix."""
