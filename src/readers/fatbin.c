/* Fatbins: containers of cubins and PTX, each perhaps compressed. */
#include "readers/binary.h"

#include <lz4.h>
#include <zstd.h>

enum {
    FATBIN_HEADER = 16,
    ENTRY_HEADER = 48,
    KIND_CUBIN = 2,
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTD = 0x8000,
    FLAG_OTHER_COMPRESSION = 0x1000 | 0x4000,
    CUBIN_LIMIT = 512 << 20
};
static const uint64_t UNPACKED_LIMIT = UINT64_C(64) << 30;

static occplan_status read_packed(occplan_kernels *kernels, bytes header, bytes payload, occplan_error *error)
{
    uint64_t packed_size = number_at(header, 16, 4);
    uint64_t size = number_at(header, 56, 8);
    if (size > CUBIN_LIMIT || (kernels->unpacked_bytes += size) > UNPACKED_LIMIT)
        return BAD_INPUT(error, "would unpack to %" PRIu64 " B, past the limit of %d MiB for a cubin or of %" PRIu64 " GiB for all",
                         size, CUBIN_LIMIT >> 20, UNPACKED_LIMIT >> 30);
    g_autofree uint8_t *cubin = g_try_malloc(size);
    if (!cubin || packed_size > MIN(payload.length, INT32_MAX))
        return BAD_INPUT(error, "the sizes in its header are corrupt");
    size_t unpacked = number_at(header, 40, 8) & FLAG_ZSTD
                          ? ZSTD_decompress(cubin, size, payload.data, packed_size)
                          : (size_t)LZ4_decompress_safe((const char *)payload.data, (char *)cubin, (int)packed_size, (int)size);
    if (unpacked != size)
        return BAD_INPUT(error, "the compressed cubin is corrupt");
    return occplan_read_cubin(kernels, (bytes){cubin, size}, error);
}

static occplan_status read_entry(occplan_kernels *kernels, bytes header, bytes payload, occplan_error *error)
{
    uint64_t kind = number_at(header, 0, 2);
    uint64_t flags = number_at(header, 40, 8);
    /* Every kind is a single bit. */
    if (kind == 0 || kind & (kind - 1))
        return BAD_INPUT(error, "its header is corrupt");
    if (kind != KIND_CUBIN) {
        kernels->uncompiled++;
        return OCCPLAN_OK;
    }
    if (flags & (FLAG_LZ4 | FLAG_ZSTD))
        return read_packed(kernels, header, payload, error);
    if (flags & FLAG_OTHER_COMPRESSION)
        return BAD_INPUT(error, "it is compressed with neither zstd nor LZ4");
    return occplan_read_cubin(kernels, payload, error);
}

static occplan_status read_entries(occplan_kernels *kernels, bytes entries, occplan_error *error)
{
    for (uint64_t at = 0, index = 0; at < entries.length; index++) {
        uint64_t header_size = number_at(entries, at + 4, 4);
        uint64_t payload_size = number_at(entries, at + 8, 8);
        if (header_size < ENTRY_HEADER || !holds(entries, at, header_size) || !holds(entries, at + header_size, payload_size))
            return BAD_INPUT(error, "entry %" PRIu64 " is truncated or corrupt", index);
        TRY_AT(read_entry(kernels, slice(entries, at, header_size), slice(entries, at + header_size, payload_size), error),
               error, "entry %" PRIu64, index);
        at += header_size + payload_size;
    }
    return OCCPLAN_OK;
}

occplan_status occplan_read_fatbins(occplan_kernels *kernels, bytes input, occplan_error *error)
{
    for (uint64_t at = 0; at < input.length;) {
        if (input.data[at] == 0) {
            at++;
            continue;
        }
        bytes rest = slice(input, at, input.length - at);
        uint64_t header_size = number_at(rest, 6, 2);
        uint64_t size = number_at(rest, 8, 8);
        if (!starts_with(rest, FATBIN_MAGIC) || header_size < FATBIN_HEADER || !holds(rest, header_size, size))
            return BAD_INPUT(error, "the fatbin at byte %" PRIu64 " is truncated or corrupt", at);
        TRY_AT(read_entries(kernels, slice(rest, header_size, size), error), error, "the fatbin at byte %" PRIu64, at);
        at += header_size + size;
    }
    return OCCPLAN_OK;
}
