"""One line of the health view, of `sonocue doctor` and of the set-up sheet."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Check:
    id: str
    title: str
    status: Literal["pass", "warn", "fail"]
    value: str
    fix: str | None = None


@dataclass(frozen=True)
class Health:
    name: str
    ok: bool
    safe_mode: tuple[str, ...]  # what is broken, and how to mend it
    checks: list[Check]
    versions: dict[str, str]


def passed(checks: Iterable[Check]) -> bool:
    return all(check.status != "fail" for check in checks)
