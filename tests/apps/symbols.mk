# One program with DWARF, from several compilers and for each architecture, for user/symbolize.

USES_symbolize := base binary recording

SYMBOLS_OUT := $(BUILD)/tests/apps/symbols
SYMBOLS_CC_host := $(CC)
SYMBOLS_CC_other := $(CC) -fno-omit-frame-pointer
SYMBOLS_CC_anonymous := $(CC)
SYMBOLS_CC_cxx := $(CXX) -x c++ -gdwarf-4 -gz
SYMBOLS_CC_clang := $(CLANG)
SYMBOLS_CC_arm64 := aarch64-linux-gnu-gcc
SYMBOLS_CC_arm := arm-linux-gnueabihf-gcc -marm -fno-PIE -no-pie
SYMBOLS_CC_thumb := arm-linux-gnueabihf-gcc -mthumb
SYMBOLS_APPS := $(addprefix $(SYMBOLS_OUT)/layers-,host other anonymous cxx clang arm64 arm thumb)

APPS += $(SYMBOLS_APPS)

$(SYMBOLS_APPS): $(SYMBOLS_OUT)/layers-%: tests/apps/symbols/layers.c
	$(call say,APP,$@)
	@mkdir -p $(@D)
	$(Q)$(SYMBOLS_CC_$*) -O2 -g -Wl,--build-id$(if $(filter anonymous,$*),=none) -o $@ $<
