# `make help` lists the targets. Updates act on PROJECT, by default this checkout.
PROJECT ?= .
PYTHON ?= python3
ARGS ?=
MODEL ?= google-t5/t5-small

BIN := .venv/bin
FRESHMT := $(BIN)/freshmt -C "$(PROJECT)"
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint requirements/base.txt
NATIVE := CMakeLists.txt $(shell find tools/native -type f)
LAYOUTS := old-new in-out 3-tables batch
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help install install-nmt demo demo-nmt test lint bench slow quick tune status rollback serve nmt $(LAYOUTS) generated

help:
	@echo "make demo                 build a small system, update it, and pre-translate a file"
	@echo "make demo-nmt             the same with a neural MODEL beside it, on less data"
	@echo "make test                 run the linters and the tests"
	@echo "make bench DATA=dir       time every stage beside stock Moses, with ARGS=flags"
	@echo "make install              set up .venv, with .venv/bin/freshmt"
	@echo "make install-nmt          add PyTorch and the rest of the neural engine"
	@echo "make slow | quick | tune  update PROJECT=dir, with ARGS=flags"
	@echo "make nmt                  update the neural engine alone"
	@echo "make status | rollback | serve"
	@echo "make old-new | in-out | 3-tables | batch   build that layout as a held release"

install: .venv/installed

install-nmt: .venv/installed-nmt

demo: .venv/installed
	@$(BIN)/freshmt demo

demo-nmt: .venv/installed-nmt
	@$(BIN)/freshmt demo --neural "$(MODEL)"

slow quick tune status rollback serve: .venv/installed
	@$(FRESHMT) $@ $(ARGS)

$(LAYOUTS): .venv/installed
	@$(FRESHMT) slow --layout $@ --engine smt --hold $(ARGS)

nmt: .venv/installed-nmt
	@$(FRESHMT) quick --engine nmt $(ARGS)

# A worker more than there are cores, since tests wait for servers. The files go in their own
# order, so that the slow neural ones are not left to the end.
test: lint
	$(BIN)/pytest --numprocesses $$(($$(nproc) + 1)) --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

bench: .venv/installed
	$(BIN)/python benchmarks/speed.py $(if $(DATA),"$(DATA)") $(ARGS)

# config.yaml and the schema are written from tools/freshmt/config/.
generated: .venv/installed
	$(BIN)/python -m freshmt.config.yaml_file

.venv/installed: pyproject.toml requirements/base.txt $(NATIVE)
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
		|| { echo "freshmt needs Python 3.11 or later. Name one with PYTHON=..." >&2; exit 1; }
	@for tool in c++ perl; do command -v $$tool >/dev/null \
		|| { echo "$$tool is missing. On Debian: apt install build-essential perl" >&2; exit 1; }; done
	@$(PYTHON) -c 'import os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")' \
		2>/dev/null || { echo "Python.h is missing. On Debian: apt install python3-dev" >&2; exit 1; }
	@echo "Setting up .venv, and compiling. This takes a few minutes, once." >&2
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(INSTALL) --editable .
	@$(BIN)/python -m compileall -q tools/freshmt  # as pip would; a job may be unable to
	@touch $@

# An extra is installed by its pinned list, which spares a second compile of the kernels.
# Few of its modules are ever imported, so their bytecode is left until then.
.venv/installed-%: .venv/installed requirements/%.txt
	@echo "Installing requirements/$*.txt into .venv." >&2
	@$(INSTALL) --no-compile --requirement requirements/$*.txt
	@touch $@
