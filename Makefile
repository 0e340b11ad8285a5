# Every target sets up what it needs in .venv. uv finds or downloads the interpreter that
# .python-version names. Where uv is not on the PATH, any python3 installs it into .uv.
UV := $(or $(shell command -v uv),.uv/bin/uv)
BIN := .venv/bin
INSTALL := $(UV) pip install --quiet --python $(BIN)/python --constraints constraints.txt
INSTALL_WHEELS := $(INSTALL) --only-binary :all: --compile-bytecode

.PHONY: setup demo test test-cluster lint installs bench peers constraints

setup: .venv/installed

.uv/bin/uv:
	python3 -m venv --clear .uv
	.uv/bin/python -m pip install --quiet --only-binary :all: uv

$(BIN)/activate: .python-version | $(UV)
	$(UV) venv --quiet --clear --seed .venv

.venv/installed: pyproject.toml constraints.txt $(BIN)/activate
	$(INSTALL_WHEELS) --editable '.[dot,http,matlab,plots,report,s3,slurm,xarray]' --group dev
	touch $@

.venv/installed-for-demo: pyproject.toml constraints.txt $(BIN)/activate
	$(INSTALL_WHEELS) --editable '.[plots,report]'
	touch $@

demo: .venv/installed-for-demo
	$(BIN)/nbdask demo

# One process per core, so BLAS threads would oversubscribe the machine.
test: setup
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n logical --maxprocesses 4 --dist loadfile

test-cluster: setup
	$(BIN)/pytest -q -m cluster

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

# Install the last commit as users do, outside the checkout.
installs: setup
	$(BIN)/python .ci/installs.py job extras

# For real networks and PROTEINS too: make bench ARGS="--networks DIRECTORY --data DIRECTORY"
bench: setup
	$(BIN)/python -m benchmarks $(ARGS)

# For benchmarks.rivals and benchmarks.graphlets. netrd requires Sphinx 2.0.1, and never imports it.
peers: setup
	$(INSTALL) --group peers
	$(INSTALL) --no-deps netrd==0.3.0

# Pin the latest release of every library.
constraints: $(BIN)/activate
	$(UV) pip compile pyproject.toml --quiet --python $(BIN)/python --all-extras --group dev \
	    --only-binary :all: --upgrade --no-annotate \
	    --custom-compile-command 'make constraints' --output-file constraints.txt
