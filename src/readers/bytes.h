/* A run of bytes that knows its length. */
#ifndef OCCPLAN_READERS_BYTES_H
#define OCCPLAN_READERS_BYTES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const uint8_t *data;
    size_t length;
} bytes;

static inline bytes bytes_of(GBytes *content)
{
    return (bytes){g_bytes_get_data(content, NULL), g_bytes_get_size(content)};
}

static inline bool holds(bytes whole, uint64_t offset, uint64_t length)
{
    return offset <= whole.length && length <= whole.length - offset;
}

static inline bytes slice(bytes whole, uint64_t offset, uint64_t length)
{
    return (bytes){whole.data + offset, length};
}

static inline bool starts_with(bytes whole, const char *magic)
{
    return holds(whole, 0, strlen(magic)) && memcmp(whole.data, magic, strlen(magic)) == 0;
}

/* Little-endian, and 0 past the end. */
static inline uint64_t number_at(bytes whole, uint64_t offset, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size && holds(whole, offset, size); i++)
        value |= (uint64_t)whole.data[offset + i] << 8 * i;
    return value;
}

#endif
