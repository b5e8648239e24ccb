# shellcheck shell=bash
# Boots throwaway Debian systems under systemd-nspawn, each in a network namespace of its own.

SUITE=${SUITE:-bookworm}
PROJECT=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
ROOTS=$PROJECT/build/roots
RUN=sonocue$$ # in every name, so that two checks can run at once
declare -A NSPAWN=() INIT=()

pass() { echo "ok    $*"; }

fail() {
  echo "FAIL  $*" >&2
  exit 1
}

check() { # CLAIM COMMAND...
  "${@:2}" || fail "$1"
  pass "$1"
}

wait_for() { # SECONDS COMMAND...
  local deadline=$((SECONDS + $1))
  until "${@:2}" &>/dev/null; do
    ((SECONDS < deadline)) || return 1
    sleep 1
  done
}

not() { ! "$@"; }

# What Raspberry Pi OS Lite has, and a few tools for the checks.
make_base() {
  local packages=systemd-sysv,dbus,libpam-systemd,udev,kmod,network-manager,avahi-daemon,sudo
  packages+=,python3,ca-certificates,avahi-utils,curl,dnsmasq-base,faketime,iproute2,procps
  [[ ! -d $ROOTS/$SUITE ]] || return 0
  rm -rf "$ROOTS/$SUITE.new"
  mkdir -p "$ROOTS"
  debootstrap --variant=minbase --include="$packages" "$SUITE" "$ROOTS/$SUITE.new" \
    >"$ROOTS/$SUITE.log" 2>&1 || fail "debootstrap failed. See $ROOTS/$SUITE.log."
  rm -f "$ROOTS/$SUITE.new"/var/cache/apt/archives/*.deb
  mv "$ROOTS/$SUITE.new" "$ROOTS/$SUITE"
}

flash() { # MACHINE
  make_base
  cp -a "$ROOTS/$SUITE" "$ROOTS/$RUN-$1"
  echo raspberrypi >"$ROOTS/$RUN-$1/etc/hostname"
  : >"$ROOTS/$RUN-$1/etc/machine-id"
  ip netns add "$RUN-$1"
  INIT[$1]=
}

# Where the host has no systemd to give nspawn a cgroup, it needs one of ours.
cgroups() { # MACHINE
  [[ -d /run/systemd/system ]] ||
    findmnt --list --noheadings --output TARGET,FSTYPE,OPTIONS |
    awk -v name="$RUN-$1" '$2 == "cgroup2" || /name=systemd/ { print $1 "/" name }'
}

boot() { # MACHINE NSPAWN_OPTION...
  (
    own=()
    for cgroup in $(cgroups "$1"); do
      mkdir -p "$cgroup"
      echo "$BASHPID" >"$cgroup/cgroup.procs"
      own=(--keep-unit)
    done
    SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1 exec systemd-nspawn --directory "$ROOTS/$RUN-$1" --boot \
      --register=no --link-journal=no --console=read-only --resolv-conf=off --timezone=off \
      --network-namespace-path "/run/netns/$RUN-$1" --capability CAP_NET_ADMIN "${own[@]}" "${@:2}"
  ) &>"$ROOTS/$1.log" </dev/null &
  NSPAWN[$1]=$!
  wait_for 30 find_init "$1" || fail "$1 did not boot. See $ROOTS/$1.log."
  wait_for 60 inside "$1" systemctl is-active dbus || fail "$1 did not boot. See $ROOTS/$1.log."
}

find_init() { INIT[$1]=$(pgrep --parent "${NSPAWN[$1]}" --exact systemd); }

inside() { # MACHINE COMMAND...
  nsenter --target "${INIT[$1]}" --all env --ignore-environment LANG=C.UTF-8 \
    PATH=/usr/local/bin:/usr/sbin:/usr/bin "${@:2}"
}

# Every process dies at once and /run is lost. Unlike a real cut, what was written is kept.
pull_plug() { # MACHINE
  local cgroup
  if [[ -n ${INIT[$1]} ]]; then
    kill -KILL "${INIT[$1]}" || true
    wait "${NSPAWN[$1]}" || true
    INIT[$1]=
  fi
  for cgroup in $(cgroups "$1"); do
    [[ ! -d $cgroup ]] || find "$cgroup" -depth -type d -delete
  done
}

remove_machines() {
  local machine
  for machine in "${!INIT[@]}"; do
    pull_plug "$machine"
    ip netns delete "$RUN-$machine"
    rm -rf --one-file-system "$ROOTS/$RUN-$machine"
  done
}

((EUID == 0)) || fail "This check needs root."
for tool in debootstrap systemd-nspawn ip; do
  command -v "$tool" >/dev/null || fail "Install debootstrap, systemd-container and iproute2."
done
trap remove_machines EXIT
