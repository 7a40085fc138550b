# The libFuzzer programs, built by clang in a folder of their own. scripts/dev/fuzz.py runs them.

.PHONY: fuzzers fuzz-programs
FUZZ_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))
# clang's check of pointers also stops at NULL + 0, where a loop over an empty list ends.
FUZZ_SANITIZE := $(SANITIZE) -fsanitize=float-cast-overflow -fno-sanitize=pointer-overflow \
	-fno-sanitize-recover=all

fuzzers:
	@$(MAKE) all fuzz-programs BUILD=$(BUILD)/fuzz $(WITH_CLANG) \
		CFLAGS="-O1 -g1 $(FUZZ_SANITIZE) -fsanitize=fuzzer-no-link" LDFLAGS="$(FUZZ_SANITIZE)"
fuzz-programs: $(FUZZ_PROGRAMS)

$(FUZZ_PROGRAMS): %: %.o $(BUILD)/tests/fuzz/harness.o $(BUILD)/libmcrun.a
	$(SHOW) $(CC) -fopenmp $(LDFLAGS) -fsanitize=fuzzer $^ $(MC_LIBS) -o $@
