PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo demo-stack test lint test-versions

demo: $(VENV)/.demo
	$(BIN)/python manage.py demo

demo-stack: $(VENV)/.demo
	$(BIN)/python -m config.stack

# The second run is on a throwaway PostgreSQL. Without one, it says that it skipped.
test: $(VENV)/.dev
	$(BIN)/python -m pytest -q -n auto --dist worksteal
	$(BIN)/python -m pytest -q -n auto --dist worksteal --postgres --ignore tests/core --ignore tests/advice/core

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

test-versions: $(VENV)/.dev
	PATH="$(abspath $(BIN)):$$PATH" bash .ci/versions

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint requirements.txt --editable ".[all,demo]"
	touch $@

$(VENV)/.dev: $(VENV)/.demo
	$(BIN)/python -m pip install --quiet --requirement requirements.txt
	touch $@
