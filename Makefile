PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv/lowest

.PHONY: demo test test-lowest release-check

demo: .venv/.product
	$(BIN)/ls-tempura demo

test: .venv/.tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

# The second install adds the newest test tools, and keeps what the first one chose.
# The cache starts empty, so that fetching the models is tested too.
test-lowest: .venv/.release
	$(BIN)/uv venv --quiet --clear --python 3.11 $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable '.[dask]'
	$(BIN)/uv pip install --quiet --python $(LOWEST) --editable '.[test]'
	XDG_CACHE_HOME="$(CURDIR)/$(LOWEST)/cache" $(LOWEST)/bin/pytest -m "not studio"

release-check: .venv/.release
	$(BIN)/pytest tests/release_check.py

.venv/.product: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.tests: .venv/.product
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@

.venv/.release: .venv/.tests
	$(BIN)/pip install --quiet --editable '.[release]'
	touch $@
