"""Who may do what."""

from dataclasses import dataclass
from enum import StrEnum


class Role(StrEnum):
    """Each may do all that those before it may."""

    OPERATOR = "operator"
    MAINTAINER = "maintainer"
    TECHNICIAN = "technician"

    def covers(self, other: Role) -> bool:
        return list(Role).index(self) >= list(Role).index(other)


@dataclass(frozen=True)
class Caller:
    name: str
    role: Role
    id: str | None = None  # of the account or the tablet
