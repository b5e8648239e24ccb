"""Pins and fetches conda-forge's Python, and the micromamba that unpacks it on the box.

    conda_forge.py pin ARCH PYTHON_VERSION > PINS
    conda_forge.py fetch PINS KIT

PINS is in the format of sha256sum. This runs on the box's own Python, which may be 3.10.
"""

import asyncio
import hashlib
import sys
import tarfile
from pathlib import Path

from rattler import BuildString, Channel, Client, GenericVirtualPackage, PackageName, Version, solve
from rattler.package_streaming import download_to_path

CHANNEL = Channel("conda-forge")
PLATFORMS = {"aarch64": "linux-aarch64", "x86_64": "linux-64"}
OLDEST_BOX = {"__glibc": "2.35", "__linux": "5.15", "__unix": "0"}  # JetPack 6


async def pin(arch: str, python_version: str) -> None:
    box = [
        GenericVirtualPackage(PackageName(name), Version(version), BuildString("0"))
        for name, version in OLDEST_BOX.items()
    ]
    specs = [f"python {python_version}.* *_cp{python_version.replace('.', '')}", "micromamba"]
    records = await solve(
        [CHANNEL], specs, platforms=[PLATFORMS[arch], "noarch"], virtual_packages=box
    )
    for record in sorted(records, key=lambda record: record.file_name):
        print(f"{record.sha256.hex()}  {record.subdir}/{record.file_name}")


async def fetch(pins: str, kit: str) -> None:
    client = Client.default_client()
    folder = Path(kit, "conda")
    folder.mkdir()
    for line in Path(pins).read_text().splitlines():
        sha256, name = line.split()
        file = folder / Path(name).name
        await download_to_path(client, CHANNEL.base_url + name, file)
        if hashlib.sha256(file.read_bytes()).hexdigest() != sha256:
            sys.exit(f"{name} does not match its pinned hash.")
    # A box may have nothing to unpack it with.
    (archive,) = folder.glob("micromamba-*")
    with tarfile.open(archive) as members:
        Path(kit, "micromamba").write_bytes(members.extractfile("bin/micromamba").read())
    archive.unlink()


if __name__ == "__main__":
    asyncio.run({"pin": pin, "fetch": fetch}[sys.argv[1]](*sys.argv[2:]))
