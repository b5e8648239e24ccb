#!/usr/bin/env bash
# check_arm.sh KIT: installs the kit as the installer does, and runs the self-test, all under
# qemu-user as a Pi 4 and a Pi 5. The Pi 4 lacks instructions that some wheels have assumed.
set -euo pipefail

PROJECT=$(readlink -f "$(dirname "$0")/../..")
WORK=$PROJECT/build/arm
LOG=$WORK/log.txt
# shellcheck source=scripts/lib/common.sh
. "$PROJECT/scripts/lib/common.sh"
# shellcheck source=scripts/lib/release.sh
. "$PROJECT/scripts/lib/release.sh"

qemu=$(command -v qemu-aarch64-static || command -v qemu-aarch64) || die "Install qemu-user-static."
command -v debootstrap >/dev/null || die "Install debootstrap."

# The kit's programs start others, so the kernel must hand Arm programs to qemu. Since Linux 6.7 a
# user namespace can have a rule of its own for that, which leaves the host as it was.
[[ ${UNSHARED-} ]] || UNSHARED=1 exec unshare --map-root-user --mount "$0" "$@"
mkdir -p "$WORK/binfmt"
mount -t binfmt_misc none "$WORK/binfmt" || die "This check needs Linux 6.7 or later."
# The two bytes at offset 18 of an ELF file name its processor.
printf ':arm:M:18:\\xb7\\x00::%s:' "$qemu" >"$WORK/binfmt/register"
export QEMU_LD_PREFIX=$WORK/root
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE PYTHONPATH

# ONNX Runtime crashes if /proc/cpuinfo is not an Arm's. qemu looks for it under the root first.
become() { # CPU PART FEATURES
  local core
  export QEMU_CPU=$1 NUMBA_CACHE_DIR=$WORK/numba/$1
  for core in $(seq 0 $(($(nproc --all) - 1))); do
    printf 'processor\t: %s\nFeatures\t: %s\nCPU implementer\t: 0x41\n' "$core" "$3"
    printf 'CPU architecture: 8\nCPU variant\t: 0x0\nCPU part\t: %s\nCPU revision\t: 1\n\n' "$2"
  done >"$WORK/root/proc/cpuinfo"
}
pi_4() { become cortex-a72 0xd08 "fp asimd evtstrm crc32 cpuid"; }
pi_5() {
  become cortex-a76 0xd0b \
    "fp asimd evtstrm aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm lrcpc dcpop asimddp"
}

: >"$LOG"
if [[ ! -d $WORK/root ]]; then
  rm -rf "$WORK/root.new"
  quietly "debootstrap failed." debootstrap --download-only --arch arm64 --variant minbase \
    bookworm "$WORK/root.new"
  for deb in "$WORK"/root.new/var/cache/apt/archives/{libc6,libgcc-s1,libstdc++6,zlib1g}_*.deb; do
    dpkg-deb --extract "$deb" "$WORK/root.new/libraries"
  done
  mkdir "$WORK/root.new/libraries/proc"
  mv "$WORK/root.new/libraries" "$WORK/root"
  rm -rf "$WORK/root.new"
fi

rm -rf "$WORK"/{release*,numba}
pi_4
check_kit "$1"
build_release "$(readlink -f "$1")" "$WORK/release"

for board in pi_4 pi_5; do
  $board
  say "== $board, $QEMU_CPU"
  # The self-test does not load the libraries of the page, the grabber or the collar.
  "$WORK/release/bin/python" -c "import argon2, av, cv2, fastapi, pydicom, serial, simplejpeg, uvicorn
from llvmlite.binding import get_host_cpu_name
print('Numba compiles for', get_host_cpu_name())"
  "$WORK/release/bin/sonocue" bundle selftest --json
  "$WORK/release/bin/sonocue" bundle selftest --json --provider litert
done
