PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
RUNNABLE := .venv/runnable
TYPESCRIPT := libs/typescript
NPM_INSTALLED := $(TYPESCRIPT)/node_modules/.package-lock.json
AXE_INSTALLED := tests/console/node_modules/.package-lock.json

.PHONY: install demo test test-quick test-thorough test-oldest-postgresql chaos chaos-part helm-check eval bench bench-release bench-growth bench-soak bench-scopes bench-descendants bench-sketches bench-footprint bench-search bench-dream bench-fairness bench-portability bench-fidelity lint protos docs lock

# With the development tools.
install: $(INSTALLED)

$(INSTALLED): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --requirement requirements.lock
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --no-build-isolation --editable .
	@touch $@ $(RUNNABLE)

# Only what the product needs. uv is several times faster than pip, but need not stay.
# Nor need setuptools, which only Python 3.11 puts into a new environment.
$(RUNNABLE): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --upgrade --target .venv/uv uv
	.venv/uv/bin/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint requirements.lock --editable .
	.venv/uv/bin/uv pip uninstall --quiet --python $(BIN)/python setuptools
	rm -r .venv/uv
	@touch $@

$(NPM_INSTALLED): $(TYPESCRIPT)/package.json $(TYPESCRIPT)/package-lock.json
	cd $(TYPESCRIPT) && npm ci --ignore-scripts --loglevel error
	@touch $@

$(AXE_INSTALLED): tests/console/package.json tests/console/package-lock.json
	cd tests/console && npm ci --ignore-scripts --loglevel error
	@touch $@

# Without Node, the TypeScript client's tests and the console's accessibility check are skipped.
test: $(if $(shell command -v npm),$(NPM_INSTALLED) $(AXE_INSTALLED))
lint protos: $(NPM_INSTALLED)

demo: $(RUNNABLE)
	$(BIN)/memhouse demo

test: install
	$(BIN)/pytest --numprocesses 3 --dist worksteal $(ARGS)

test-thorough:
	$(MAKE) test ARGS="--thorough $(ARGS)"

OLDEST_TESTS := tests/managed/test_postgresql.py tests/store tests/jobs tests/ingest/test_transaction.py \
	tests/governance/test_commit.py tests/erasure/test_erasure.py tests/projection/test_search.py \
	tests/projection/test_context.py tests/portability/test_moving.py

test-oldest-postgresql: install
	$(BIN)/pytest -p tests.support.oldest_postgresql $(or $(ARGS),$(OLDEST_TESTS))

# tests/support/suites.py says which tests these are.
test-quick: install
	$(BIN)/pytest --quick --numprocesses 2 --dist loadfile $(ARGS)

chaos: install
ifdef ARGS
	$(BIN)/python -m tests.chaos $(ARGS)
else
	$(BIN)/python -m tests.chaos storm
	$(BIN)/python -m tests.chaos storm --seed 2 --messages 3000 --faults 40 --pgbouncer --nats-nodes 3
	$(BIN)/python -m tests.chaos drills
endif

chaos-part: install
	$(BIN)/python -m tests.chaos part $(if $(TALLY),--tally "$(TALLY)") $(ARGS)

helm-check: install
	$(BIN)/python -m tests.helm

# Scores the models that the MEMHOUSE_MODEL_ settings name. See docs/how-to/evaluate-a-model.md.
eval: install
	$(BIN)/python -m benchmarks.evaluation $(ARGS)

TURNS = "$(or $(LOCOMO),$(error Name LoCoMo's file: make $@ LOCOMO=locomo10.json))"
CHATS = "$(or $(BEAM),$(error Name BEAM's file: make $@ BEAM=beam-100k.json.gz))"

bench: install
	$(BIN)/python -m benchmarks.peers $(TURNS) $(ARGS)
	$(if $(BEAM),$(BIN)/python -m benchmarks.local_chats $(CHATS))

bench-release: install
	$(BIN)/python -m benchmarks.beside_release $(TURNS)
	$(BIN)/python -m benchmarks.reads_beside_release $(TURNS) $(CHATS)

bench-growth: install
	$(BIN)/python -m benchmarks.growth $(TURNS)

bench-soak: install
	$(BIN)/python -m benchmarks.soak $(TURNS)

bench-scopes: install
	$(BIN)/python -m benchmarks.many_scopes $(TURNS)

bench-descendants: install
	$(BIN)/python -m benchmarks.descendants $(TURNS)

bench-sketches: install
	$(BIN)/python -m benchmarks.sketches $(TURNS)

bench-footprint: install
	$(BIN)/python -m benchmarks.footprint $(ARGS)

bench-search: install
	$(BIN)/python -m benchmarks.recall $(TURNS) $(CHATS)
	$(BIN)/python -m benchmarks.languages --splits tuning heldout
	$(BIN)/python -m benchmarks.scale $(TURNS)

bench-dream: install
	$(BIN)/python -m benchmarks.dream

bench-fairness: install
	$(BIN)/python -m benchmarks.fairness

bench-portability: install
	$(BIN)/python -m benchmarks.portability

bench-fidelity: install
	$(BIN)/python -m benchmarks.fidelity $(FOLDER)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python protos/build.py check
	$(BIN)/python protos/generate_typescript.py check
	cd $(TYPESCRIPT) && npm run --silent lint

# Regenerates the committed stubs after a change under protos/.
protos: install
	$(BIN)/python protos/build.py generate
	$(BIN)/python protos/generate_typescript.py generate

# Regenerates the reference pages after a change to a command or a setting.
docs: install
	$(BIN)/python cli/generate_docs.py

lock: install
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--group dev pyproject.toml --output-file requirements.lock
