PYTHON ?= python3
VENV ?= .venv
TORCH ?= torch==2.13.0
BIN := $(VENV)/bin

.PHONY: install demo test lint

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet $(TORCH)
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/python train.py out=checkpoints/demo overwrite=true
	$(BIN)/python evaluate.py checkpoint=checkpoints/demo data.test=sample:sentiment:test
	printf '%s\n' 'soooo happy with my new bike 🎉' 'train cancelled again #worstdayever' 'the talk starts at 9' \
		| $(BIN)/polyhead predict checkpoint=checkpoints/demo

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
