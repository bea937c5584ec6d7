# Programs that time each of their activities, and one with a JIT of its own.
# planted.mk sorts after this file, so its variables are used only in recipes.

DOING := tests/apps/activities
DOING_SHARED := $(addprefix $(BUILD)/tests/apps/planted/,truth.o work.o)
DOING_LIBRARIES := $(addprefix $(BUILD)/apps/libdoing-,slow.so empty.so)
DOING_QT := $(addprefix $(BUILD)/apps/doing-qt,5 6)
DOING_APPS := $(addprefix $(BUILD)/apps/doing-,plain jit) $(DOING_LIBRARIES) $(DOING_QT)
DOING_TIDY := $(patsubst %,$(BUILD)/tidy/%.ok,$(wildcard $(DOING)/*.c $(DOING)/*.cpp))

APPS += $(DOING_APPS)
TIDY += $(DOING_TIDY)

.PHONY: doing
doing: $(DOING_APPS)

$(addprefix $(BUILD)/apps/doing-,plain jit): $(BUILD)/apps/doing-%: $(DOING)/%.c $(DOING_SHARED)
	$(call say,CC,$@)
	$(Q)$(CC) $(PLANTED_CFLAGS) -I$(PLANTED) -s -rdynamic -Wl,-rpath,'$$ORIGIN' -o $@ $^ -ldl

$(DOING_LIBRARIES): $(BUILD)/apps/libdoing-%.so: $(DOING)/library.c
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(PLANTED_CFLAGS) -I$(PLANTED) -DSLOW=$(if $(filter slow,$*),1,0) -s -shared -o $@ $<

$(DOING_QT): $(BUILD)/apps/doing-qt%: $(DOING)/qt.cpp $(DOING_SHARED)
	$(call say,CXX,$@)
	$(Q)$(CXX) $(call qt_cxxflags,$*) -I$(PLANTED) -O1 -s -pthread \
		-Wl,--export-dynamic-symbol=planted_end -o $@ $^ $(shell $(PKG_CONFIG) --libs Qt$*Quick)

$(DOING_TIDY): $(BUILD)/tidy/%.ok: % .clang-tidy
	$(call say,TIDY,$<)
	$(Q)clang-tidy --quiet $< -- -fno-caret-diagnostics -I$(PLANTED) -DSLOW=1 \
		$(if $(filter %.cpp,$<),$(call qt_cxxflags,5),$(PLANTED_CFLAGS))
	@mkdir -p $(@D) && touch $@
