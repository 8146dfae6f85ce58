# Each target sets up what it needs in .venv. Choose the interpreter with PYTHON=python3.12.
PYTHON ?= python3
BIN := .venv/bin
BENCHMARKS := jobs questions everything scaling startup query plain_cases sequences quality examples corrections discovery_quality discovery_speed retrieval_quality meaning dtw_peers dtw_speed dtw_methods reading folders databases instruments exports hard_jobs hostile many large live cluster explorer

.PHONY: demo test lint docs bench

demo: .venv/has-shapegrep
	$(BIN)/shapegrep search peak examples/sunspots_monthly.csv --since 1944 --plot cycles.png

test: .venv/has-dev
	$(BIN)/python -m pytest

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/has-docs
	$(BIN)/python docs/_site/gather.py
	$(BIN)/zensical build --strict --config-file build/manual/mkdocs.yml

bench: .venv/has-bench .venv/exact/has-wildboar
	@status=0; .venv/exact/bin/python benchmarks/exact.py || status=1; \
	for name in $(BENCHMARKS); do $(BIN)/python benchmarks/$$name.py || status=1; done; exit $$status

# wildboar needs an older scikit-learn than the other peers allow.
.venv/exact/has-wildboar: pyproject.toml | $(BIN)/pip
	$(PYTHON) -m venv .venv/exact
	.venv/exact/bin/python -m pip install --quiet --editable ".[bench-exact]"
	@touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-shapegrep: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/has-dev .venv/has-docs .venv/has-bench: .venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@
