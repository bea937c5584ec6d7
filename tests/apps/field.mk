# One program, linked in each way that is met in the field, with plugins and an allocator for it.
# It sorts before planted.mk, whose variables it can therefore use only in recipes.

MUSL_CC ?= musl-gcc
FIELD := tests/apps/field
FIELD_PROGRAMS := $(BUILD)/apps/field $(addprefix $(BUILD)/apps/field-,no-pie static static-pie \
	static-stripped musl musl-static linked prefixed hidden)
FIELD_PLUGINS := $(addprefix $(BUILD)/apps/libfield-,first.so other.so)
FIELD_SHARED := tests/apps/planted/truth.c tests/apps/planted/work.c tests/apps/planted/planted.h
# In these only the end mark keeps its name.
FIELD_STRIPPED := $(addprefix $(BUILD)/apps/field-,static-stripped hidden)

APPS += $(FIELD_PROGRAMS) $(FIELD_PLUGINS) $(BUILD)/apps/libarena.so
TIDY += $(patsubst %,$(BUILD)/tidy/%.ok,$(wildcard $(FIELD)/*.c))

.PHONY: field
field: $(FIELD_PROGRAMS) $(FIELD_PLUGINS) $(BUILD)/apps/libarena.so

$(FIELD_PROGRAMS): FIELD_CC = $(CC)
$(BUILD)/apps/field-musl $(BUILD)/apps/field-musl-static: FIELD_CC = $(MUSL_CC)

$(BUILD)/apps/field: FIELD_FLAGS := -Wl,--export-dynamic-symbol=planted_compute
$(BUILD)/apps/field-no-pie: FIELD_FLAGS := -fno-pie -no-pie
$(addprefix $(BUILD)/apps/field-,static static-stripped musl-static hidden): \
	FIELD_FLAGS := -static -DNO_PLUGINS
$(BUILD)/apps/field-static-pie: FIELD_FLAGS := -static-pie -DNO_PLUGINS
$(BUILD)/apps/field-prefixed: FIELD_FLAGS := '-DNAMED(name)=je_\#\#name' -DALLOCATE=je_malloc \
	-DAS_JEMALLOC
$(addprefix $(BUILD)/apps/field-,linked prefixed hidden): $(FIELD)/arena.c

$(FIELD_PROGRAMS): $(FIELD)/field.c $(FIELD_SHARED)
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(FIELD_CC) $(PLANTED_CFLAGS) $(FIELD_FLAGS) -o $@ $(filter %.c,$^)
	$(if $(filter $@,$(FIELD_STRIPPED)),$(Q)strip --keep-symbol=planted_end $@)

$(FIELD_PLUGINS): $(BUILD)/apps/libfield-%.so: $(FIELD)/plugin.c
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(PLANTED_CFLAGS) -DWORK=$*_work -shared -o $@ $<

$(BUILD)/apps/libarena.so: $(FIELD)/arena.c
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(PLANTED_CFLAGS) -shared -o $@ $<
