# A program that leaves its heap in a known state. Guests get it with the other planted ones.

APPS += $(BUILD)/apps/planted-heap
planted: $(BUILD)/apps/planted-heap

$(BUILD)/apps/planted-heap: $(PLANTED_WORK)/heap.o $(PLANTED_SHARED)
	$(call say,LINK,$@)
	$(Q)$(CC) -pthread -o $@ $^
