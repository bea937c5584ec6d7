# The benchmark's stopwatch: a library to preload into any Qt Quick program.

STOPWATCH := tests/apps/stopwatch/stopwatch.c
STOPWATCH_FLAGS := -std=gnu11 -O2 -fPIC -D_GNU_SOURCE -Wall -Wextra $(if $(WERROR),-Werror)

APPS += $(BUILD)/apps/libstopwatch.so
TIDY += $(BUILD)/tidy/$(STOPWATCH).ok

$(BUILD)/apps/libstopwatch.so: $(STOPWATCH)
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) $(STOPWATCH_FLAGS) -shared -o $@ $<

$(BUILD)/tidy/$(STOPWATCH).ok: $(STOPWATCH) .clang-tidy
	$(call say,TIDY,$<)
	$(Q)clang-tidy --quiet $< -- -fno-caret-diagnostics $(STOPWATCH_FLAGS)
	@mkdir -p $(@D) && touch $@
