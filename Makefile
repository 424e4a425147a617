# Shortcuts over CMake; see docs/building.md.

BUILD ?= build
CMAKE_FLAGS ?=
YOKE_DATA_DIR ?= ../shared/data
# INSTALL=no leaves the system's packages alone, as in a conda environment.
INSTALL ?= $(if $(shell command -v apt-get),yes,no)

ifeq ($(INSTALL),yes)
  install_packages = tools/install_packages.sh
  PYTHON ?= /usr/bin/python3
else
  install_packages = @true
  PYTHON ?= python3
endif

# Only a new build folder heeds this, so one that you configured yourself keeps its generator.
export CMAKE_GENERATOR ?= Ninja

configure = cmake -S . -B $(BUILD) --log-level=NOTICE $(CMAKE_FLAGS)
example = $(BUILD)/example
solve_example = solve $(example)/A.mtx -b $(example)/b.txt -o $(example)/x.txt

.PHONY: build run test test-all example clean
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory

build:
	$(configure) -DYOKE_TESTS=OFF
	cmake --build $(BUILD) --target yoke_program

example:
	$(PYTHON) examples/heated_cube.py $(example)

run:
	$(install_packages) build
	@$(MAKE) build example
	$(BUILD)/yoke $(solve_example)

test:
	$(install_packages) build test
	$(configure) -DYOKE_TESTS=ON -DYOKE_DATA_DIR="$(abspath $(YOKE_DATA_DIR))"
	cmake --build $(BUILD)
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error
	YOKE_PROGRAM="$(abspath $(BUILD))/yoke" YOKE_DATA_DIR="$(abspath $(YOKE_DATA_DIR))" \
	  $(PYTHON) -m pytest

test-all: test example
	rm -rf $(BUILD)/installed
	cmake --install $(BUILD) --prefix "$(abspath $(BUILD))/installed"
	$(BUILD)/installed/bin/yoke $(solve_example)

clean:
	cmake --build $(BUILD) --target clean
