# A front for CMake. Each target works alone: scripts/need installs whatever is missing, and says so.
PYTHON ?= /usr/bin/python3
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
FUZZ_SECONDS ?= 600
SOAK_PODS ?= 100000
SEEDS ?= 1-1000
# As it last was, so that `make install` takes what was built.
QUICK ?= $(shell grep -cs '^BERTH_PROFILE:STRING=none' build/CMakeCache.txt)

export PYTHON
export PATH := $(CURDIR)/.tools/bin:$(PATH)
export PYTHONPATH := $(CURDIR)/tests

SANITIZE = -DCMAKE_BUILD_TYPE=Debug -DBERTH_SANITIZE=ON -DBERTH_TESTS=ON
configure = scripts/need build && cmake -S . -B $(1) $(2) >/dev/null
compile = $(configure) && MAKEFLAGS=--no-print-directory cmake --build $(1) --parallel $(JOBS)

.PHONY: all sanitize demo test unit e2e machine-apis playground lint format fuzz cel-conformance simulate proof soak bench package install clean
.NOTPARALLEL:

all:
ifeq ($(QUICK),1)
	@$(call compile,build,-DBERTH_PROFILE=none)
else
	@$(call compile,build/counting,-DBERTH_PROFILE=generate)
	@scripts/profile build/counting build
	@$(call compile,build,-DBERTH_PROFILE=use)
endif

sanitize:
	@scripts/need unit
	@$(call compile,build/sanitize,$(SANITIZE))

demo: all
	@scripts/demo build/berth

test: unit e2e

unit: sanitize
	ctest --test-dir build/sanitize --parallel $(JOBS) --output-on-failure --no-tests=error

e2e: all sanitize
	@scripts/need cluster e2e package
	$(PYTHON) -m pytest --numprocesses=3 --dist=loadgroup $(or $(ARGS),tests/e2e)

machine-apis: sanitize
	@test -n "$(MACHINE_CRDS)" || { echo "set MACHINE_CRDS, as docs/development.md says" >&2; exit 2; }
	@scripts/need cluster e2e
	MACHINE_CRDS="$(MACHINE_CRDS)" $(PYTHON) -m pytest $(or $(ARGS),tests/e2e/test_autoscale.py tests/e2e/test_machine_apis_live.py)

playground: all
	@scripts/need cluster
	@$(PYTHON) -m lab.playground build/berth $(ARGS)

lint:
	@scripts/need unit lint
	@$(call configure,build/sanitize,$(SANITIZE))
	scripts/lint build/sanitize

format:
	@scripts/need lint
	scripts/lint --format

fuzz:
	@scripts/need fuzz
	@$(call compile,build/fuzz,-DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ -DBERTH_FUZZ=ON)
	scripts/fuzz build/fuzz $(FUZZ_SECONDS) $(ARGS)

cel-conformance: sanitize
	$(PYTHON) -m lab.cel_conformance build/sanitize/cel_evaluate $(CEL_TESTDATA) $(ARGS)

simulate: sanitize
	BERTH_SEEDS=$(SEEDS) build/sanitize/test_simulation

proof: all
	@scripts/need cluster
	$(PYTHON) -m lab.proof build/berth $(ARGS)

soak: all
	@scripts/need cluster
	$(PYTHON) -m lab.soak build/berth --pods $(SOAK_PODS)

bench: all
	@scripts/need cluster bench
	$(PYTHON) -m bench --berth build/berth --out build/bench.json $(ARGS)

package: all
	@scripts/need package
	cpack --config build/CPackConfig.cmake -B build/package
	scripts/package-krew build/package "$(RELEASE_URL)"

install: all
	cmake --install build --prefix $(PREFIX) --strip

clean:
	rm -rf build
