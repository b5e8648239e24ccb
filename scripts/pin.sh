#!/usr/bin/env bash
# Rewrites scripts/pins with the newest releases that the oldest box can run.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=build/pin-tools
python=$(<.python-version)
python3 -m venv "$tools"
"$tools/bin/pip" install --quiet --upgrade uv py-rattler

compile=("$tools/bin/uv" pip compile --quiet --system-certs --upgrade --only-binary :all:
  --generate-hashes --custom-compile-command "make pins")
"${compile[@]}" pyproject.toml --python-version "$python" \
  --python-platform aarch64-manylinux_2_35 --output-file scripts/pins/requirements.txt
"${compile[@]}" scripts/pins/tools.in --python-version 3.10 --universal \
  --output-file scripts/pins/tools.txt

for arch in aarch64 x86_64; do
  pins=$("$tools/bin/python" scripts/conda_forge.py pin "$arch" "$python")
  echo "$pins" >"scripts/pins/python-$arch.sha256"
done
