PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PREDICT := $(BIN)/polyhead predict checkpoint=bundles/demo

.PHONY: install demo test lint

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/python train.py experiment=demo overwrite=true
	$(BIN)/polyhead export checkpoint=checkpoints/demo out=bundles/demo overwrite=true
	$(BIN)/python evaluate.py checkpoint=bundles/demo head=sentiment data.test=sample:sentiment:test
	echo 'soooo happy with my new bike 🎉' | $(PREDICT) head=sentiment
	echo 'The waiter was rude.' | $(PREDICT) head=targets
	echo 'I bought the camera last week. It is great.' | $(PREDICT) head=anaphora
	echo 'The cat sat on the mat.' | $(PREDICT) head=complexity
	$(PREDICT) head=grading input=sample:grading:test | head -n 1
	@echo 'To try it in a browser: $(BIN)/polyhead serve checkpoint=bundles/demo'

# The workers fill the cores, so torch gets one thread in each.
test: install
	MKL_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
