# Any Python 3 will do here. It only installs uv, which finds or fetches the one in .python-version.
PYTHON ?= python3
UV_VERSION := 0.14.0
UV := .tools/uv-$(UV_VERSION)/bin/uv
# Nothing native is built. Spark's packages have no wheel, but are only Python and JARs.
# Where Python may not cache bytecode, each process and each Spark worker would spend seconds on compiling its imports.
INSTALL := $(UV) pip install --quiet --compile-bytecode --only-binary :all: --no-binary pyspark,pyspark-client,audi-lakehouse
BIN := .venv/bin

.PHONY: setup demo test test-spark test-sail test-system test-upgrade test-serverless newest-python test-all lint docs lock

setup: .venv/installed

# From outside the checkout, where a pyenv that lacks the version in .python-version would start no Python at all.
$(UV):
	cd / && $(PYTHON) -m venv "$(CURDIR)/.tools/uv-$(UV_VERSION)"
	$(@D)/pip install --quiet --disable-pip-version-check --only-binary :all: uv==$(UV_VERSION)

.venv/pyvenv.cfg: .python-version | $(UV)
	$(UV) venv --quiet --clear .venv

.venv/installed: .venv/pyvenv.cfg pyproject.toml constraints.txt | $(UV)
	$(INSTALL) --python .venv --constraint constraints.txt --editable '.[spark,sail,bigquery,dev]'
	@touch $@

demo: setup
	$(BIN)/audi demo

# Side by side, since neither engine keeps two cores busy on so little data.
test: setup
	$(MAKE) --no-print-directory --jobs 2 test-spark test-sail

test-spark test-sail: setup
	$(BIN)/pytest --quiet --durations 15 -m 'not system' --engine $(@:test-%=%)

test-system: setup
	$(BIN)/pytest -m system
	$(BIN)/pytest -m system --engine sail

# A release that wrote each storage format, and the engine that it ran on.
COMMIT_1 := 5bdfb8c
ENGINE_1 := pyspark-client==4.1.3 pysail==0.7.2 'pandas<3'
COMMIT_2 := aab35b4
ENGINE_2 := pyspark-client==4.2.0 pysail==0.7.2
COMMIT_3 := 129ca55
ENGINE_3 := $(ENGINE_2)
COMMIT_4 := 637a1d5
ENGINE_4 := $(ENGINE_2)
.tools/format-%/installed: | $(UV)
	$(UV) venv --quiet --clear $(@D)
	git archive --prefix=audi-lakehouse/ --output=$(@D)/source.tar.gz $(COMMIT_$*)
	$(INSTALL) --python $(@D) 'audi-lakehouse @ $(@D)/source.tar.gz' $(ENGINE_$*)
	@touch $@

FORMATS ?= 1 2 3 4
test-upgrade: setup $(FORMATS:%=.tools/format-%/installed)
	$(BIN)/pytest tests/upgrade --engine sail -k '$(subst $() ,$() or ,$(FORMATS:%=format_%))' $(ONLY)

# The wheel on the Python and the libraries of Databricks serverless.
SERVERLESS_PYTHON ?= 3.12
test-serverless: | $(UV)
	$(UV) venv --quiet --clear --python $(SERVERLESS_PYTHON) .tools/serverless
	$(INSTALL) --python .tools/serverless --requirement tests/serverless.txt --reinstall-package audi-lakehouse '.[bigquery]'
	.tools/serverless/bin/pytest -m 'not system' --engine sail tests/transformed tests/test_api.py

# The package as its users have it, for CI to run on.
newest-python: | $(UV)
	$(UV) venv --quiet --clear --python 3.15 .tools/newest
	$(INSTALL) --python .tools/newest --constraint constraints.txt --reinstall-package audi-lakehouse '.[spark]'

test-all: test test-system test-upgrade test-serverless

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: setup
	$(BIN)/python -m audi.report.dictionary > docs/dictionary.md

# Pins the newest release of each library that fits.
lock: | $(UV)
	$(UV) pip compile --quiet --upgrade --all-extras --universal --no-header --no-annotate \
		--python-version $$(cat .python-version) pyproject.toml --output-file constraints.txt
