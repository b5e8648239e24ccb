#!/usr/bin/env bash
# check_service.sh KIT: a box's whole life under a real systemd, with no network.
set -euo pipefail
# shellcheck source=tests/install/containers.sh
. "$(dirname "$0")/containers.sh"

KIT=$(readlink -f "$1")
ROOT=$ROOTS/$RUN-box
STICK="/media/USB STICK"
STATE=/var/lib/sonocue
SAID=$ROOT/said.txt

box() { inside box "$@"; }
start() { boot box --bind-ro "$KIT:$STICK" --bind-ro "$PROJECT/tests/install:/checks"; }
unit() { box systemctl show --value --property "$1" sonocue; }
is() { [[ $(unit "$1") == "$2" ]]; }
said() { grep -qE "$1" "$SAID"; }
logged() { box journalctl --unit sonocue --grep "$1" >/dev/null; }
api() { box curl --silent --fail --insecure --max-time 3 "https://127.0.0.1:8443/api/$1" "${@:2}"; }
answers() { is ActiveState active && api box >/dev/null; }
runs() { answers && [[ $(box readlink "/proc/$(unit MainPID)/exe") == */releases/$1/* ]]; }
safe_mode() { [[ $(box curl --silent http://127.0.0.1:8750/api/health) != *'"safe_mode":[]'* ]]; }
post() { api "$1" --json "$2" --output /dev/null; }
signs_in() { post session '{"user": "tess", "password": "a long password"}'; }
technician() { box runuser -u pi -- sh -c "cd && $1" &>"$SAID"; }
installs() { box "$@" &>"$SAID" || ! cat "$SAID"; }
refused() { ! box "${@:2}" &>"$SAID" && tail -n 1 "$SAID" | grep "^sonocue: .*$1"; }
only_release() { [[ $(box ls /opt/sonocue/releases) == "$1" ]] && runs "$1"; }
files() { box find / -xdev -type f ! -path /said.txt -printf '%p %s %T@\n' | sort; }

# A copy of the kit, changed by a command and then sealed again.
variant() {
  box sh -ec "rm -rf /kit; cp -R '$STICK' /kit; cd /kit; $1
    find . -type f ! -name SHA256SUMS -exec sha256sum {} + >SHA256SUMS"
}

flash box
start
box useradd --create-home pi
echo "pi ALL=NOPASSWD: ALL" >"$ROOT/etc/sudoers.d/pi"
box systemctl --version | sed -n 1p

echo "== Mistakes"
check "no sudo" refused sudo runuser -u pi -- bash "$STICK/scripts/install.sh"
check "--purge alone" refused --uninstall bash "$STICK/scripts/install.sh" --purge
variant "echo riscv64 >ARCH"
check "another processor's kit" refused "is for riscv64" bash /kit/scripts/install.sh
variant true
box sh -c "truncate --size 1M /kit/wheels/numpy-*"
check "a copy cut short" refused "damaged.*numpy" bash /kit/scripts/install.sh

echo "== Install"
check "it installs with the clock in 1970" \
  installs faketime --exclude-monotonic 1970-01-02 bash "$STICK/scripts/install.sh"
check "it prints the label" said "https://sonocue-[0-9a-f]{6}\.local:8443"
secret=$(sed -n 's/^Secret *//p' "$SAID")
check "the service is ready, and answers over HTTPS" runs 1
check "the model is loaded" not safe_mode
check "the label's secret claims it" post claim \
  "{\"secret\": \"$secret\", \"name\": \"Ward\", \"user\": \"tess\", \"password\": \"a long password\"}"
pid=$(unit MainPID)
check "it is not root" test "$(box ps -o user= "$pid")" = sonocue
check "its system calls are filtered" box grep -q "^Seccomp:.2" "/proc/$pid/status"
check "it sees a read-only system" not box nsenter -t "$pid" -m test -w /opt/sonocue
check "it can dump no core" box grep -qE "^Max core file size +0 +0" "/proc/$pid/limits"
box systemd-analyze security --offline=true sonocue.service | tail -n 1
box du -sh /opt/sonocue

echo "== Console"
check "the label is saved" technician "sudo sonocue box label --svg label.svg && grep '<svg' label.svg"
check "doctor fails with no grabber" not technician "sudo sonocue doctor --support support.zip"
check "and writes the support file" technician "test -O support.zip && python3 -m zipfile -t support.zip"
check "flashing with no collar says so" refused collar sonocue collar flash
check "and the service is back" answers
check "root owns none of its files" test -z "$(box find $STATE /var/cache/sonocue ! -user sonocue)"

echo "== Steady state"
before=$(files)
pid=$(unit MainPID)
for _ in {1..30}; do
  box curl --silent --fail --output /dev/null http://127.0.0.1:8750/api/health
  sleep 2
done
check "no file on the disk changes in a minute" diff <(echo "$before") <(files)
check "the watchdog is fed with no video" is MainPID "$pid"

echo "== Watchdog"
box python3 /checks/hang.py "$pid" &
sleep 5
check "the loop's thread is held" box grep -q "^State:.t" "/proc/$pid/status"
check "the web thread still answers" answers
check "the watchdog restarts it" wait_for 60 is NRestarts 1
check "it is ready again" wait_for 120 answers
check "the journal names the watchdog" logged "Watchdog timeout"
check "and where the loop was" logged "run.py.* in _turn"

echo "== Upgrade"
variant "python3 -m zipfile -e wheels/sonocue-*.whl /tmp/wheel; wheel=\$(echo \$PWD/wheels/sonocue-*)
  cd /tmp/wheel; truncate --size 1M sonocue/bundle/demo/*.sonocue; python3 -m zipfile -c \$wheel *; cd /kit"
pid=$(unit MainPID)
check "a release with a broken model is refused" refused self-test bash /kit/scripts/install.sh
check "the old one never stopped" is MainPID "$pid"
variant "sed -i s/--https-port/--wrong/ systemd/sonocue.service"
check "a release that cannot start is refused" refused "did not start" bash /kit/scripts/install.sh
check "the old one is back" only_release 1
variant "echo BindReadOnlyPaths=/etc/hostname:$STATE/settings.json >>systemd/sonocue.service"
check "so is one that cannot read the settings" refused "did not start" bash /kit/scripts/install.sh
check "the log says why" box grep "^Safe mode:" /var/log/sonocue-install.log
check "the old one is back" only_release 1
check "with its model" not safe_mode
variant "echo ExecStartPre=sleep 600 >>systemd/sonocue.service"
for moment in /opt/sonocue/releases/2/bin/python /run/systemd/system/sonocue.service; do
  box bash /kit/scripts/install.sh &>/dev/null &
  wait_for 600 box test -e $moment || fail "the installer never made $moment"
  pull_plug box
  find "$ROOT/var/cache/sonocue" -name "*.nbi" -exec truncate --size 0 {} + # as a real cut may
  start
  check "plug pulled once $moment exists: the old one boots" wait_for 300 runs 1
  check "and loads its model" not safe_mode
done
box cp $STATE/tls.pem /old.pem
name=$(box hostname)
variant true
box touch /kit/conda/older-1-0.conda /kit/wheels/sonocue-0.0.1-py3-none-any.whl
check "a good kit installs, copied over an older one" installs bash /kit/scripts/install.sh
check "and is the only one" only_release 2
check "the account is kept" signs_in
check "the certificate is kept" box cmp /old.pem $STATE/tls.pem
check "the name is kept" said "$name"
check "access can be reset from the console" technician "sudo sonocue box reset-access | grep Secret"
check "and the account is gone" not signs_in
pull_plug box
start
check "the new release boots" wait_for 300 runs 2

echo "== Uninstall"
leftovers() { box find /etc /opt /usr /var -iname "*sonocue*" ! -name "*.log" -prune; }
check "it uninstalls" installs bash "$STICK/scripts/install.sh" --uninstall
check "nothing answers" not api box
check "only the data is left" test "$(leftovers)" = $STATE
check "whole" box cmp /old.pem $STATE/tls.pem
check "it purges" installs bash "$STICK/scripts/install.sh" --uninstall --purge
check "nothing is left" test -z "$(leftovers)$(box getent passwd sonocue)"
