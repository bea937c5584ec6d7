# A program that loads Qt Quick by dlopen, and its plugins for Qt 5 and Qt 6.
# It uses the variables of planted.mk, which sorts before this file.

QT_APP := tests/apps/qt
QT_PLUGINS := $(BUILD)/apps/window-qt5.so $(BUILD)/apps/window-qt6.so

# Expanded only in recipes, so that the profiler builds where Qt is absent.
qt_cxxflags = -std=c++17 -fPIC -Wall -Wextra $(if $(WERROR),-Werror) \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags Qt$(1)Quick))

APPS += $(BUILD)/apps/qt-loader $(QT_PLUGINS)
TIDY += $(BUILD)/tidy/$(QT_APP)/loader.c.ok $(BUILD)/tidy/$(QT_APP)/window.cpp.ok

$(BUILD)/apps/qt-loader: $(QT_APP)/loader.c $(QT_APP)/window.h $(PLANTED_SHARED)
	$(call say,CC,$@)
	$(Q)$(CC) $(PLANTED_CFLAGS) -s -o $@ $< $(PLANTED_SHARED) -ldl

$(QT_PLUGINS): $(BUILD)/apps/window-qt%.so: $(QT_APP)/window.cpp $(QT_APP)/window.h
	$(call say,CXX,$@)
	@mkdir -p $(@D)
	$(Q)$(CXX) $(call qt_cxxflags,$*) -O2 -s -shared -o $@ $< \
		$(shell $(PKG_CONFIG) --libs Qt$*Quick)

$(BUILD)/tidy/$(QT_APP)/loader.c.ok: $(QT_APP)/loader.c .clang-tidy
	$(call say,TIDY,$<)
	$(Q)clang-tidy --quiet $< -- $(PLANTED_CFLAGS) -fno-caret-diagnostics
	@mkdir -p $(@D) && touch $@

$(BUILD)/tidy/$(QT_APP)/window.cpp.ok: $(QT_APP)/window.cpp .clang-tidy
	$(call say,TIDY,$<)
	$(Q)clang-tidy --quiet $< -- $(call qt_cxxflags,5) -fno-caret-diagnostics
	@mkdir -p $(@D) && touch $@
