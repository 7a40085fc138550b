# make                 build/mcrun, libmcrun.so and, with a CUDA toolkit, libmcrun_cuda.so
# make demo            install what is missing, build, and run an example
# make test            install what is missing, build, and run every test
# make test-sanitize   the tests under AddressSanitizer and UBSan
# make test-races      the examples under ThreadSanitizer
# make bench           the benchmarks
# make install         install under PREFIX; also uninstall, and dist for a tarball
# make lint            formatting, static analysis and layering
# Settings are the variables with ?= below, as in `make CUDA_ARCH=90 MPI=no`. V=1 shows commands.

BUILD ?= build
KINDS ?= s d c z
CFLAGS ?= -O3 -g1
COLD_CFLAGS ?= $(CFLAGS:-O3=-O1)
JOBS ?= $(shell env -u OMP_NUM_THREADS nproc)
NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard $(CUDA_HOME:%=%/bin/nvcc) /usr/local/cuda/bin/nvcc))
CUDA ?= $(if $(NVCC),yes,no)
GPUS := $(sort $(subst .,,$(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | grep -xE '[0-9.]+')))
# Those of the machine's GPUs that the toolkit knows, in ascending order; else Hopper.
CUDA_ARCH ?= $(or $(if $(GPUS),$(filter $(GPUS),$(shell $(NVCC) --list-gpu-code | sed -n 's/^sm_//p' | sort -n))),90)
MPI_PACKAGE ?= ompi-c
BLAS_PACKAGE ?= openblas
MPI ?= $(shell pkg-config --exists $(MPI_PACKAGE) 2>/dev/null && echo yes || echo no)
TREXIO ?= $(if $(filter-out undefined file,$(origin LIBRARY_LIBS)),no,$(shell pkg-config --exists trexio 2>/dev/null && echo yes || echo no))

# Libraries are found by pkg-config. Where they have no .pc files, give these two instead.
PACKAGES := libxml-2.0 hdf5 $(BLAS_PACKAGE) fftw3 libcrypto libxc $(if $(filter yes,$(MPI)),$(MPI_PACKAGE)) \
	$(if $(filter yes,$(TREXIO)),trexio)
LIBRARY_CFLAGS ?= $(shell pkg-config --cflags $(PACKAGES) 2>/dev/null)
LIBRARY_LIBS ?= $(shell pkg-config --libs $(PACKAGES) 2>/dev/null)

MAKEFLAGS += --no-builtin-rules --no-print-directory $(if $(filter 0,$(MAKELEVEL)),-j$(JOBS))
ifneq ($(filter clean,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

MC_CPPFLAGS := -Isrc -D_GNU_SOURCE $(patsubst -I%,-isystem %,$(LIBRARY_CFLAGS)) \
	$(foreach kind,$(KINDS),-DMC_HAVE_KIND_$(kind)) $(if $(filter yes,$(MPI)),-DMC_HAVE_MPI) \
	$(if $(filter yes,$(TREXIO)),-DMC_HAVE_TREXIO)
MC_CFLAGS := -std=c11 -Wall -Wextra -Wshadow -fPIC -fopenmp -ffp-contract=fast -fno-math-errno \
	-fno-trapping-math -fcx-limited-range
MC_LIBS := $(LIBRARY_LIBS) -ldl -lm

# A source says in its opening comment how often it is compiled; see src/base/scalar.h.
PRECISIONS := $(sort $(subst c,s,$(subst z,d,$(KINDS))))
marked = $(if $(2),$(shell grep -l 'Compiled for each $(1)' $(2)))
variants = $(foreach kind,$(2),$(addsuffix .$(kind),$(basename $(1))))
stems = $(call variants,$(call marked,scalar kind,$(1)),$(KINDS)) \
	$(call variants,$(call marked,complex kind,$(1)),$(filter c z,$(KINDS))) \
	$(call variants,$(call marked,precision,$(1)),$(PRECISIONS)) \
	$(basename $(filter-out $(call marked,,$(1)),$(1)))
objects = $(patsubst %,$(BUILD)/$(2)%.o,$(call stems,$(1)))

C_SOURCES := $(wildcard src/*/*.c src/*/*/*.c)
CUDA_SOURCES := $(wildcard src/cuda/*.cu src/cuda/*/*.cu)
LIBRARY_OBJECTS := $(call objects,$(C_SOURCES))
# The C that the GPU back end calls, and so carries a copy of.
GPU_HOST_OBJECTS := $(addprefix $(BUILD)/src/,base/arena.o base/error.o orbitals/lcao/angular.o \
	$(addprefix scf/integrals/,boys.o decontraction.o jk.o shell_pairs.o shell_product.o)) \
	$(call objects,src/estimators/forces/tables.c)
SUPPORT_OBJECTS := $(call objects,$(wildcard tests/support/*.c))
TEST_PROGRAMS := $(addprefix $(BUILD)/,$(call stems,$(wildcard tests/*/test_*.c)))

.PHONY: all report demo run-demo clean FORCE
.SECONDARY:
.DELETE_ON_ERROR:
all: report $(BUILD)/mcrun $(BUILD)/libmcrun.so

version_of = $(shell pkg-config --modversion $(1) 2>/dev/null || echo "not known to pkg-config")
report:
	@echo "CUDA: $(if $(filter yes,$(CUDA)),$(NVCC) for $(CUDA_ARCH:%=sm_%),no; CPU only)"
	@echo "MPI:  $(if $(filter yes,$(MPI)),$(MPI_PACKAGE) $(call version_of,$(MPI_PACKAGE)),no; one process)"
	@echo "HDF5: $(call version_of,hdf5)"
	@echo "TREXIO: $(if $(filter yes,$(TREXIO)),$(call version_of,trexio),no; its files cannot be read)"
	@echo "BLAS: $(BLAS_PACKAGE) $(call version_of,$(BLAS_PACKAGE))"

# These two files change only when a setting does, and then their objects are compiled again.
outdated = $(if $(shell echo '$(2)' | cmp -s - $(1) || echo yes),FORCE)
remember = mkdir -p $(@D) && echo '$(1)' > $@
C_SETTINGS := $(CC) $(MC_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) $(filter-out $(CFLAGS),$(COLD_CFLAGS))
$(BUILD)/c-settings: $(call outdated,$(BUILD)/c-settings,$(strip $(C_SETTINGS)))
	@test -n "$(LIBRARY_LIBS)" || { pkg-config --print-errors --short-errors $(PACKAGES); \
		echo "Libraries are missing; scripts/install-packages installs or names them."; exit 1; }
	@$(call remember,$(strip $(C_SETTINGS)))
ifeq ($(CUDA),yes)
$(BUILD)/cuda-settings: $(call outdated,$(BUILD)/cuda-settings,$(CUDA_ARCH) $(NVCCFLAGS))
	@$(call remember,$(CUDA_ARCH) $(NVCCFLAGS))
endif
$(BUILD)/src/main.o $(LIBRARY_OBJECTS) $(SUPPORT_OBJECTS) $(TEST_PROGRAMS:=.o): $(BUILD)/c-settings

SHOW = $(if $(V),,@echo '  $@' &&)
COMPILE_C = $(SHOW) $(CC) $(MC_CPPFLAGS) $(CPPFLAGS) $(MC_CFLAGS) $(level) -MMD -MP -c $< -o $@
$(BUILD)/tests/%: MC_CPPFLAGS += -Itests
# Code that no step waits for compiles in two thirds of the time without -O3.
COLD_SOURCES := $(addprefix src/,cli/% job/% relax/% input/% model/% output/%) $(wildcard src/formats/*.c tests/*/test_*.c)
level = $(if $(filter $(COLD_SOURCES),$<),$(COLD_CFLAGS),$(CFLAGS))

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE_C)

define typed_rules
$$(BUILD)/%.$(1).o: %.c
	@mkdir -p $$(@D)
	$$(COMPILE_C) -DMC_KIND=$(1)
endef
$(foreach kind,s d c z,$(eval $(call typed_rules,$(kind))))

$(BUILD)/libmcrun.a: $(LIBRARY_OBJECTS)
$(BUILD)/libsupport.a: $(SUPPORT_OBJECTS)
$(BUILD)/%.a:
	@mkdir -p $(@D) && $(RM) $@
	$(SHOW) $(AR) qcs $@ $^

$(BUILD)/mcrun: $(BUILD)/src/main.o $(BUILD)/libmcrun.a
	$(SHOW) $(CC) -fopenmp $(LDFLAGS) $^ $(MC_LIBS) -o $@

# The number changes whenever a program built against an older mcrun.h would no longer work.
SONAME := libmcrun.so.1
PUBLIC_OBJECTS := $(call objects,$(shell grep -l '^mcrun_status mcrun_' src/job/*.c))
$(BUILD)/libmcrun.so: $(PUBLIC_OBJECTS) $(BUILD)/libmcrun.a src/job/exports.map
	$(SHOW) $(CC) -shared -fopenmp $(LDFLAGS) -Wl,-soname,$(SONAME),--version-script=$(lastword $^) \
		$(filter-out %.map,$^) $(MC_LIBS) -o $@
	@ln -sf $(@F) $(@D)/$(SONAME)

$(TEST_PROGRAMS): %: %.o $(BUILD)/libsupport.a $(BUILD)/libmcrun.a
	$(SHOW) $(CC) -fopenmp $(LDFLAGS) $^ $(MC_LIBS) -lcmocka -o $@

include src/cpu/rules.mk
ifeq ($(CUDA),yes)
include src/cuda/rules.mk
$(filter $(BUILD)/src/cuda/%,$(CUDA_OBJECTS)) $(CUDA_TEST_PROGRAMS:=.o): $(BUILD)/cuda-settings
endif
include tests/cuda/rules.mk
include tests/rules.mk
-include tests/bench/rules.mk
include tests/fuzz/rules.mk
include scripts/install/rules.mk
include scripts/install/basis_library.mk

# Goals that install packages go on in a second make, which finds them.
INSTALL_PACKAGES = scripts/install-packages $(if $(filter-out file,$(origin MPI)),--mpi=$(MPI))
DEMO_INPUT := inputs/diamond/diamond.xml
demo:
	@$(INSTALL_PACKAGES) build
	@$(if $(GPUS),,echo "There is no GPU here, so its code is left to a later make.")
	@$(MAKE) run-demo $(if $(GPUS),,CUDA=no)
run-demo: all
	@$(RM) -r $(BUILD)/demo
	$(BUILD)/mcrun $(if $(filter yes,$(CUDA)),,--device cpu) --output-dir $(BUILD)/demo $(DEMO_INPUT)

clean:
	$(RM) -r $(BUILD)

# Found through the objects, since a test program of kind d also ends in .d.
OBJECT_FOLDERS := $(BUILD)/src $(foreach top,$(BUILD) $(EMULATED),$(top)/src/* $(top)/src/*/* $(top)/tests/* $(top)/tests/*/*)
-include $(patsubst %.o,%.d,$(wildcard $(OBJECT_FOLDERS:=/*.o)))
