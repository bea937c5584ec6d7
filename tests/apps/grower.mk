# A program whose memory changes on command, after its end mark.

APPS += $(BUILD)/apps/grower
TIDY += $(BUILD)/tidy/tests/apps/grower/grower.c.ok

$(BUILD)/apps/grower: tests/apps/grower/grower.c
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(PLANTED_CFLAGS) -fno-optimize-sibling-calls -pthread -o $@ $^ -ldl

$(BUILD)/tidy/tests/apps/grower/grower.c.ok: tests/apps/grower/grower.c .clang-tidy
	$(call say,TIDY,$<)
	$(Q)clang-tidy --quiet $< -- -fno-caret-diagnostics $(PLANTED_CFLAGS)
	@mkdir -p $(@D) && touch $@
