PYTHON ?= python3
BIN := .venv/bin
FOLDERS := api base cli codegen firmware hil host sim train
BOARDS := $(or $(BOARD),pico stm32f4)
MODEL_OPTION := $(if $(MODEL),--model "$(MODEL)")
SETTINGS_OPTION := $(if $(SETTINGS),--settings "$(SETTINGS)")
PORT_OPTION := $(if $(PORT),--port "$(PORT)")
DEVICE_OPTIONS := $(MODEL_OPTION) $(SETTINGS_OPTION)
DATA ?= build/unseen.hifdata

.PHONY: setup demo firmware flash hil bench timings model field-trial lint test test-slow test-manual lock

.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps -r requirements.lock
	$(BIN)/pip install --quiet --no-deps -e .
	touch $@

setup: .venv/installed
	@$(BIN)/python -m hifrelay.hil.install

demo: setup
	$(BIN)/hifrelay demo

firmware: .venv/installed
	for board in $(BOARDS); do $(BIN)/hifrelay build --board $$board $(DEVICE_OPTIONS) || exit; done

flash: .venv/installed
	$(if $(BOARD),,$(error name the board: make flash BOARD=pico, or BOARD=stm32f4))
	$(BIN)/hifrelay flash --board $(BOARD) $(DEVICE_OPTIONS) $(PORT_OPTION)

build/unseen.hifdata: .venv/installed
	$(BIN)/hifrelay simulate microgrid --per-class 6 --seed 5 --out $@

hil: setup $(if $(filter build/unseen.hifdata,$(DATA)),build/unseen.hifdata)
	$(if $(PORT),$(if $(BOARD),,$(error name the board on $(PORT): BOARD=pico, or BOARD=stm32f4)))
	for board in $(BOARDS); do \
		$(BIN)/hifrelay hil "$(DATA)" --board $$board $(DEVICE_OPTIONS) $(PORT_OPTION) || exit; \
	done

bench: setup
	$(BIN)/python -m bench all

timings: setup
	$(BIN)/python -m bench.scale

model: .venv/installed
	$(BIN)/python -m hifrelay.train.shipped

field-trial: .venv/installed
	$(BIN)/python -m bench.field $(MODEL_OPTION)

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

test-manual: setup
	$(BIN)/pytest -n 2 -m manual tests/test_manual.py

lock:
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra dev --extra dask pyproject.toml -o requirements.lock
