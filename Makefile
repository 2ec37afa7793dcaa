# Each target sets up what it needs in .venv, at the versions in constraints.txt.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
KMEXP := $(BIN)/kmexp

.PHONY: reproduce demo replicate test test-oldest lint bench lock install
.PRECIOUS: $(VENV)/.has-%

reproduce: install
	$(KMEXP) fetch s1 s2 s3 s4 dogs
	$(KMEXP) run --config configs/paper.toml
	$(KMEXP) report results/paper
	$(KMEXP) run --config configs/dogs.toml
	$(KMEXP) report results/dogs

demo: install
	$(KMEXP) run --config configs/demo.toml
	$(KMEXP) report results/demo

replicate: install
	$(KMEXP) run --config configs/replication.toml
	$(KMEXP) claims results/replication

test: $(VENV)/.has-test
	$(BIN)/python -m pytest

test-oldest: $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(VENV)/oldest
	$(BIN)/uv pip install --quiet --python $(VENV)/oldest --resolution lowest-direct -e ".[test]"
	$(VENV)/oldest/$(notdir $(BIN))/python -m pytest

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.has-bench
	$(BIN)/python -m benchmarks $(GROUPS)

lock: $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--upgrade --no-annotate --custom-compile-command "make lock" --quiet -o constraints.txt

install: $(VENV)/.has-base

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(BIN)/uv: | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet uv

$(VENV)/.has-%: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".$(if $(filter-out base,$*),[$*])"
	@touch $@
