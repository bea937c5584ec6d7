# A program that strains the capture on command. It uses the planted programs' clocks and marks.

APPS += $(BUILD)/apps/strain
TIDY += $(BUILD)/tidy/tests/apps/strain/strain.c.ok

$(BUILD)/apps/strain: tests/apps/strain/strain.c $(PLANTED_SHARED)
	$(call say,CC,$@)
	$(Q)$(CC) $(PLANTED_CFLAGS) -I$(PLANTED) -fno-optimize-sibling-calls -o $@ $^

$(BUILD)/tidy/tests/apps/strain/strain.c.ok: tests/apps/strain/strain.c .clang-tidy
	$(call say,TIDY,$<)
	$(Q)clang-tidy --quiet $< -- -fno-caret-diagnostics $(PLANTED_CFLAGS) -I$(PLANTED)
	@mkdir -p $(@D) && touch $@
