"""`sonocue bundle keygen`, `sign`, `inspect`, `verify` and `selftest`."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sonocue.cli.console import JsonOption, ProviderOption, notes, print_json
from sonocue.device.files import replacing, require_new
from sonocue.errors import InputError

if TYPE_CHECKING:
    from sonocue.bundle.trial import Verdict

bundle_app = typer.Typer(help="Sign and check the file that holds a model.")

_PASSPHRASE_VARIABLE = "SONOCUE_PASSPHRASE"
_Bundle = Annotated[Path, typer.Argument(metavar="BUNDLE", exists=True, dir_okay=False)]
_BundleOrDemo = Annotated[
    Path | None,
    typer.Argument(metavar="[BUNDLE]", exists=True, dir_okay=False, show_default="the demo bundle"),
]


@bundle_app.command()
def keygen(
    name: Annotated[Path, typer.Argument(help="It writes NAME.key and NAME.pub.")],
    passphrase: Annotated[
        bool, typer.Option("--passphrase", help="Ask for one, to encrypt the private key.")
    ] = False,
) -> None:
    """Make a private key for signing, and a public one for a technician to enrol."""
    from sonocue.bundle.keys import write_keys
    from sonocue.bundle.signature import key_id

    stem = str(name).removesuffix(".key").removesuffix(".pub")
    private, public = Path(f"{stem}.key"), Path(f"{stem}.pub")
    if name.is_dir() or not private.parent.is_dir():
        raise InputError(f"Cannot write {private}: name a file in a folder that exists.")
    key = write_keys(private, public, _passphrase(confirm=True) if passphrase else None)
    notes.print(f"Made the key {key_id(key)}. Keep {private} secret, and have {public} enrolled.")


@bundle_app.command()
def sign(
    bundle: _Bundle,
    key: Annotated[Path, typer.Option(metavar="FILE.key", help="The private key.")],
    out: Annotated[Path | None, typer.Option(show_default="BUNDLE itself")] = None,
) -> None:
    """Sign a bundle, in place of any signature that it has."""
    from sonocue.bundle import signature
    from sonocue.bundle.keys import read_private_key
    from sonocue.bundle.members import open_members

    private, out = read_private_key(key, _passphrase), out or bundle
    require_new(out, force=True)
    if out.exists() and not out.samefile(bundle):
        raise InputError(f"{out} is there already: choose another name.")
    with open_members(bundle) as members:
        members.check()  # or the signature would vouch for damage
    with replacing(out) as scratch:
        shutil.copyfile(bundle, scratch)
        signature.sign(scratch, private)
    notes.print(f"Signed {out} with the key {signature.key_id(signature.public_key(private))}.")


@bundle_app.command()
def inspect(bundle: _BundleOrDemo = None, json: JsonOption = False) -> None:
    """Show what a bundle says of itself, and who signed it. Nothing in it is run."""
    from sonocue.bundle.archive import DEMO_BUNDLE
    from sonocue.bundle.manifest import CLIPS, EXAMINER
    from sonocue.bundle.members import open_members
    from sonocue.bundle.signature import UnsignedError, key_id, signer

    bundle = bundle or DEMO_BUNDLE
    try:
        signed_by = key_id(signer(bundle))
    except UnsignedError:
        signed_by = None
    with open_members(bundle) as members:
        manifest, card = members.manifest, members.card()
    facts = {
        "id": members.id,
        **manifest.model_dump(include={"format", "serial", "simulated"}),
        "views": list(manifest.protocol.views),
        "sides": list(manifest.protocol.sides),
        "examiner": all(name in manifest.members for name in EXAMINER),
        "clips": CLIPS in manifest.members,
        "key_id": signed_by,
        "packed_bytes": bundle.stat().st_size,
        "unpacked_bytes": members.unpacked_bytes,
    }
    if json:
        return print_json(facts | {"card": card})
    text = "".join(f"{name:16}{_plainly(value)}\n" for name, value in facts.items()) + "\n" + card
    # A stranger's card must not be able to send commands to the terminal.
    return print("".join(c for c in text if c.isprintable() or c == "\n"), end="")


@bundle_app.command()
def verify(
    bundle: _Bundle,
    key: Annotated[
        list[Path], typer.Option(metavar="FILE.pub", help="A key to trust. Repeatable.")
    ],
    provider: ProviderOption = "cpu",
    json: JsonOption = False,
) -> None:
    """Check a bundle as a box with no other model would, self-test included."""
    from sonocue.bundle.admit import admit
    from sonocue.bundle.keys import read_public_key
    from sonocue.bundle.signature import key_id
    from sonocue.bundle.trial import Verdict

    keys = [read_public_key(path) for path in key]
    with TemporaryDirectory() as scratch:
        try:
            passed = admit(bundle, Path(scratch, "unpacked"), keys, {}, provider)
        except InputError as error:
            return _report(Verdict(failure=str(error)), json)
    signer, serial = key_id(passed.key), passed.manifest.serial
    if not json:
        print(f"Bundle {passed.id}, serial number {serial}, is signed by the key {signer}.")
    return _report(passed.verdict, json, id=passed.id, serial=serial, key_id=signer)


@bundle_app.command()
def selftest(
    bundle: _BundleOrDemo = None, provider: ProviderOption = "cpu", json: JsonOption = False
) -> None:
    """Run a bundle's self-test on this machine. It needs no signature."""
    from sonocue.bundle.archive import DEMO_BUNDLE
    from sonocue.bundle.members import open_members
    from sonocue.bundle.trial import Verdict, run_trial

    with TemporaryDirectory() as scratch:
        try:
            with open_members(bundle or DEMO_BUNDLE) as members:
                members.unpack(Path(scratch))
        except InputError as error:
            return _report(Verdict(failure=str(error)), json)
        # Unlike a box, a workstation may have no idle time for hours.
        return _report(run_trial(Path(scratch), provider, os.SCHED_OTHER), json)


def _report(verdict: Verdict, json: bool, **facts: Any) -> None:
    if json:
        result = verdict.model_dump(exclude={"figures"}) | verdict.figures
        print_json({"passed": not verdict.failure, **facts, **result})
    if verdict.failure:
        raise InputError(verdict.failure)
    if not json:
        print(
            f"It passed the self-test on {verdict.provider}, with {verdict.figures['clips']} clips."
        )


def _passphrase(confirm: bool = False) -> str:
    return os.environ.get(_PASSPHRASE_VARIABLE) or str(
        typer.prompt("Passphrase", hide_input=True, confirmation_prompt=confirm, err=True)
    )


def _plainly(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case list():
            return ", ".join(value)
    return "none" if value is None else str(value)
