# Shortcuts over CMake; see docs/building.md.

BUILD ?= build
CMAKE_FLAGS ?=
YOKE_DATA_DIR ?= ../shared/data
MPICH_CXX ?= /usr/bin/mpicxx.mpich
MPICH_EXEC ?= /usr/bin/mpiexec.mpich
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

# The tests of the program start it with the launcher of the MPI that CMake found.
pytest = YOKE_PROGRAM="$(abspath $(1))/yoke" YOKE_DATA_DIR="$(abspath $(YOKE_DATA_DIR))" \
  YOKE_MPIEXEC="$$(sed -n '/NOTFOUND/!s/^MPIEXEC_EXECUTABLE:[A-Z]*=//p' $(1)/CMakeCache.txt)" \
  $(PYTHON) -m pytest
mpich_build = $(BUILD)/mpich

.PHONY: build run test test-mpich test-all example clean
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
	$(call pytest,$(BUILD))

test-mpich:
	$(install_packages) build test mpich
	cmake -S . -B $(mpich_build) --log-level=NOTICE -DYOKE_CUDA=OFF -DYOKE_MPI=ON -DYOKE_TESTS=ON \
	  -DCMAKE_CXX_FLAGS_RELEASE=-O1 -DMPI_CXX_COMPILER=$(MPICH_CXX) -DMPIEXEC_EXECUTABLE=$(MPICH_EXEC)
	cmake --build $(mpich_build) --target yoke_program ranks_tests
	ctest --test-dir $(mpich_build) --output-on-failure --no-tests=error -R '^ranks_tests'
	$(call pytest,$(mpich_build)) tests/cli/test_ranks.py

test-all: test test-mpich example
	rm -rf $(BUILD)/installed
	cmake --install $(BUILD) --prefix "$(abspath $(BUILD))/installed"
	$(BUILD)/installed/bin/yoke $(solve_example)

clean:
	cmake --build $(BUILD) --target clean
