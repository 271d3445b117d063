/* Fatbins: containers of cubins and PTX, each perhaps compressed. */
#include "readers/binaries/unpack.h"

enum {
    FATBIN_HEADER = 16,
    ENTRY_HEADER = 48,
    KIND_PTX = 1,
    KIND_CUBIN = 2,
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTD = 0x8000,
    FLAG_OTHER_COMPRESSION = 0x1000 | 0x4000,
    FLAG_ONE_CHIP = 0x100000,
    FLAG_ONE_FAMILY = 0x200000,
    CUBIN_LIMIT = 512 << 20
};
static const uint64_t UNPACKED_LIMIT = UINT64_C(64) << 30;

/* Fills in `image`, whose payload stays empty for an entry that is not wanted. */
static occplan_status read_entry(occplan_kernels *kernels, bytes header, bytes payload,
                                 packed_image *image, occplan_error *error)
{
    uint64_t kind = number_at(header, 0, 2);
    uint64_t flags = number_at(header, 40, 8);
    /* Every kind is a single bit. */
    if (kind == 0 || kind & (kind - 1))
        return BAD_INPUT(error, "its header is corrupt");
    image->is_ptx = kind == KIND_PTX;
    if (kind != KIND_CUBIN && !(image->is_ptx && kernels->ptx)) {
        kernels->uncompiled++;
        return OCCPLAN_OK;
    }
    image->suffix = flags & FLAG_ONE_CHIP ? "a" : flags & FLAG_ONE_FAMILY ? "f" : "";
    image->payload = payload;
    image->packing = flags & FLAG_ZSTD ? PACKED_ZSTD : flags & FLAG_LZ4 ? PACKED_LZ4 : PACKED_NOT;
    if (image->packing == PACKED_NOT)
        return flags & FLAG_OTHER_COMPRESSION
                   ? BAD_INPUT(error, "it is compressed with neither zstd nor LZ4")
                   : OCCPLAN_OK;
    image->payload.length = number_at(header, 16, 4);
    image->size = number_at(header, 56, 8);
    if (image->size > CUBIN_LIMIT || (kernels->unpacked_bytes += image->size) > UNPACKED_LIMIT)
        return BAD_INPUT(error,
                         "would unpack to %" PRIu64
                         " B, past the limit of %d MiB for a cubin or of %" PRIu64 " GiB for all",
                         image->size, CUBIN_LIMIT >> 20, UNPACKED_LIMIT >> 30);
    if (image->payload.length > MIN(payload.length, INT32_MAX))
        return BAD_INPUT(error, "the sizes in its header are corrupt");
    return OCCPLAN_OK;
}

static occplan_status read_entries(occplan_kernels *kernels, bytes entries, uint64_t fatbin,
                                   GArray *images, occplan_error *error)
{
    size_t earlier = images->len;
    kernels->module++;
    for (uint64_t at = 0, index = 0; at < entries.length; index++) {
        uint64_t header_size = number_at(entries, at + 4, 4);
        uint64_t payload_size = number_at(entries, at + 8, 8);
        if (header_size < ENTRY_HEADER || !holds(entries, at, header_size) ||
            !holds(entries, at + header_size, payload_size))
            return BAD_INPUT(error, "entry %" PRIu64 " is truncated or corrupt", index);
        packed_image image = {.fatbin = fatbin, .entry = index, .module = kernels->module};
        TRY_AT(read_entry(kernels, slice(entries, at, header_size),
                          slice(entries, at + header_size, payload_size), &image, error),
               error, "entry %" PRIu64, index);
        if (image.payload.data)
            g_array_append_val(images, image);
        at += header_size + payload_size;
    }
    kernels->unread += entries.length && images->len == earlier;
    return OCCPLAN_OK;
}

occplan_status occplan_read_fatbins(occplan_kernels *kernels, bytes input, occplan_error *error)
{
    g_autoptr(GArray) images = g_array_new(FALSE, FALSE, sizeof(packed_image));
    for (uint64_t at = 0; at < input.length;) {
        if (input.data[at] == 0) {
            at++;
            continue;
        }
        bytes rest = slice(input, at, input.length - at);
        uint64_t header_size = number_at(rest, 6, 2);
        uint64_t size = number_at(rest, 8, 8);
        if (!starts_with(rest, FATBIN_MAGIC) || header_size < FATBIN_HEADER ||
            !holds(rest, header_size, size))
            return BAD_INPUT(error, "the fatbin at byte %" PRIu64 " is truncated or corrupt", at);
        TRY_AT(read_entries(kernels, slice(rest, header_size, size), at, images, error), error,
               "the fatbin at byte %" PRIu64, at);
        at += header_size + size;
    }
    return occplan_read_packed_images(kernels, (packed_image *)images->data, images->len, error);
}
