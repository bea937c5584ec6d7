# A program that takes its thread's name and the file to read from its arguments.

APPS += $(BUILD)/apps/namesake
TIDY += $(BUILD)/tidy/tests/apps/namesake/namesake.c.ok

$(BUILD)/apps/namesake: tests/apps/namesake/namesake.c
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(PLANTED_CFLAGS) -fno-optimize-sibling-calls -fno-inline -o $@ $<
