# PyBullet has wheels up to Python 3.11; on a later one it compiles, which takes about 11 minutes.
PYTHON ?= $(shell python3.11 -c '' 2>/dev/null && echo python3.11 || echo python3)
VENV ?= .venv
BIN := $(VENV)/bin
LOWEST ?= $(VENV)-lowest
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest
PARALLEL := --numprocesses auto --maxprocesses 8 --dist worksteal

# The tests start hundreds of Python processes, and each would compile every module that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint test-python test-lowest acceptance bench reference

demo: $(VENV)/.installed
	$(BIN)/bench run scara_sensor_faults --out results

# The ROS tests mostly wait, so they run beside the rest. They keep time, so the rest gives way to them.
test: $(VENV)/.dev
	$(MAKE) --no-print-directory --jobs --output-sync lint test-python test-ros

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-python: $(VENV)/.dev
	nice env $(PYTEST) $(PARALLEL)

# The same tests on the lowest version of each dependency that pyproject.toml allows.
test-lowest: $(LOWEST)/.installed
	$(subst $(BIN),$(LOWEST)/bin,$(PYTEST)) $(PARALLEL) $(ARGS)

acceptance: $(VENV)/.dev
	$(PYTEST) -m acceptance --full -rP $(PARALLEL)
	$(MAKE) --no-print-directory test-ros ARGS="-m acceptance --full -rP"

bench: $(VENV)/.benchmarks
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks $(AREAS)
	$(if $(AREAS),,$(MAKE) --no-print-directory bench-ros)

reference: $(VENV)/.installed
	$(BIN)/python docs/reference.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

$(VENV)/.dev $(VENV)/.benchmarks: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$(@F:.%=%)]'
	touch $@ $(VENV)/.installed

$(LOWEST)/.installed: pyproject.toml .ci/lowest.py
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python .ci/lowest.py > $(LOWEST)/constraints.txt
	$(LOWEST)/bin/python -m pip install --quiet --constraint $(LOWEST)/constraints.txt --editable '.[dev]'
	touch $@

include ros2_ws/ros.mk
