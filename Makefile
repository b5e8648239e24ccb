VERSION := $(file < .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin

.PHONY: demo test lint eval eval-exam eval-video eval-tracked bench demo-bundle demo-examiner paper-bundle
.PHONY: demo-clips demo-policy lab-bundle fuzz-api fuzz soak bench-loaded bench-atlas bench-scale
.PHONY: pins kit check-service check-network check-arm

demo: .venv/base.stamp
	$(BIN)/sonocue demo

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/all.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# The tests' own schemathesis run, with many more requests to each route.
fuzz-api: .venv/all.stamp
	$(BIN)/pytest tests/service/test_roles.py -k schemathesis --api-examples 300

FUZZ_S ?= 300
fuzz: .venv/endurance.stamp
	for target in collar bundle profile frame view journal; do \
		$(BIN)/python -m tests.endurance.fuzz $$target --seconds $(FUZZ_S) || exit; done

# Needs unshare, with user namespaces, for a small disk of its own.
FRAMES ?= 1000000
soak: .venv/endurance.stamp
	$(BIN)/python -m tests.endurance.soak --frames $(FRAMES)

eval: .venv/base.stamp
	mkdir -p build
	$(BIN)/sonocue eval --episodes 1200 --report build/report.html --compare 240
	$(BIN)/sonocue eval --episodes 480 --cohort settings
	$(BIN)/sonocue eval --episodes 480 --cohort hard

eval-exam: .venv/base.stamp
	$(BIN)/sonocue eval --protocol follow-up --episodes 144
	$(BIN)/python -m sonocue.evaluation.orientation --episodes 96

# Pairs each exam on clean crops with one through 1080p MJPEG, at about 12 s of a core for each pair.
EPISODES ?= 600
eval-video: .venv/base.stamp
	$(BIN)/python -m sonocue.evaluation.video --episodes $(EPISODES)

bench: .venv/base.stamp
	$(BIN)/sonocue bench

bench-loaded: .venv/all.stamp
	$(BIN)/python -m tests.endurance.loaded

bench-atlas: .venv/all.stamp
	$(BIN)/python -m tests.endurance.atlas_scale

bench-scale: .venv/all.stamp
	$(BIN)/python -m tests.endurance.scale

# Trains on from the demo bundle, or from nothing with START=. Needs 36 GB under build/.
# If it is stopped, run it again to carry on. Raise SERIAL for each release.
SERIAL ?= 5
START ?= --start models/demo/carotid.sonocue
demo-bundle: .venv/all.stamp
	$(BIN)/sonocue phantom-scans build/scans --first 900 --subjects 3000
	$(BIN)/sonocue train build/scans --work build/stages $(START) --student-steps 34000 \
		--student plain --teacher-steps 6500 --virtual-frames 0 \
		--serial $(SERIAL) --out build/guidance.sonocue
	$(MAKE) demo-examiner EXAMINED=build/guidance.sonocue
	$(MAKE) demo-policy

EXAMINED ?= models/demo/carotid.sonocue
demo-examiner: .venv/all.stamp
	$(BIN)/sonocue phantom-scans build/visits --visits --first 10500 --subjects 400
	$(BIN)/sonocue train build/visits --work build/stages --start $(EXAMINED) --examiner-only \
		--serial $(SERIAL) --out models/demo/carotid.sonocue

demo-clips: .venv/all.stamp
	$(BIN)/sonocue phantom-scans build/unseen --first 20000 --subjects 40
	$(BIN)/sonocue train build/unseen --work build/stages --start models/demo/carotid.sonocue \
		--clips-only --serial $(SERIAL) --out models/demo/carotid.sonocue

# Gives the demo bundle a new policy. Needs 12 GB under build/.
POLICY = $(BIN)/sonocue train build/tracked --work build/stages --policy-only \
	--start models/demo/carotid.sonocue --sweep sax_cca sax_bulb --serial $(SERIAL)
build/tracked: | .venv/all.stamp
	$(BIN)/sonocue phantom-scans $@.part --tracked --first 30000 --subjects 600
	mv $@.part $@

demo-policy: build/tracked
	$(POLICY) --out models/demo/carotid.sonocue

build/absolute.sonocue: build/tracked
	$(POLICY) --absolute-poses --out $@

eval-tracked: build/absolute.sonocue
	$(BIN)/sonocue eval --planner tracked --episodes 140 --absolute $<
	$(BIN)/sonocue eval --planner tracked --episodes 420 --condition nominal
	$(BIN)/sonocue eval --planner tracked --episodes 240 --protocol collar
	$(BIN)/python -m sonocue.evaluation.placement --episodes 1400

# A lab's whole path with default settings: 31 subjects to train on and 4 held out. Needs 10 GB.
lab-bundle: .venv/all.stamp
	$(BIN)/sonocue phantom-scans build/plus --plus --lab --subjects 35
	$(BIN)/sonocue scans import build/plus --labels build/plus/labels.csv \
		--protocol build/plus/protocol.json --out build/site-scans
	$(BIN)/sonocue train build/site-scans --out build/site.sonocue

# Near the paper's recipe: 31 expert tours, 2.6% labelled, and only its own three heads.
paper-bundle: .venv/all.stamp
	$(BIN)/sonocue phantom-scans build/expert --expert --subjects 31
	$(BIN)/sonocue train build/expert --no-goal-head --teacher-steps 2000 --student-steps 2000 \
		--student plain --virtual-frames 0 --atlas-states 200000 --out build/paper.sonocue

pins:
	scripts/pin.sh

# All that a box needs to install with no network. ARCH=x86_64 gathers one for a PC.
ARCH = aarch64
kit:
	scripts/gather.sh $(ARCH) build/kit-$(ARCH)

# These three need root and take minutes. docs/install.md lists their tools.
check-service:
	$(MAKE) kit ARCH=$(shell uname -m)
	tests/install/check_service.sh build/kit-$(shell uname -m)

check-network:
	tests/install/check_network.sh

check-arm:
	$(MAKE) kit ARCH=aarch64
	tests/install/check_arm.sh build/kit-aarch64

.venv/base.stamp: pyproject.toml
	@$(PYTHON) --version 2>/dev/null | grep -qF ' $(VERSION).' || { \
		echo "sonocue needs Python $(VERSION): install it, or name it with PYTHON=PATH." >&2; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/all.stamp: .venv/base.stamp
	$(BIN)/pip install --quiet --editable '.[train,dev]'
	touch $@

.venv/endurance.stamp: .venv/all.stamp
	$(BIN)/pip install --quiet --editable '.[endurance]'
	touch $@
