# The demo dashboard: on Qt 5, on Qt 6, and on Qt 5 with its QML compiled ahead of time.

PYTHON ?= /usr/bin/python3

DEMO := tests/apps/demo
DEMO_OUT := $(BUILD)/apps/demo-files
DEMO_WORK := $(BUILD)/$(DEMO)
DEMO_CODE := $(wildcard $(addprefix $(DEMO)/qml/,*.qml */*.qml */*.js))
DEMO_QML := $(DEMO_CODE) $(wildcard $(DEMO)/qml/*/qmldir)
DEMO_IMAGES := $(DEMO_OUT)/images/.complete
DEMO_FILES := $(DEMO_QML:$(DEMO)/%=$(DEMO_OUT)/%) $(DEMO_IMAGES)
DEMO_COMPILED := $(DEMO_CODE:$(DEMO)/%=$(DEMO_WORK)/%.cpp)

# Expanded only in recipes, so that the profiler builds where Qt is absent. Debian's Qt needs -fPIC.
demo_cxxflags = -std=c++17 -fPIC -Wall -Wextra $(if $(WERROR),-Werror) \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags Qt$(1)Quick))
demo_link = $(CXX) $(call demo_cxxflags,$(1)) -O2 -s -o $@ $^ \
	$(shell $(PKG_CONFIG) --libs Qt$(1)Quick)
DEMO_QT5_TOOLS = $(shell $(PKG_CONFIG) --variable=host_bins Qt5Core)

APPS += $(addprefix $(BUILD)/apps/demo-,qt5 qt6 qt5-aot) $(DEMO_FILES)
TIDY += $(BUILD)/tidy/$(DEMO)/main.cpp.ok

.PHONY: demo
demo: $(BUILD)/apps/demo-qt5 $(DEMO_FILES)

$(BUILD)/apps/demo-qt5 $(BUILD)/apps/demo-qt6: $(BUILD)/apps/demo-qt%: $(DEMO)/main.cpp
	$(call say,CXX,$@)
	@mkdir -p $(@D)
	$(Q)$(call demo_link,$*)

$(DEMO_OUT)/qml/%: $(DEMO)/qml/%
	@mkdir -p $(@D)
	$(Q)cp $< $@

$(DEMO_IMAGES): $(DEMO)/make_images.py
	$(call say,DRAW,$(@D))
	$(Q)$(PYTHON) $< $(@D)
	@touch $@

$(BUILD)/apps/demo-qt5-aot: $(DEMO)/main.cpp $(DEMO_WORK)/compiled.cpp
	$(call say,CXX,$@)
	@mkdir -p $(@D)
	$(Q)$(call demo_link,5) -DQML_COMPILED_AHEAD

# One translation unit, because starting the compiler for each QML file would take most of the time.
$(DEMO_WORK)/compiled.cpp: $(DEMO_WORK)/qmlcache_loader.cpp $(DEMO_WORK)/resources.cpp \
		$(DEMO_COMPILED)
	$(Q)cat $^ > $@

$(DEMO_WORK)/demo.qrc: $(DEMO_QML)
	@mkdir -p $(@D)
	$(Q){ echo '<RCC><qresource prefix="/">'; \
	printf '<file alias="%s">%s</file>\n' $(foreach f,$^,$(f:$(DEMO)/%=%) '$(abspath $(f))'); \
	echo '</qresource></RCC>'; } > $@

$(DEMO_WORK)/resources.cpp: $(DEMO_WORK)/demo.qrc
	$(call say,RCC,$@)
	$(Q)$(DEMO_QT5_TOOLS)/rcc --name sources -o $@ $<

# qmlcachegen writes the table of compiled files when its output has this name. Without the mapping
# it leaves out the code that registers the table, and Qt silently compiles the sources instead.
$(DEMO_WORK)/qmlcache_loader.cpp: $(DEMO_WORK)/demo.qrc
	$(call say,QMLC,$@)
	$(Q)$(DEMO_QT5_TOOLS)/qmlcachegen --resource-file-mapping $< -o $@ $<

$(DEMO_COMPILED): $(DEMO_WORK)/%.cpp: $(DEMO)/%
	@mkdir -p $(@D)
	$(Q)$(DEMO_QT5_TOOLS)/qmlcachegen --resource-path /$* -o $@ $<

$(BUILD)/tidy/$(DEMO)/main.cpp.ok: $(DEMO)/main.cpp .clang-tidy
	$(call say,TIDY,$<)
	$(Q)clang-tidy --quiet $< -- $(call demo_cxxflags,5) -fno-caret-diagnostics
	@mkdir -p $(@D) && touch $@
