PYTHON ?= python3
BIN = .venv/bin

.PHONY: test test-readers test-recipes test-cache test-examples test-sphinx test-next-sphinx lint demo docs

test: .venv/ready
	$(BIN)/python -m pytest -n 2 --dist loadfile

test-readers: .venv/ready
	$(BIN)/python -m pytest -n 2 --dist loadfile -m readers

test-recipes: .venv/ready
	$(BIN)/python -m pytest -n 2 -m recipes

test-cache: .venv/ready
	$(BIN)/python -m pytest -n 2 -m cache

test-examples: .venv/ready
	$(BIN)/python -m pytest -n 2 -m examples

test-sphinx: .venv/ready
	$(BIN)/python -m pytest -n 2 -m series

test-next-sphinx: .venv/ready
	NEXT_SPHINX=1 $(BIN)/python -m pytest -m series

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --platform linux
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/lint-imports

demo: .venv/ready
	$(BIN)/python examples/demo.py

docs: .venv/ready
	$(BIN)/docbuild html --strict
	$(BIN)/docbuild check

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable . --group dev
	touch $@
