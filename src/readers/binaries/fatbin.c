/* Fatbins: containers of cubins and PTX, each perhaps compressed. */
#include "readers/binaries/binary.h"

#include <lz4.h>
#include <zstd.h>

enum {
    FATBIN_HEADER = 16,
    ENTRY_HEADER = 48,
    KIND_PTX = 1,
    KIND_CUBIN = 2,
    KIND_LINK_TIME_IR = 8,
    KIND_TILE_IR = 0x80,
    KIND_CONCATENATED = 0x100, /* from nvcc --concat */
    MEMBER_HEADER = 64,
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTD = 0x8000,
    FLAG_OTHER_COMPRESSION = 0x1000 | 0x4000,
    FLAG_ONE_CHIP = 0x100000,
    FLAG_ONE_FAMILY = 0x200000,
    CUBIN_LIMIT = 512 << 20,
    WORTH_A_THREAD = 256 << 10,
    MOST_WORKERS = 4,
    MOST_BYTES_AHEAD = 64 << 20
};
static const uint64_t UNPACKED_LIMIT = UINT64_C(64) << 30;

typedef enum {
    PACKED_NOT,
    PACKED_LZ4,
    PACKED_ZSTD
} packing;

typedef struct {
    bytes payload;
    packing packing;
    bytes header;
    bytes members; /* of a concatenated entry, the headers of what it holds */
    uint32_t module;
    uint64_t size;          /* once unpacked */
    uint64_t fatbin, entry; /* the place, for messages */
    uint8_t *unpacked;      /* NULL when it is corrupt */
    GThread *worker;
} packed_image;

static const char *suffix_of(bytes header)
{
    uint64_t flags = number_at(header, 40, 8);
    return flags & FLAG_ONE_CHIP ? "a" : flags & FLAG_ONE_FAMILY ? "f" : "";
}

/* What a fatbin holds, wanted or not. */
typedef struct {
    bool loadable; /* by the driver */
    bool unknown;
} kinds_seen;

static bool is_wanted(const occplan_kernels *kernels, uint64_t kind)
{
    return kind == KIND_CUBIN || ((kind == KIND_PTX || kind == KIND_TILE_IR) && kernels->ptx);
}

static void count_kind(occplan_kernels *kernels, uint64_t kind, kinds_seen *seen)
{
    bool loadable = kind == KIND_CUBIN || kind == KIND_PTX || kind == KIND_TILE_IR;
    seen->loadable |= loadable;
    if (!loadable && kind != KIND_LINK_TIME_IR) {
        seen->unknown = true;
        kernels->unknown_kind = (uint32_t)kind;
    } else if (!is_wanted(kernels, kind)) {
        kernels->uncompiled++;
    }
}

/* A member's header does not give its own size. It ends after its name and its options, each of
 * which is terminated and padded. */
static bytes first_member(bytes members)
{
    uint64_t options = number_at(members, 20, 4);
    uint64_t name_end = number_at(members, 32, 4) + number_at(members, 36, 4);
    uint64_t options_end =
        options ? number_at(members, options, 4) + number_at(members, options + 4, 4) : 0;
    uint64_t size = MAX(MAX(name_end, options_end) / 8 * 8 + 8, MEMBER_HEADER);
    return holds(members, 0, size) ? slice(members, 0, size) : (bytes){NULL, 0};
}

static bytes after(bytes all, bytes first)
{
    return slice(all, first.length, all.length - first.length);
}

/* Leaves `members` empty when none of them is wanted. */
static occplan_status list_members(occplan_kernels *kernels, bytes header, bytes *members,
                                   kinds_seen *seen, occplan_error *error)
{
    uint64_t at = number_at(header, 20, 4);
    uint64_t size = number_at(header, at + 4, 4);
    if (size < 8 || !holds(header, at, size))
        return BAD_INPUT(error, "its list of members is corrupt");
    bytes all = slice(header, at + 8, size - 8);
    bytes rest = all;
    for (uint64_t left = number_at(header, at, 4); left || rest.length; left--) {
        bytes member = first_member(rest);
        uint64_t kind = number_at(member, 0, 2);
        if (!left || kind == 0)
            return BAD_INPUT(error, "its list of members is corrupt");
        count_kind(kernels, kind, seen);
        if (is_wanted(kernels, kind))
            *members = all;
        rest = after(rest, member);
    }
    return OCCPLAN_OK;
}

static const char *options_of(occplan_kernels *kernels, bytes header)
{
    uint64_t place = number_at(header, 20, 4);
    uint64_t at = number_at(header, place, 4);
    uint64_t length = number_at(header, place + 4, 4);
    return place && holds(header, at, length)
               ? occplan_kernels_text(kernels, "%.*s", (int)MIN(length, READER_LONGEST_NAME),
                                      (const char *)header.data + at)
               : NULL;
}

/* `header` is that of an entry, or of a member of a concatenated one. */
static occplan_status read_code(occplan_kernels *kernels, bytes header, bytes code,
                                occplan_error *error)
{
    uint64_t kind = number_at(header, 0, 2);
    image_facts packed = kernels->image;
    GPtrArray *list = kind == KIND_CUBIN ? kernels->items : kernels->ptx;
    size_t known = list->len;
    kernels->options = kind == KIND_PTX && kernels->keeps_code ? options_of(kernels, header) : NULL;
    if (kind == KIND_PTX)
        kernels->image.ptx_version =
            (uint16_t)(10 * number_at(header, 26, 2) + number_at(header, 24, 2));
    TRY(kind == KIND_CUBIN ? occplan_read_cubin(kernels, code, suffix_of(header), error)
        : kind == KIND_PTX ? occplan_read_ptx(kernels, code, error)
                           : occplan_read_tile_ir(kernels, code, number_at(header, 28, 4), error));
    /* nvcc adds this to the tile code of a file without tile kernels. Nothing launches it. */
    if (list->len == known + 1 &&
        g_str_equal(((occplan_kernel *)list->pdata[known])->symbol, "__$dummy_kernel"))
        g_ptr_array_set_size(list, (gint)known);
    kernels->image = packed;
    kernels->options = NULL;
    return OCCPLAN_OK;
}

/* The members of a concatenated entry share its unpacked `content`. */
static occplan_status read_members(occplan_kernels *kernels, bytes members, bytes content,
                                   occplan_error *error)
{
    for (uint64_t index = 0, end = 0; members.length; index++) {
        bytes member = first_member(members);
        uint64_t kind = number_at(member, 0, 2);
        uint64_t at = number_at(member, 4, 4);
        uint64_t size = number_at(member, 8, 8);
        if (at < end || !holds(content, at, size))
            return BAD_INPUT(error, "member %" PRIu64 " is truncated or corrupt", index);
        if (is_wanted(kernels, kind))
            TRY_AT(read_code(kernels, member, slice(content, at, size), error), error,
                   "member %" PRIu64, index);
        end = at + size;
        members = after(members, member);
    }
    return OCCPLAN_OK;
}

static gpointer unpack(gpointer data)
{
    packed_image *image = data;
    bytes in = image->payload;
    g_autofree uint8_t *out = g_try_malloc(image->size);
    if (!out)
        return NULL;
    size_t size = image->packing == PACKED_ZSTD
                      ? ZSTD_decompress(out, image->size, in.data, in.length)
                      : (size_t)LZ4_decompress_safe((const char *)in.data, (char *)out,
                                                    (int)in.length, (int)image->size);
    if (size == image->size)
        image->unpacked = g_steal_pointer(&out);
    return NULL;
}

/* Starts the large ones among the next few. */
static void work_ahead(packed_image *images, size_t count)
{
    uint64_t total = 0;
    for (size_t i = 0;
         i < MIN(count, MOST_WORKERS) && (total += images[i].size) <= MOST_BYTES_AHEAD; i++)
        if (images[i].packing != PACKED_NOT && images[i].size >= WORTH_A_THREAD &&
            !images[i].worker)
            images[i].worker = g_thread_try_new("unpack", unpack, &images[i], NULL);
}

static occplan_status read_image(occplan_kernels *kernels, const packed_image *image, bytes content,
                                 occplan_error *error)
{
    kernels->module = image->module;
    kernels->image = (image_facts){.zstd = image->packing == PACKED_ZSTD,
                                   .concatenated = image->members.data != NULL};
    occplan_status status = image->members.data
                                ? read_members(kernels, image->members, content, error)
                                : read_code(kernels, image->header, content, error);
    kernels->image = (image_facts){0};
    return status;
}

static occplan_status read_one(occplan_kernels *kernels, packed_image *image, occplan_error *error)
{
    if (image->packing == PACKED_NOT)
        return read_image(kernels, image, image->payload, error);
    if (image->worker)
        g_thread_join(g_steal_pointer(&image->worker));
    else
        unpack(image);
    g_autofree uint8_t *unpacked = g_steal_pointer(&image->unpacked);
    if (!unpacked)
        return BAD_INPUT(error, "the compressed %s is corrupt",
                         number_at(image->header, 0, 2) == KIND_CUBIN ? "cubin"
                         : number_at(image->header, 0, 2) == KIND_PTX ? "PTX"
                                                                      : "Tile IR");
    return read_image(kernels, image, (bytes){unpacked, image->size}, error);
}

/* In order, while other cores unpack those that are large enough to be worth it. */
static occplan_status read_images(occplan_kernels *kernels, packed_image *images, size_t count,
                                  occplan_error *error)
{
    occplan_status status = OCCPLAN_OK;
    size_t next = 0;
    while (next < count && status == OCCPLAN_OK) {
        packed_image *image = &images[next++];
        work_ahead(images + next, count - next);
        if ((status = read_one(kernels, image, error)) != OCCPLAN_OK)
            occplan_error_prefix(error, "the fatbin at byte %" PRIu64 ": entry %" PRIu64,
                                 image->fatbin, image->entry);
    }
    for (; next < count; next++) {
        if (images[next].worker)
            g_thread_join(images[next].worker);
        g_free(images[next].unpacked);
    }
    return status;
}

/* Fills in `image`, whose payload stays empty for an entry that is not wanted. */
static occplan_status read_entry(occplan_kernels *kernels, bytes header, bytes payload,
                                 packed_image *image, kinds_seen *seen, occplan_error *error)
{
    uint64_t kind = number_at(header, 0, 2);
    uint64_t flags = number_at(header, 40, 8);
    /* Every kind is a single bit. */
    if (kind == 0 || kind & (kind - 1))
        return BAD_INPUT(error, "its header is corrupt");
    if (kind == KIND_CONCATENATED) {
        TRY(list_members(kernels, header, &image->members, seen, error));
        if (!image->members.data)
            return OCCPLAN_OK;
    } else {
        count_kind(kernels, kind, seen);
        if (!is_wanted(kernels, kind))
            return OCCPLAN_OK;
    }
    image->header = header;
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
    kinds_seen seen = {0};
    kernels->module++;
    for (uint64_t at = 0, index = 0; at < entries.length; index++) {
        uint64_t header_size = number_at(entries, at + 4, 4);
        uint64_t payload_size = number_at(entries, at + 8, 8);
        if (header_size < ENTRY_HEADER || !holds(entries, at, header_size) ||
            !holds(entries, at + header_size, payload_size))
            return BAD_INPUT(error, "entry %" PRIu64 " is truncated or corrupt", index);
        packed_image image = {.fatbin = fatbin, .entry = index, .module = kernels->module};
        TRY_AT(read_entry(kernels, slice(entries, at, header_size),
                          slice(entries, at + header_size, payload_size), &image, &seen, error),
               error, "entry %" PRIu64, index);
        if (image.payload.data)
            g_array_append_val(images, image);
        at += header_size + payload_size;
    }
    kernels->unread += entries.length && (seen.unknown || !seen.loadable);
    return OCCPLAN_OK;
}

uint64_t occplan_fatbin_size(bytes head)
{
    uint64_t size = number_at(head, 8, 8);
    uint64_t first = number_at(head, FATBIN_HEADER + 4, 4);
    bool likely = holds(head, 0, FATBIN_HEADER) && starts_with(head, FATBIN_MAGIC) &&
                  number_at(head, 6, 2) == FATBIN_HEADER && size < UINT64_C(1) << 40 &&
                  (!size || (first >= ENTRY_HEADER && first <= size));
    return likely ? FATBIN_HEADER + size : 0;
}

occplan_status occplan_read_fatbins(occplan_kernels *kernels, bytes input, uint64_t start,
                                    occplan_error *error)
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
            return BAD_INPUT(error, "the fatbin at byte %" PRIu64 " is truncated or corrupt",
                             start + at);
        TRY_AT(read_entries(kernels, slice(rest, header_size, size), start + at, images, error),
               error, "the fatbin at byte %" PRIu64, start + at);
        at += header_size + size;
    }
    return read_images(kernels, (packed_image *)images->data, images->len, error);
}
