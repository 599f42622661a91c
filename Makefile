PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready

PROFILE ?= quick
COHORT ?=

.PHONY: book test lint pins clean

book: $(READY)
	$(BIN)/mlslib reproduce --profile $(PROFILE) $(if $(COHORT),--cohort "$(COHORT)")

test: $(READY)
	$(BIN)/pytest -q -n auto

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

pins: $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --extra book --extra test --universal \
		--python-version 3.11 --no-header --no-annotate --quiet -o requirements.txt

clean:
	rm -rf build

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv

$(READY): pyproject.toml requirements.txt | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.txt -e .
	touch $@
