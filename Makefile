PYTHON ?= python3
BIN := .venv/bin
FOLDERS := api base cli codegen firmware hil host sim train
BOARDS := $(or $(BOARD),pico stm32f4)
MODEL_OPTION := $(if $(MODEL),--model "$(MODEL)")

.PHONY: setup lint test test-slow lock

.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --no-deps -r requirements.lock
	$(BIN)/pip install --quiet --no-deps -e .
	touch $@

setup: .venv/installed

# mypy and import-linter need the folders to sit under one named `hifrelay`.
build/lint/hifrelay:
	mkdir -p $@
	ln -s $(addprefix ../../../,$(FOLDERS)) $@

lint: .venv/installed build/lint/hifrelay
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy $(addprefix -p hifrelay.,$(FOLDERS)) -p bench
	PYTHONPATH=build/lint $(BIN)/lint-imports

test: setup lint
	$(BIN)/pytest -n 2

test-slow: setup
	$(BIN)/pytest -n 2 -m slow

lock:
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra dev --extra dask pyproject.toml -o requirements.lock
