#include "base/utf16.h"

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"

static uint32_t unit_at(const char *data, bool big_endian)
{
	return (uint32_t)(uint8_t)data[!big_endian] << 8 | (uint8_t)data[big_endian];
}

static char *put_utf8(char *out, uint32_t code)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	*out++ = (char)(leads[more] | code >> 6 * more);
	while (more-- > 0)
		*out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
	return out;
}

char *utf16_decode(const char *data, size_t *size)
{
	bool big_endian = *size >= 2 && unit_at(data, true) == 0xfeff;

	if (*size < 2 || unit_at(data, big_endian) != 0xfeff)
		return NULL;

	char *text = xcalloc(*size / 2 + 1, 3), *out = text;

	for (size_t at = 2; at < *size; at += 2) {
		uint32_t code = at + 2 <= *size ? unit_at(data + at, big_endian) : 0;
		uint32_t next = at + 4 <= *size ? unit_at(data + at + 2, big_endian) : 0;

		if ((code & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
			code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
			at += 2;
		} else if ((code & 0xf800) == 0xd800) {
			code = 0;
		}
		out = put_utf8(out, code);
	}
	*size = out - text;
	return text;
}
