# Every target sets up what it needs in .venv, from the pins in requirements/.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint check lock clean

run: .venv/run.stamp
	@exec $(BIN)/crook serve $(ARGS)

test: .venv/dev.stamp
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 $(ARGS)

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check: lint test

COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
lock: .venv/dev.stamp
	$(COMPILE) pyproject.toml --group dev --output-file requirements/dev.txt $(ARGS)
	$(COMPILE) pyproject.toml --group build --constraint requirements/dev.txt --output-file requirements/run.txt

clean:
	rm -rf .venv dist

.venv/%.stamp: requirements/%.txt pyproject.toml
	@echo "Setting up .venv from $<"
	@$(PYTHON) -I ops/bootstrap.py .venv $<
	@touch $@
