# docs/install.md and docs/development.md describe these targets and variables.

# By default, scripts/find_python.sh chooses. Any other Python gets an environment of its own.
PYTHON ?=
VENV ?= .venv$(addprefix -,$(filter-out python3,$(notdir $(PYTHON))))
EXTRAS ?=
TEST_EXTRAS ?= train,cluster
PYTEST_ARGS ?=
# A command to run pytest under, such as scripts/loopback_only.sh.
TEST_WRAPPER ?=

# Paths reach the shell through the environment and unexpanded, so that spaces, quotes and dollar
# signs in them stay text. make would expand them if it exported them under their own names.
unexport INPUT MODEL FPS
MAKEOVERRIDES :=
override DEMO_INPUT := $(value INPUT)
override DEMO_MODEL := $(value MODEL)
override DEMO_FPS := $(value FPS)
export DEMO_INPUT DEMO_MODEL DEMO_FPS

# Libraries are compiled on first use. Unsaved, that would be repeated by each test's processes.
unexport PYTHONDONTWRITEBYTECODE

BIN = "$(VENV)/bin"
SET_UP = python=$(if $(PYTHON),"$(PYTHON)",$$(scripts/find_python.sh)) \
	&& "$$python" scripts/make_env.py "$(VENV)" --extras

.PHONY: help env demo test test-env lint pytest format

help:
	@echo 'make demo [INPUT=video, folder or bag]   run the nodes on a drive; writes a video to out/'
	@echo 'make env [EXTRAS=train,cluster]          only the set-up; then: . $(VENV)/bin/activate'
	@echo 'make test [PYTHON=...]                   lint, types and tests'
	@echo 'make lint, make format                   lint and types; reformat'

env:
	@$(SET_UP) "$(EXTRAS)"

demo: env
	@$(BIN)/python -m traffic_sign_perception.ros.demo --dds-profile config/fastdds_shm.xml \
		$${DEMO_FPS:+"--fps=$$DEMO_FPS"} $${DEMO_MODEL:+"--model=$$DEMO_MODEL"} \
		-- $${DEMO_INPUT:+"$$DEMO_INPUT"}

test-env:
	@$(SET_UP) "test,$(TEST_EXTRAS)"

lint: test-env
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

test: lint pytest

# Three workers fill two cores, since tests of nodes wait much.
pytest: test-env
	MAKEFLAGS= $(TEST_WRAPPER) $(BIN)/pytest --numprocesses=3 --dist=loadfile $(PYTEST_ARGS)

format: test-env
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
