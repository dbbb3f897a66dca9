VERSION := $(shell cat .python-version)
BIN := .venv/bin
IS_RIGHT := -c 'import sys; sys.exit("%d.%d" % sys.version_info[:2] != "$(VERSION)")' 2>/dev/null
PYTHON ?= python$(VERSION) python3 $$(uv python find $(VERSION) 2>/dev/null)

.PHONY: demo test

demo: .venv/.installed
	$(BIN)/ufet demo

test: .venv/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	$(BIN)/pytest -n 2 --dist worksteal

# A .venv of another Python is made anew.
ifneq ($(shell $(BIN)/python $(IS_RIGHT) && echo right),right)
.PHONY: .venv/pyvenv.cfg
endif
.venv/pyvenv.cfg:
	@for python in $(PYTHON); do $$python $(IS_RIGHT) && exec $$python -m venv --clear .venv; done; \
	echo "ufet needs Python $(VERSION), the newest that Apache Beam runs on. Get it with" \
	  "'uv python install $(VERSION)', 'pyenv install $(VERSION)' or from python.org, and run make again." \
	  "To name one: make PYTHON=/path/to/python$(VERSION)" >&2; exit 1

.venv/.installed: pyproject.toml constraints.txt .venv/pyvenv.cfg
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.installed-test: pyproject.toml constraints.txt .venv/pyvenv.cfg
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[test]'
	touch $@ .venv/.installed
