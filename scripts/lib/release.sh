# shellcheck shell=bash
# Turns a kit into a release: one folder with its own Python, every library and sonocue.

check_kit() { # KIT
  local damaged
  [[ -s $1/SHA256SUMS ]] || die "$1 is neither a clone nor a whole kit. Copy the whole folder."
  damaged=$(cd "$1" && LC_ALL=C sha256sum --check --strict --quiet SHA256SUMS 2>/dev/null) ||
    die "The kit is damaged (${damaged%%:*}). Copy it again, and eject the stick before pulling it."
}

# A kit that was copied over an older one still holds that one's files.
listed() { # KIT PATTERN
  cut --characters 67- "$1/SHA256SUMS" | grep "$2"
}

# Programs hold the path that they were installed at, so a release is built in place and never moved.
build_release() { # KIT RELEASE
  local kit=$1 release=$2 work=$2.work
  mkdir -p "$work"
  # A USB stick may not run programs, and its path may hold spaces.
  listed "$kit" '\.conda$' | (cd "$kit" && xargs cp --target-directory "$work")
  install -m 755 "$kit/micromamba" "$work"
  { echo @EXPLICIT && printf 'file://%s\n' "$work"/*.conda; } >"$work/list.txt"
  quietly "Python could not be unpacked. Check the disk." \
    env HOME="$work" "$work/micromamba" create --yes --no-rc --no-env \
    --offline --no-pyc --root-prefix "$work/root" --prefix "$release" --file "$work/list.txt"
  rm -rf "$work"
  quietly "The libraries could not be installed. Check the disk." \
    release_pip "$release" install --no-index --no-deps --find-links "$kit/wheels" \
    --require-hashes --requirement "$kit/scripts/pins/requirements.txt"
  quietly "sonocue could not be installed. Check the disk." \
    release_pip "$release" install --no-index --no-deps "$kit/$(listed "$kit" wheels/sonocue-)"
}

# The copy of pip inside Python itself, deaf to this machine's settings.
release_pip() { # RELEASE ARGUMENT...
  local wheel=("$1"/lib/python3.*/ensurepip/_bundled/pip-*.whl)
  PIP_CONFIG_FILE=/dev/null "$1/bin/python" -I "${wheel[0]}/pip" --isolated \
    --no-cache-dir --disable-pip-version-check "${@:2}"
}

# The two builds hold the same module, so the ordinary one must go first.
use_gpu_build() { # RELEASE WHEEL
  quietly "ONNX Runtime could not be replaced. Check the disk." \
    release_pip "$1" uninstall --yes onnxruntime
  quietly "$2 is not a wheel for this box's Python and processor. Replace or remove it." \
    release_pip "$1" install --no-index --no-deps "$2"
}
