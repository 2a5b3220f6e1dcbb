PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint types docs install

demo: install
	$(BIN)/liftline demo demo

test: install
	$(BIN)/pytest -n 2

lint: install types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/sqlfluff lint dbt_like_sql
	$(BIN)/lint-imports

# mypy cannot follow package-dir, so it reads a tree of links laid out as the wheel is.
types: install
	rm -rf build/typecheck && mkdir -p build/typecheck/liftline
	ln -s $(abspath $(wildcard src/liftline/*) assets dbt_like_sql pipelines resources) build/typecheck/liftline
	$(BIN)/mypy

docs: install
	$(BIN)/python -m scripts.reference

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
