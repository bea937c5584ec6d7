# Programs that call each allocator entry point, for the tests of the probe plan.

MUSL_CC ?= musl-gcc
ALLOCPLAN := $(BUILD)/tests/apps/allocplan
ALLOCPLAN_CFLAGS := -std=gnu11 -D_GNU_SOURCE -O2 -fno-builtin $(WARNINGS)
ALLOCPLAN_APPS := $(addprefix $(ALLOCPLAN)/,dynamic static musl musl-static linked scattered)

APPS += $(ALLOCPLAN_APPS)
TIDY += $(patsubst %,$(BUILD)/tidy/%.ok,$(wildcard tests/apps/allocplan/*.c))

$(ALLOCPLAN_APPS): ALLOCPLAN_CC = $(CC)
$(ALLOCPLAN)/musl $(ALLOCPLAN)/musl-static: ALLOCPLAN_CC = $(MUSL_CC)

$(ALLOCPLAN)/dynamic $(ALLOCPLAN)/linked: ALLOCPLAN_FLAGS := -lstdc++
$(ALLOCPLAN)/static: ALLOCPLAN_FLAGS := -static -lstdc++
$(ALLOCPLAN)/musl-static: ALLOCPLAN_FLAGS := -static
$(ALLOCPLAN)/scattered: ALLOCPLAN_FLAGS := -DSCATTERED -fno-toplevel-reorder -lstdc++
$(ALLOCPLAN)/linked $(ALLOCPLAN)/scattered: tests/apps/allocplan/bump.c

$(ALLOCPLAN_APPS): tests/apps/allocplan/calls.c
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(ALLOCPLAN_CC) $(ALLOCPLAN_CFLAGS) -o $@ $^ $(ALLOCPLAN_FLAGS)
