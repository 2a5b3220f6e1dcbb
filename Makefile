PYTHON ?= python3
BIN := .venv/bin
TREE := build/tree
# A third process uses the cores while others wait for a server, and idle OpenMP threads would spin.
# Sorted by their number of tests, the slow browser tests would come last and run alone.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder

.PHONY: demo test quick lint docs

demo: .venv/with-ui
	$(BIN)/liftline demo

test: .venv/with-dev
	$(PYTEST)

# The readers, the shared statistics and experiments, without the longest scenes.
quick: .venv/with-dev
	$(PYTEST) $(addprefix tests/,experiments project sources stats store) \
		--ignore tests/experiments/test_ordinary_trouble.py --ignore tests/sources/feeds/test_breaks.py

lint: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/sqlfluff lint dbt_like_sql
	@# These two cannot follow package-dir, so they read a copy laid out as the wheel is.
	rm -rf $(TREE) && mkdir -p $(TREE)
	cp -R src/liftline $(TREE) && cp -R assets dbt_like_sql pipelines resources $(TREE)/liftline
	MYPYPATH=$(TREE) $(BIN)/mypy
	PYTHONPATH=$(TREE) $(BIN)/lint-imports

docs: .venv/with-dev
	$(BIN)/python -m scripts.reference

# Installs Liftline with the named extra.
.venv/with-%: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$*]'
	touch $@
