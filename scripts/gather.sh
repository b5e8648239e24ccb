#!/usr/bin/env bash
# gather.sh ARCH KIT: fills a folder with all that install.sh needs on a box with no network.
# Any Python from 3.10 will do, on any processor, so install.sh runs this on the box too.
set -euo pipefail

PROJECT=$(dirname "$(dirname "$(readlink -f "$0")")")
PINS=$PROJECT/scripts/pins
TOOLS=${TOOLS:-$PROJECT/build/kit-tools}
LOG=${LOG:-$TOOLS/log.txt}
OFFLINE="Check the internet connection and the date, or install from a kit."

# shellcheck source=scripts/lib/common.sh
. "$PROJECT/scripts/lib/common.sh"

(($# == 2)) || die "Name a processor and a folder, as in: gather.sh aarch64 build/kit-aarch64"
arch=$1 kit=$2
[[ -f $PINS/python-$arch.sha256 ]] || die "There are no pins for $arch. Use aarch64 or x86_64."
[[ ! -e $kit || -f $kit/ARCH ]] || die "$kit exists and is not a kit. Name a new folder."

say "Downloading Python and the libraries for $arch."
rm -rf "$kit"
mkdir -p "$TOOLS" "$kit"
echo "$arch" >"$kit/ARCH"

quietly "python3 cannot make a virtual environment. Install python3-venv." python3 -m venv "$TOOLS"
quietly "The download tools could not be fetched. $OFFLINE" \
  "$TOOLS/bin/python" -m pip install --only-binary :all: --require-hashes -r "$PINS/tools.txt"
quietly "Python could not be fetched. $OFFLINE" \
  "$TOOLS/bin/python" "$PROJECT/scripts/conda_forge.py" fetch "$PINS/python-$arch.sha256" "$kit"

# pip takes only the tags that it is given. JetPack 6 has glibc 2.35.
platforms=(--platform "manylinux2014_$arch")
for minor in {17..35}; do platforms+=(--platform "manylinux_2_${minor}_$arch"); done
quietly "The libraries could not be fetched. $OFFLINE" \
  "$TOOLS/bin/python" -m pip download --no-deps --only-binary :all: --require-hashes \
  --python-version "$(<"$PROJECT/.python-version")" "${platforms[@]}" \
  --requirement "$PINS/requirements.txt" --dest "$kit/wheels"

kit=$(readlink -f "$kit")
cd "$PROJECT"
quietly "sonocue's wheel could not be built. Clone the project again." \
  "$TOOLS/bin/python" -m hatchling build --target wheel --directory "$kit/wheels"
cp -R scripts systemd "$kit"

cd "$kit"
sums=$(find . -type f -printf '%P\0' | sort -z | xargs -0 sha256sum)
echo "$sums" >SHA256SUMS
