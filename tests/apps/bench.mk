# What scripts/bench needs: a stopwatch to preload into any Qt Quick program, and a program that
# times an empty probe.

BENCH_FLAGS := -std=gnu11 -O2 -fPIC -D_GNU_SOURCE -Wall -Wextra $(if $(WERROR),-Werror)

APPS += $(BUILD)/apps/libstopwatch.so $(BUILD)/apps/empty-probe
TIDY += $(patsubst %,$(BUILD)/tidy/%.ok,$(wildcard tests/apps/bench/*.c))

$(BUILD)/apps/libstopwatch.so: tests/apps/bench/stopwatch.c
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) $(BENCH_FLAGS) -shared -o $@ $<

$(BUILD)/apps/empty-probe: $(patsubst %,$(BUILD)/user/%.o,capture/tracer/uprobes capture/tracer/kernel \
		capture/tracer/perf_events) $(filter $(BUILD)/user/base/%,$(OBJECTS)) \
		tests/apps/bench/empty_probe.c
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(OWN_CFLAGS) -O2 -o $@ $^ $(OWN_LIBS)
