PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
DEMO := runs/demo-$(shell date +%Y%m%d-%H%M%S)
TOWER := --option levels=6

.PHONY: demo test test-install lint docs install

demo: $(READY)
	$(BIN)/teeter train jenga $(TOWER) --steps 8000 --minutes 2 --out $(DEMO)
	$(BIN)/teeter eval jenga $(DEMO) random $(TOWER) --games 200
	$(BIN)/teeter record jenga $(DEMO) $(DEMO) $(TOWER) --out $(DEMO)/game.mp4
	@echo "Watch $(CURDIR)/$(DEMO)/game.mp4"

test: lint
	$(BIN)/pytest -q -n auto --maxprocesses 4

# Builds the wheel, and tries it in a new environment outside the checkout.
test-install:
	PYTHON=$(PYTHON) tests/check_install.sh

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=src $(BIN)/lint-imports

# Rewrites the tables that the docs take from the code, and builds the site in build/site.
docs: $(READY)
	$(BIN)/python -m teeter.experiments.reference docs
	$(BIN)/mkdocs build

install: $(READY)

# Tianshou asks for a virtualenv that it never imports, and that cannot live with our filelock.
$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[dev]"
	$(BIN)/python -m pip install --quiet -c constraints.txt --no-deps tianshou
	touch $@
