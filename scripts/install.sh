#!/usr/bin/env bash
# Turns 64-bit Raspberry Pi OS or JetPack into a sonocue box, or upgrades one. See docs/install.md.
set -euo pipefail
umask 022
export PATH=/usr/sbin:/usr/bin:/sbin:/bin

PROJECT=$(dirname "$(dirname "$(readlink -f "$0")")")
OPT=/opt/sonocue
STATE=/var/lib/sonocue
CACHE=/var/cache/sonocue
UNIT=/usr/local/lib/systemd/system/sonocue.service
TRIAL_UNIT=/run/systemd/system/sonocue.service
LOG=/var/log/sonocue-install.log
NEEDED_MB=2000

if [[ ! -d $PROJECT/scripts/lib ]]; then
  echo "sonocue: install.sh cannot work alone. Run the one inside a clone or a kit." >&2
  exit 1
fi
# shellcheck source=scripts/lib/common.sh
. "$PROJECT/scripts/lib/common.sh"
# shellcheck source=scripts/lib/release.sh
. "$PROJECT/scripts/lib/release.sh"
# shellcheck source=scripts/lib/system.sh
. "$PROJECT/scripts/lib/system.sh"

usage() {
  cat <<END
Usage: sudo bash install.sh [--uninstall [--purge]]

Installs or upgrades sonocue, and keeps the box's data. Run from a clone, it downloads what it
needs. Run from a kit (see "make kit"), it needs no network.

  --uninstall  Remove sonocue, and keep its data in $STATE
  --purge      Also delete that data: accounts, models and patients' saved views
END
}

begin() {
  ((EUID == 0)) || die "Only root can change the system. Run it again with sudo."
  [[ -d /run/systemd/system ]] || die "systemd is not running. Run this on the box, once booted."
  exec 9>/run/sonocue-install.lock
  flock --nonblock 9 || die "Another install is running. Wait for it to end."
  : >"$LOG"
  trap 'say "sonocue: \"$BASH_COMMAND\" failed. Mend the cause above, and run this again."' ERR
  set -o errtrace
}

check_machine() {
  local arch free_mb
  arch=$(uname -m)
  [[ $(getconf LONG_BIT) == 64 && -f $PROJECT/scripts/pins/python-$arch.sha256 ]] ||
    die "This is not 64-bit Arm or x86. Flash 64-bit Raspberry Pi OS or JetPack 6."
  printf '%s\n' "glibc 2.35" "$(getconf GNU_LIBC_VERSION)" | sort --check=quiet --version-sort ||
    die "This system is too old. Flash Raspberry Pi OS 12, JetPack 6 or later."
  [[ ! -f $PROJECT/ARCH || $(<"$PROJECT/ARCH") == "$arch" ]] ||
    die "This kit is for $(<"$PROJECT/ARCH"). Gather another with: make kit ARCH=$arch"
  free_mb=$(df --block-size=1M --output=avail /opt | tail -n 1)
  ((free_mb >= NEEDED_MB)) ||
    die "/opt has $((free_mb)) MB free, and installing needs $NEEDED_MB. Make room."
}

download_kit() { # KIT
  if ! python3 -c "import ensurepip" 2>/dev/null; then
    quietly "python3-venv could not be installed. Connect to the internet, or install from a kit." \
      sh -c "apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install --yes python3-venv"
  fi
  TOOLS=$OPT/download/tools LOG=$LOG bash "$PROJECT/scripts/gather.sh" "$(uname -m)" "$1" || exit
}

# Leaves only the current release, and the service running from it.
tidy() {
  local folder
  if [[ -e $TRIAL_UNIT ]]; then
    systemctl stop sonocue || true
    rm "$TRIAL_UNIT"
    systemctl daemon-reload
    [[ ! -e $UNIT ]] || systemctl start sonocue || true
  fi
  for folder in "$OPT"/releases/* "$OPT/download"; do
    [[ $folder -ef $OPT/current ]] || rm -rf "$folder"
  done
}

prepare() { # KIT RELEASE
  local gpu=("$OPT"/gpu/*.whl) tracker=("$OPT"/tracker/*.whl)
  say "Installing Python and the libraries."
  build_release "$1" "$2"
  cp "$1/systemd/sonocue.service" "$2"
  if [[ -e ${gpu[0]} ]]; then
    ((${#gpu[@]} == 1)) || die "$OPT/gpu holds more than one wheel. Remove all but one."
    use_gpu_build "$2" "${gpu[0]}"
    cat "$1/systemd/gpu.conf" >>"$2/sonocue.service"
  fi
  # pyigtl cannot be pinned with the rest: crcmod, which it needs, comes only as source.
  if [[ -e ${tracker[0]} ]]; then
    quietly "The wheels in $OPT/tracker do not suit this box. Build them again, or remove them." \
      release_pip "$2" install --no-index --no-deps "${tracker[@]}"
  fi
  quietly "The service's user could not be made." systemd-sysusers - <"$1/systemd/sysusers.conf"
  install -d -m 700 -o sonocue -g sonocue "$STATE" "$CACHE"
  rm -rf "$CACHE/numba"
  say "Running the self-test. This compiles for a few minutes on a Pi."
  quietly "This release failed its self-test, so it was not installed. Try another." \
    env SONOCUE_RELEASE="$2" bash "$1/scripts/sonocue" bundle selftest
}

in_safe_mode() { # RELEASE
  { SONOCUE_RELEASE=$1 bash "$PROJECT/scripts/sonocue" doctor || true; } 2>&1 |
    grep "^Safe mode:" >>"$LOG"
}

# The trial's unit is in /run, where it outranks the installed one until the power goes.
try() { # RELEASE
  local was_well=false
  [[ ! -e $OPT/current ]] || in_safe_mode "$OPT/current" || was_well=true
  say "Starting the service."
  sed "s|$OPT/current|$1|" "$1/sonocue.service" >"$TRIAL_UNIT"
  systemctl daemon-reload
  if systemctl restart sonocue 2>>"$LOG" && ! { $was_well && in_safe_mode "$1"; }; then
    return
  fi
  journalctl --unit sonocue --lines 50 >>"$LOG"
  die "This release did not start well, so it was not installed. Details are in $LOG."
}

adopt() { # RELEASE
  sync --file-system "$1"
  ln -sfn "$1" "$OPT/current.new"
  mv -T "$OPT/current.new" "$OPT/current"
  sync "$OPT"
  place "$1/sonocue.service" 644 "$UNIT"
  rm "$TRIAL_UNIT"
  systemctl enable --quiet sonocue
}

install_box() {
  local kit=$PROJECT previous release
  tidy
  check_machine
  trap tidy EXIT
  if [[ -f $PROJECT/pyproject.toml ]]; then
    kit=$OPT/download/kit
    download_kit "$kit"
  fi
  check_kit "$kit"
  # Numbered, since the clock may be wrong.
  previous=$(readlink "$OPT/current" || echo 0)
  release=$OPT/releases/$((${previous##*/} + 1))
  prepare "$kit" "$release"
  name_box # before the first start, which puts the name in the certificate
  try "$release"
  adopt "$release"
  place_system_files "$kit"
  start_network
  sync
  /usr/local/bin/sonocue box label
}

uninstall_box() {
  systemctl disable --now sonocue >>"$LOG" 2>&1 || true
  rm -rf "$UNIT" "$TRIAL_UNIT" "$OPT"/{current*,releases,download} "$CACHE"
  [[ ! -d $OPT ]] || rmdir --ignore-fail-on-non-empty "$OPT"
}

purge_box() {
  rm -rf "$STATE" "$OPT"
  ! id sonocue &>/dev/null || userdel sonocue
}

case $* in
  "") begin; install_box ;;
  # The system's files go last, because a direct cable's connection goes with them.
  --uninstall)
    begin; uninstall_box; remove_system_files
    say "sonocue is removed. Its data is kept in $STATE, for --purge to delete."
    ;;
  "--uninstall --purge" | "--purge --uninstall")
    begin; uninstall_box; purge_box; remove_system_files
    say "sonocue and its data are removed."
    ;;
  -h | --help) usage ;;
  --purge) die "--purge deletes the box's data. If you mean that, add --uninstall." ;;
  *) die "There is no option \"$*\". See --help." ;;
esac
