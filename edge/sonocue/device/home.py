"""The folder that holds all of one box's own files."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sonocue.device.access import read_known, reset_access
from sonocue.device.allowed import ALLOWED
from sonocue.device.audit import OLDER, Audit
from sonocue.device.certificate import fingerprint, make_certificate
from sonocue.device.files import SCRATCH, locking
from sonocue.device.keys import Keys
from sonocue.device.label import Label
from sonocue.device.records import read_record, set_aside_if_damaged, write_record
from sonocue.device.settings import Settings
from sonocue.errors import InputError, noting

CONSOLE = "console"


class Home:
    def __init__(self, folder: Path) -> None:
        self.folder = folder = folder.expanduser()
        self.access, self.certificate = folder / "access.json", folder / "tls.pem"
        self.audit, self.keys = folder / "audit.log", folder / "keys.json"
        self.profile, self._settings = folder / "profile.json", folder / "settings.json"
        self.bundles, self.saved = folder / "bundles", folder / "saved"

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        busy = (
            f"The box in {self.folder} is running: stop it first, "
            "with `sudo systemctl stop sonocue` if it is installed."
        )
        with locking(self.folder, busy):
            for left in self.folder.glob(f"{SCRATCH}*"):  # by a power cut, and maybe a secret
                shutil.rmtree(left, ignore_errors=True)
            yield

    def settings(self) -> Settings:
        return read_record(
            self._settings, Settings, "a technician can save them again on the page."
        )

    def settings_or_defaults(self) -> Settings:
        try:
            return self.settings()
        except InputError:
            return Settings()

    def save_settings(self, settings: Settings) -> None:
        set_aside_if_damaged(self._settings, Settings)
        write_record(self._settings, settings)

    def faults(self) -> list[str]:
        """Damage that locks people out, but does not stop guidance."""
        found = list[str]()
        with noting(found):
            read_known(self.access)
        with noting(found):
            Keys(self.keys).enrolled()
        with noting(found):
            if self.certificate.exists():
                fingerprint(self.certificate)
        return found

    def label(self, port: int) -> Label:
        name, secret = self.settings_or_defaults().name, read_known(self.access).secret
        return Label(name, port, fingerprint(self.certificate), secret)

    def reset_access(self) -> None:
        """The certificate stays if it is sound, so that inventories and browsers still know it."""
        reset_access(self.access)
        try:
            fingerprint(self.certificate)
        except InputError:
            make_certificate(self.certificate)
        Audit(self.audit).note(CONSOLE, CONSOLE, "Removed every account and tablet")

    def wipe(self) -> None:
        """Only what a box writes, in case the folder was named by mistake."""
        for folder in (self.saved, self.bundles):
            if folder.exists():
                shutil.rmtree(folder)
        records = self.access, self.keys, self.profile, self._settings, self.folder / ALLOWED
        others = self.certificate, self.audit, self.audit.with_suffix(OLDER)
        for file in (*records, *(record.with_suffix(".damaged") for record in records), *others):
            file.unlink(missing_ok=True)
        Audit(self.audit).note(CONSOLE, CONSOLE, "Wiped the box")
