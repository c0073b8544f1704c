# Every target sets up what it needs in .venv, from the pins in requirements/ and the lock files.
PYTHON ?= python3
BIN := .venv/bin
NPM := $(BIN)/python -I ops/build_hook.py
# Each test may start several Pythons, which must not all compile crook afresh.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal
OPENAPI := $(BIN)/python -c 'import json, crook.http.app as app; print(json.dumps(app.document()))'
PAGE := http/web/dist/page/index.html
GITHUB_SCHEMA := tests/github/node_modules
AGENTS := tests/agents/programs/node_modules
WEB_SOURCES := $(shell find http/web/src http/web/static -type f) $(wildcard http/web/*.js*)

.PHONY: run demo web test test-fast test-portable test-agents test-apps test-next frameworks bench lint check lock clean

run: .venv/run.stamp web
	@exec $(BIN)/crook serve $(ARGS)

demo: .venv/run.stamp web
	@exec $(BIN)/crook demo $(ARGS)

web: $(PAGE)
$(PAGE): $(WEB_SOURCES) | .venv/run.stamp
	@$(NPM)

test: .venv/dev.stamp web $(GITHUB_SCHEMA)
	$(PYTEST) $(ARGS)

# Pure logic, and each actor alone on a virtual clock. No daemon, shell or browser.
test-fast: .venv/dev.stamp $(GITHUB_SCHEMA)
	$(PYTEST) tests/unit tests/actors $(ARGS)

# The end-to-end tests again, on the side of the OS seams that macOS and FreeBSD use.
# On Linux the daemon then gets the imitation of macOS in tests/support/macos.py.
test-portable: .venv/dev.stamp web $(GITHUB_SCHEMA)
	TEST_BACKEND=portable $(PYTEST) tests/e2e tests/relay/test_previews.py tests/faults/test_convergence.py $(ARGS)

# Vite, React, Vue, webpack and Express for the browser tests, and the proxy that the benchmark compares with.
frameworks: .venv/dev.stamp $(GITHUB_SCHEMA)
	$(NPM) ci --prefix ../../tests/frameworks --ignore-scripts --loglevel=error

# GitHub's published GraphQL schema, which the stand-in for GitHub runs every query on.
$(GITHUB_SCHEMA): tests/github/package-lock.json | .venv/dev.stamp
	$(NPM) ci --prefix ../../tests/github --ignore-scripts --loglevel=error
	@touch $@

# The real Claude Code and Codex, against a mock model.
test-agents: .venv/dev.stamp web $(AGENTS)
	$(PYTEST) -m agents $(or $(ARGS),tests/agents)

$(AGENTS): tests/agents/programs/package-lock.json | .venv/dev.stamp
	$(NPM) ci --prefix ../../tests/agents/programs --ignore-scripts --loglevel=error
	@touch $@

# The large frameworks. Gradio and the Node that they need have a venv of their own.
APPS_VENV := tests/frameworks/.venv
APP_MODULES := $(foreach app,next nuxt storybook sveltekit,tests/frameworks/$(app)/node_modules)
APP_TESTS := $(BIN)/python -m pytest -m apps tests/browser/test_apps.py

test-apps: frameworks web $(APP_MODULES)
	$(APP_TESTS) $(ARGS)

test-next: frameworks web tests/frameworks/next/node_modules
	$(APP_TESTS) -k test_next $(ARGS)

tests/frameworks/%/node_modules: tests/frameworks/%/package-lock.json | $(APPS_VENV)/stamp
	$(APPS_VENV)/bin/npm ci --prefix $(@D) --ignore-scripts --loglevel=error
	@touch $@

$(APPS_VENV)/stamp: requirements/apps.txt | .venv/dev.stamp
	$(BIN)/python -m venv --clear --without-pip $(@D)
	$(BIN)/python -m pip --python $(@D) install --quiet --no-deps --requirement $<
	@touch $@

bench: frameworks web $(AGENTS)
	PYTHONDONTWRITEBYTECODE= $(BIN)/python -m tests.bench $(ARGS)

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --platform linux
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin
	$(BIN)/lint-imports
	$(NPM) ci --ignore-scripts --loglevel=error
	$(OPENAPI) | $(NPM) run --silent generate
	$(NPM) run --silent check

check: lint test

COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
lock: .venv/dev.stamp
	$(COMPILE) pyproject.toml --group dev --output-file requirements/dev.txt $(ARGS)
	$(COMPILE) pyproject.toml --group build --constraint requirements/dev.txt --output-file requirements/run.txt
	$(COMPILE) --group apps --output-file requirements/apps.txt $(ARGS)

clean:
	rm -rf .venv dist http/web/dist http/web/node_modules tests/frameworks/node_modules $(APPS_VENV) $(APP_MODULES) $(GITHUB_SCHEMA) $(AGENTS)

# The dev pins include the run pins.
.venv/%.stamp: requirements/%.txt pyproject.toml
	@echo "Setting up .venv from $<"
	@$(PYTHON) -I ops/bootstrap.py .venv $<
	@touch .venv/run.stamp $@

.NOTPARALLEL:
