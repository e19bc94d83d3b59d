# Every target does its own set-up. `make test PYTHON=python3.13 VENV=.venv313` picks another Python.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
# One test file or notebook on each core, each with one thread.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest \
	--numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: book test lab refresh lint setup

book: $(READY)
	$(BIN)/partlib book

test: $(READY)
	$(PYTEST)
	$(PYTEST) --nbval notebooks

lab: $(READY)
	$(BIN)/jupyter lab notebooks

refresh: $(READY)
	$(BIN)/python -m partbook.site.refresh $(NOTEBOOKS)

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

setup: $(READY)

$(READY): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("partlib needs Python 3.11 or later: name one, as in `make PYTHON=python3.12`")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --disable-pip-version-check -r requirements.txt -e .
	touch $@
