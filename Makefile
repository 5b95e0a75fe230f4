PYTHON ?= python3
BIN := .venv/bin
# The strict editable install links each file, so it is redone when a folder gains or loses one.
FOLDERS := $(shell find plugin loaders shapes sparql -type d -not -name __pycache__)
INSTALL = $(BIN)/pip install --quiet --config-settings editable_mode=strict --editable

.PHONY: demo test benchmark model

demo: .venv/.installed
	rm -rf demo && mkdir demo
	$(BIN)/kgpop load demo/graph examples/graph.ttl
	$(BIN)/kgpop mine demo/graph -o demo/shapes.ttl --html demo/clues.html
	$(BIN)/kgpop populate demo/graph examples/answer.txt --decisions demo/decisions.tsv --html demo/review.html
	@echo "The populated store is demo/graph. Open demo/review.html to see why each decision was made."

test: .venv/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p kgpop
	$(BIN)/lint-imports
	$(BIN)/pytest

benchmark: .venv/.installed-benchmarks
	$(BIN)/python -m benchmarks $(DATA) $(ONLY)

model: .venv/.installed-benchmarks
	$(BIN)/python -m benchmarks.confidence $(DATA) $(ONLY)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: setup.cfg $(FOLDERS) | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/.installed-%: setup.cfg $(FOLDERS) | $(BIN)/pip
	$(INSTALL) ".[$*]"
	touch $@ .venv/.installed
