# Set VENV to keep the Python environment elsewhere, and ARGS to pass options to the demo or pytest.
VENV ?= .venv
export VENV
export CHECKPOINT_DISABLE := 1

BIN := $(VENV)/bin
WITH_KVM := provisioning/host/with-kvm

# A shell script is known by its name or, like an init or a hook, by its first line.
IS_SHELL := FILENAME ~ /\.sh$$/ || /^.!.*[\/ ](ba|da|a)?sh( |$$)/ { print FILENAME } { nextfile }
SHELL_SCRIPTS = $(shell find .ci appliance packer provisioning tests -name __pycache__ -prune -o -type f -exec awk '$(IS_SHELL)' {} +)

RIG = tests/rig/rig.toml
BUILD_QUIETLY = $(WITH_KVM) "$(BIN)/twinbench" build guest --image
# On every core. Guests need the cores to themselves, so their tests come after.
FAST_TESTS = "$(BIN)/pytest" -m "not guests and not slow" -n auto --maxprocesses 8
# ARGS may choose tests of only one kind.
OR_NONE = $(if $(ARGS),|| test $$? = 5)

.PHONY: help setup demo test test-fast test-full lint screenshot clean setup-dev test-images
.PHONY: example-report appliance run-appliance test-appliance test-disk test-machines setup-full
.PHONY: bench check-replay calibrate
.NOTPARALLEL:

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-15s %s\n", $$1, $$2 }' Makefile

setup: ## Install what this host lacks, and leave the command at .venv/bin/twinbench
	@provisioning/host/setup

demo: setup ## Build the guest image, then measure pti=off against pti=on
	@$(WITH_KVM) "$(BIN)/twinbench" run demo $(ARGS)

calibrate: setup ## Check the verdicts on this host against known truths; takes hours, and resumes
	@$(WITH_KVM) "$(BIN)/twinbench" calibrate $(ARGS)

appliance: setup ## Build the bootable appliance, as a raw and a qcow2 file
	@$(WITH_KVM) "$(BIN)/twinbench" build appliance $(ARGS)

run-appliance: setup ## Boot the appliance in a local VM for a look; ARGS go to QEMU
	@$(WITH_KVM) provisioning/host/run-appliance "$(BIN)" $(ARGS)

test: test-images ## Run the tests, real guests included
	$(FAST_TESTS) $(ARGS) $(OR_NONE)
	$(WITH_KVM) "$(BIN)/pytest" -m "guests and not slow and not one_core" $(ARGS) $(OR_NONE)
	$(WITH_KVM) "$(BIN)/pytest" -m one_core -n 2 $(ARGS) $(OR_NONE)

test-fast: setup-dev ## Run the tests that boot no guest
	$(FAST_TESTS) $(ARGS)

test-appliance: test-disk ## Boot the real appliance under QEMU, in every way that it boots
	$(WITH_KVM) "$(BIN)/pytest" tests/appliance $(ARGS)

test-machines: setup-full test-images ## Measure on emulated servers by SSH, through reboots and faults
	$(WITH_KVM) "$(BIN)/pytest" tests/ssh_machines tests/build/test_machine_formats.py $(ARGS)

test-full: setup-full test-images test-disk ## Run every test, the slow ones and the appliance's included
	$(WITH_KVM) "$(BIN)/pytest" $(ARGS)

lint: setup-dev ## Check style, types, imports, shell scripts and the Packer templates
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"
	shellcheck --external-sources $(SHELL_SCRIPTS)
	"$(BIN)/twinbench" build guest --validate
	"$(BIN)/twinbench" build appliance --validate
	"$(BIN)/twinbench" build machine --validate

# Only one part needs these libraries, so the others run even if pip fails.
bench: setup ## Measure how soon twinbench answers, against its targets; ARGS names parts
	-@"$(BIN)/python" -m pip install --quiet --disable-pip-version-check --requirement tests/bench/requirements.txt
	@$(WITH_KVM) "$(BIN)/python" -m tests.bench $(ARGS)

check-replay: setup ## Record four workloads in a guest, and compare their replays' cost with theirs
	@$(WITH_KVM) "$(BIN)/python" tests/replay/check.py $(ARGS)

screenshot: setup ## Draw the last run's live screen into docs/live.svg; ARGS names another run
	"$(BIN)/python" -m tests.tui.screenshot $(ARGS)

example-report: setup ## Write the last run's report to docs/example-report.html; ARGS names another
	"$(BIN)/twinbench" report $(or $(ARGS),last) --redact --output docs/example-report.html

clean: ## Remove the Python environment and the tools' caches; runs and images stay
	test ! -f "$(VENV)/pyvenv.cfg" || rm -rf "$(VENV)"
	rm -rf dist .hypothesis .import_linter_cache .mypy_cache .pytest_cache .ruff_cache
	find appliance provisioning tests tui -name __pycache__ -prune -exec rm -rf {} +

setup-dev:
	@provisioning/host/setup --dev

setup-full:
	@provisioning/host/setup --full

test-disk: setup-dev
	$(WITH_KVM) "$(BIN)/twinbench" build appliance

# Built here so that their progress shows, and no test's time limit has to cover a build.
# CI builds all at once; a later line then waits for its quiet one, or shows why it failed.
test-images: setup-dev
	$(if $(CI),$(foreach image,xen $(RIG),$(BUILD_QUIETLY) $(image) > /dev/null 2>&1 &))
	$(WITH_KVM) "$(BIN)/twinbench" build guest
	$(WITH_KVM) "$(BIN)/twinbench" build guest --image xen
	$(WITH_KVM) "$(BIN)/twinbench" build guest --image $(RIG)
