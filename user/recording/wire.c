#include "recording/wire.h"

#include <string.h>
#include <zlib.h>

#include "base/array.h"

#define MAX_VARINT_BYTES 10
#define HEADER_CRC_OFFSET 16

void wire_store_u32(uint8_t *bytes, uint32_t value)
{
	for (int i = 0; i < 4; i++)
		bytes[i] = value >> (8 * i);
}

uint32_t wire_load_u32(const uint8_t *bytes)
{
	uint32_t value = 0;

	for (int i = 0; i < 4; i++)
		value |= (uint32_t)bytes[i] << (8 * i);
	return value;
}

void wire_chunk_encode(const struct wire_chunk *chunk, uint8_t header[WIRE_CHUNK_HEADER_BYTES])
{
	wire_store_u32(header, chunk->stored_bytes);
	wire_store_u32(header + 4, chunk->raw_bytes);
	wire_store_u32(header + 8, chunk->flags);
	wire_store_u32(header + 12, chunk->crc);
	wire_store_u32(header + HEADER_CRC_OFFSET, crc32(0, header, HEADER_CRC_OFFSET));
}

bool wire_chunk_decode(const uint8_t header[WIRE_CHUNK_HEADER_BYTES], struct wire_chunk *chunk)
{
	chunk->stored_bytes = wire_load_u32(header);
	chunk->raw_bytes = wire_load_u32(header + 4);
	chunk->flags = wire_load_u32(header + 8);
	chunk->crc = wire_load_u32(header + 12);
	return wire_load_u32(header + HEADER_CRC_OFFSET) == crc32(0, header, HEADER_CRC_OFFSET);
}

bool wire_chunk_too_dense(const struct wire_chunk *chunk, size_t records)
{
	return chunk->raw_bytes > (uint64_t)chunk->stored_bytes * WIRE_MAX_RATIO ||
	       records > chunk->stored_bytes;
}

void wire_put_bytes(struct wire_buffer *out, const void *bytes, size_t size)
{
	if (size == 0)
		return;
	array_reserve(out, out->count + size);
	memcpy(out->items + out->count, bytes, size);
	out->count += size;
}

void wire_put_varint(struct wire_buffer *out, uint64_t value)
{
	array_reserve(out, out->count + MAX_VARINT_BYTES);
	for (; value >= 0x80; value >>= 7)
		out->items[out->count++] = value | 0x80;
	out->items[out->count++] = value;
}

void wire_put_block(struct wire_buffer *out, const void *bytes, size_t size)
{
	wire_put_varint(out, size);
	wire_put_bytes(out, bytes, size);
}

bool wire_get_varint(struct wire_cursor *in, uint64_t *value)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < in->left; i++) {
		uint8_t byte = in->next[i];

		/* The tenth byte has room for one bit, and for no successor. */
		if (i == MAX_VARINT_BYTES - 1 && byte > 1)
			return false;
		sum |= (uint64_t)(byte & 0x7f) << (7 * i);
		if (byte < 0x80) {
			in->next += i + 1;
			in->left -= i + 1;
			*value = sum;
			return true;
		}
	}
	return false;
}

bool wire_get_block(struct wire_cursor *in, struct wire_cursor *block)
{
	uint64_t size;

	if (!wire_get_varint(in, &size) || size > in->left)
		return false;
	*block = (struct wire_cursor){ .next = in->next, .left = size };
	in->next += size;
	in->left -= size;
	return true;
}
