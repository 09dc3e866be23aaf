# Short names for the usual jobs. CMake does the building; see CMakePresets.json.

JOBS ?= $(shell nproc)
BUILD = cmake --build build --parallel $(JOBS) --target

.PHONY: all test asan asan-all tsan demo bench benchmarks package lint format clean configured

all: configured
	$(BUILD) all

test: configured
	scripts/install-packages test
	$(BUILD) all tests
	ctest --test-dir build --parallel $(JOBS) --progress --output-on-failure --no-tests=error

asan asan-all tsan: all
	cmake --preset $@
	cmake --build --preset $@ --parallel $(JOBS)
	ctest --preset $@ --parallel $(JOBS)

demo: configured
	$(BUILD) all examples
	@for example in build/examples/bin/*; do build/bin/weft run $$example || exit; done

# BENCH holds further arguments, as in `make bench BENCH="--only blur --rounds 3"`.
bench: benchmarks
	bench/compare weft=$(CURDIR)/build/lib/libweft.so $$(bench/install-peers) $(BENCH)

benchmarks: configured
	$(BUILD) all benchmarks

package: all
	scripts/install-packages package
	cpack --config build/CPackConfig.cmake
	python3 -m pip wheel --no-deps --wheel-dir build/packages .

lint: configured
	scripts/install-packages lint
	scripts/lint

format:
	git ls-files -z '*.c' '*.cpp' '*.h' | xargs -0 clang-format-22 -i

clean:
	rm -rf build

configured:
	@scripts/install-packages build
	@test -f build/build.ninja || cmake --preset default
