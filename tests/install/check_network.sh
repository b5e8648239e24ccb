#!/usr/bin/env bash
# Two boxes, with the real NetworkManager and Avahi, and a tablet that is also the switch and router.
set -euo pipefail
# shellcheck source=tests/install/containers.sh
. "$(dirname "$0")/containers.sh"

CABLE=169.254.77.1

# Only the installer's steps that concern the network, which saves minutes.
set_up() { # BOX
  flash "$1"
  ip -n "$RUN-tablet" link add "to-$1" master switch type veth peer eth0 netns "$RUN-$1"
  boot "$1" --bind-ro "$PROJECT:/project"
  wait_for 30 inside "$1" nmcli general
  inside "$1" bash -ec 'LOG=/tmp/log; . /project/scripts/lib/common.sh
    . /project/scripts/lib/system.sh; name_box; place_system_files /project; start_network'
}

plug() { inside tablet ip link set "to-$1" up; }
unplug() { inside tablet ip link set "to-$1" down; }
has() { inside "$1" ip -4 address show eth0 | grep -F "inet $2" >/dev/null; }
name() { inside "$1" hostname; }
idle() { ! has "$1" ""; }
leased_only() { has "$1" 192.0.2. && ! has "$1" $CABLE; }
answers() { inside tablet curl --silent --fail --max-time 2 --output /dev/null "http://$1:8443"; }
resolves() { inside tablet avahi-resolve "-$2" --name "$(name "$1").local" | grep -F "$3" >/dev/null; }
offered() {
  inside tablet avahi-browse --terminate --resolve --parsable _https._tcp |
    grep "$(name "$1").local;.*;8443;" >/dev/null
}
router_on() {
  inside tablet ip address replace 192.0.2.1/24 dev switch
  inside tablet systemd-run --quiet --unit router dnsmasq --keep-in-foreground --port 0 \
    --dhcp-authoritative --dhcp-range 192.0.2.10,192.0.2.99,1h
}
router_off() { inside tablet systemctl stop router; }
unplug_all() {
  unplug a
  unplug b
  wait_for 30 idle a
  wait_for 30 idle b
}

flash tablet
boot tablet -- systemd.mask=NetworkManager.service
inside tablet ip link add switch up type bridge
inside tablet ip address add 169.254.3.4/16 dev switch scope link
set_up a
set_up b
inside a NetworkManager --version
inside a systemd-run --quiet python3 -m http.server 8443
check "each box takes a name of its own: $(name a), $(name b)" \
  test "$(name a)" != "$(name b)" -a "$(name a | grep -cE '^sonocue-[0-9a-f]{6}$')" = 1

plug a
check "direct cable: the box answers at $CABLE" wait_for 20 answers $CABLE
check "direct cable: its name resolves" wait_for 20 resolves a 4 $CABLE
check "direct cable: it offers HTTPS on 8443" wait_for 20 offered a
check "direct cable: the address stays past DHCP's usual timeout" not wait_for 60 not has a $CABLE

plug b
check "no router: a second box leaves the address to the first" not wait_for 20 has b $CABLE
check "no router: the first still answers" answers $CABLE
check "no router: the second's name resolves, by IPv6" wait_for 20 resolves b 6 fe80:

router_on
for box in a b; do
  check "late router: $box takes a lease, and has no fixed address" wait_for 150 leased_only $box
  check "late router: $box's name resolves to the lease" wait_for 30 resolves $box 4 192.0.2.
done

unplug_all
plug a
plug b
for box in a b; do
  check "plugged in together: $box has only a lease" wait_for 30 leased_only $box
done
check "plugged in together: that lasts" not wait_for 20 not leased_only a

unplug_all
router_off
plug b
check "back on a direct cable: the fixed address returns" wait_for 20 has b $CABLE

unplug_all
inside a nmcli connection add type ethernet con-name stock >/dev/null
plug a
check "with a stock DHCP profile: the fixed address follows it" wait_for 120 answers $CABLE

unplug_all
inside a nmcli connection delete stock >/dev/null
inside a nmcli connection add type ethernet con-name clinic ip4 192.0.2.200/24 >/dev/null
plug a
check "a clinic's own static profile wins" wait_for 20 leased_only a
