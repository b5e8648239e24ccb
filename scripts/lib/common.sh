# shellcheck shell=bash
# A script that uses these sets LOG to a file.

say() { echo "$*" >&2; }

die() {
  say "sonocue: $*"
  exit 1
}

# quietly TROUBLE COMMAND...: run it with its output in the log, and die with TROUBLE if it fails.
quietly() {
  "${@:2}" >>"$LOG" 2>&1 || die "$1 Details are in $LOG."
}
