# A program that holds a known amount of memory, for the reports of a follow.

APPS += $(BUILD)/apps/hoard
TIDY += $(BUILD)/tidy/tests/apps/hoard/hoard.c.ok

$(BUILD)/apps/hoard: tests/apps/hoard/hoard.c
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(PLANTED_CFLAGS) -o $@ $<
