/* Files that the build puts into the executable. */
#pragma once

/* Declares `symbol` as the bytes of a file, followed by a NUL at `symbol_end`. */
#define EMBED(symbol, path)                                                         \
	extern const char(symbol)[], symbol##_end[];                                \
	__asm__(".pushsection .rodata\n" #symbol ": .incbin \"" path "\"\n" #symbol \
		"_end: .byte 0\n.popsection")
