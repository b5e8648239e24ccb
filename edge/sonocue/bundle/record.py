"""The store's one changing file, which says what each of its folders is for."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError

from sonocue.device.files import replacing

DEMO = "demo"
RECORD_FILE = "store.json"


class Entry(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    folder: str = Field(pattern=r"^(demo|[0-9a-f]{16}-[0-9a-f]{8})$")
    serial: NonNegativeInt = 0  # kept here, so that it still counts if the folder is damaged
    key: str | None = Field(default=None, description="The public key that signed it")
    unfinished_starts: NonNegativeInt = 0

    @property
    def id(self) -> str:
        return self.folder.partition("-")[0]


DEMO_ENTRY = Entry(folder=DEMO)


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal[1] = 1
    active: Entry | None = Field(description="None from damage until someone activates a model")
    previous: Entry | None = None
    staged: Entry | None = None
    notice: str | None = None

    @property
    def entries(self) -> list[Entry]:
        return [entry for entry in (self.active, self.previous, self.staged) if entry]

    @property
    def serials(self) -> dict[str, int]:
        """Those that an upload must exceed, by id. The demo's counts as 0: sites start at 1."""
        return {entry.id: entry.serial for entry in (self.active, self.previous) if entry}

    @property
    def spare(self) -> Entry | None:
        """What to fall back on. Never a later model, which somebody chose to go back from."""
        active, previous = self.active, self.previous
        return previous if active and previous and previous.serial < active.serial else None

    def but(self, **changes: Entry | str | None) -> Record:
        return self.model_copy(update=changes)

    def activating(self, entry: Entry) -> Record:
        """A second upload of the active bundle takes its place, and keeps the way back."""
        again = self.active and self.active.id == entry.id
        return Record(
            active=entry.model_copy(update={"unfinished_starts": 0}),
            previous=self.previous if again else self.active,
            staged=None if self.staged == entry else self.staged,
        )

    def counting(self, entry: Entry, unfinished_starts: int) -> Record:
        counted = entry.model_copy(update={"unfinished_starts": unfinished_starts})
        places = {"active": self.active, "previous": self.previous}
        return self.but(**{k: counted for k, e in places.items() if e and e.folder == entry.folder})


def read_record(folder: Path) -> Record:
    try:
        return Record.model_validate_json((folder / RECORD_FILE).read_bytes())
    except FileNotFoundError:
        return Record(active=None if any(folder.glob("[!.]*-*")) else DEMO_ENTRY)
    except OSError, ValidationError:
        return Record(active=None)


def write_record(folder: Path, record: Record) -> None:
    with replacing(folder / RECORD_FILE) as scratch:
        scratch.write_text(record.model_dump_json(indent=2), "utf-8")
