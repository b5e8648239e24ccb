"""The views of an exam, in order. Scans state them, and a bundle carries them on."""

from pydantic import BaseModel, ConfigDict, Field, model_validator

from sonocue.errors import InputError

NO_VIEW = "no_view"


class Protocol(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    views: dict[str, str] = Field(min_length=1, description="Each view's name and its wording")
    home: str = Field(description="The view that a lost operator goes back to")
    sides: tuple[str, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _home_is_a_view(self) -> "Protocol":
        if self.home not in self.views or NO_VIEW in self.views:
            raise ValueError(f"home must be one of the views, and no view may be {NO_VIEW!r}")
        return self

    @property
    def labels(self) -> tuple[str, ...]:
        return (*self.views, NO_VIEW)

    def view_index(self, view: str) -> int:
        return _index("view", view, tuple(self.views))

    def side_index(self, side: str) -> int:
        return _index("side", side, self.sides)


def _index(kind: str, name: str, names: tuple[str, ...]) -> int:
    if name not in names:
        raise InputError(f"There is no {kind} {name!r}: use one of {', '.join(names)}.")
    return names.index(name)
