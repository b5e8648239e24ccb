# shellcheck shell=bash
# What the box changes outside its own folders. Each step is safe to repeat.

# Each line is a file of the project, its mode, and where it goes.
SYSTEM_FILES="\
scripts/sonocue 755 /usr/local/bin/sonocue
systemd/70-sonocue.rules 644 /etc/udev/rules.d/70-sonocue.rules
systemd/watchdog.conf 644 /etc/systemd/system.conf.d/zz-sonocue.conf
systemd/journald.conf 644 /etc/systemd/journald.conf.d/zz-sonocue.conf
systemd/network/avahi.service 644 /etc/avahi/services/sonocue.service
systemd/network/timeouts.conf 644 /etc/NetworkManager/conf.d/sonocue.conf
systemd/network/on-lease 755 /etc/NetworkManager/dispatcher.d/70-sonocue
systemd/network/wired.nmconnection 600 /etc/NetworkManager/system-connections/sonocue.nmconnection"

# A pulled plug leaves the old file or the new one. Daemons ignore a name that starts with a dot.
place() { # SOURCE MODE TARGET
  local draft=${3%/*}/.sonocue.new
  install -D -m "$2" "$1" "$draft"
  sync "$draft"
  mv -T "$draft" "$3"
  sync "${3%/*}"
}

place_system_files() { # PROJECT
  local source mode target
  while read -r source mode target; do
    place "$1/$source" "$mode" "$target"
  done <<<"$SYSTEM_FILES"
  reload_daemons
}

remove_system_files() {
  local target
  while read -r _ _ target; do
    rm -f "$target"
  done <<<"$SYSTEM_FILES"
  reload_daemons
}

# NetworkManager is not restarted, since the technician may be connected through it. A daemon
# that is not running reads its files when it starts.
reload_daemons() {
  systemctl daemon-reload
  {
    systemctl try-restart systemd-journald avahi-daemon
    udevadm control --reload && udevadm trigger --subsystem-match=tty --subsystem-match=video4linux
    nmcli general reload conf && nmcli connection reload
  } >>"$LOG" 2>&1 || true
}

# Boxes flashed from one image would all answer to one name. A name that someone chose is kept.
name_box() {
  local name
  case $(hostnamectl --static) in
    "" | localhost* | raspberrypi | debian | ubuntu | tegra-ubuntu | jetson | *-desktop) ;;
    *) return ;;
  esac
  name=sonocue-$(od -An -N3 -tx1 /dev/urandom | tr -d ' ')
  touch /etc/hosts
  { sed '/^127\.0\.1\.1\s/d' /etc/hosts && printf '127.0.1.1\t%s\n' "$name"; } >/run/sonocue-hosts
  place /run/sonocue-hosts 644 /etc/hosts
  rm /run/sonocue-hosts
  hostnamectl set-hostname "$name"
}

start_network() {
  systemctl enable --now avahi-daemon >>"$LOG" 2>&1 ||
    say "Tablets cannot find this box by name. To mend that: sudo apt install avahi-daemon"
  # Starting a second network manager could cut the box off, so that is left to a person.
  systemctl is-active --quiet NetworkManager ||
    say "NetworkManager is not running, so there is no direct-cable address until it is."
}
