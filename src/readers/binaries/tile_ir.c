/* Tile IR bytecode: the names of its kernels. */
#include "readers/binaries/binary.h"

enum {
    VERSION_AT = 8,
    HEADER = 12,
    SECTION_STRINGS = 1,
    SECTION_FUNCTIONS = 2,
    SECTION_IS_ALIGNED = 0x80,
    PADDING = 0xcb,
    FUNCTION_IS_KERNEL = 2,
    FUNCTION_HAS_HINTS = 4,
    MOST_NESTING = 8
};

enum {
    TAG_INTEGER = 1,
    TAG_BOOL = 3,
    TAG_ARRAY = 6,
    TAG_DICTIONARY = 10,
    TAG_HINTS = 11
};

typedef struct {
    bytes all;
    uint64_t at;
    bool lost;
} reading;

static bytes take(reading *r, uint64_t length)
{
    r->lost |= !holds(r->all, r->at, length);
    if (r->lost)
        return (bytes){r->all.data, 0};
    r->at += length;
    return slice(r->all, r->at - length, length);
}

static uint64_t take_number(reading *r)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = number_at(take(r, 1), 0, 1);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return value;
}

static void align(reading *r, uint64_t alignment)
{
    take(r, alignment ? (alignment - r->at % alignment) % alignment : 0);
}

// NOLINTNEXTLINE(misc-no-recursion): its depth is bounded
static void skip_attribute(reading *r, unsigned depth)
{
    uint64_t tag = take_number(r);
    uint64_t count = take_number(r);
    bool keyed = tag == TAG_DICTIONARY || tag == TAG_HINTS;
    if (tag == TAG_INTEGER)
        take_number(r);
    if (tag == TAG_INTEGER || tag == TAG_BOOL)
        return;
    r->lost |= (!keyed && tag != TAG_ARRAY) || depth == MOST_NESTING;
    for (; count && !r->lost; count--) {
        if (keyed)
            take_number(r);
        skip_attribute(r, depth + 1);
    }
}

/* The strings are not terminated: each ends where the next begins. */
static char *string_at(bytes strings, uint64_t index)
{
    reading r = {strings, 0, false};
    uint64_t count = take_number(&r);
    align(&r, 4);
    bytes starts = take(&r, 4 * MIN(count, strings.length));
    bytes text = take(&r, strings.length - r.at);
    uint64_t start = number_at(starts, 4 * index, 4);
    uint64_t end = index + 1 < count ? number_at(starts, 4 * index + 4, 4) : text.length;
    if (r.lost || index >= count || !holds(text, start, end - start) ||
        end - start > READER_LONGEST_NAME)
        return NULL;
    return g_strndup((const char *)text.data + start, end - start);
}

/* CUDA 13.3 gives a kernel hints if it has any; 13.5 always gives two attributes. NULL unless the
 * whole table makes sense with that layout. */
static GArray *list_kernels(bytes functions, bool always_two)
{
    g_autoptr(GArray) names = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    reading r = {functions, 0, false};
    for (uint64_t left = take_number(&r); left && !r.lost; left--) {
        uint64_t name = take_number(&r);
        take_number(&r); /* its signature */
        uint64_t flags = take_number(&r);
        take_number(&r); /* its place in the source */
        if (flags & FUNCTION_IS_KERNEL) {
            g_array_append_val(names, name);
            for (int i = always_two ? 2 : flags & FUNCTION_HAS_HINTS ? 1 : 0; i > 0; i--)
                skip_attribute(&r, 0);
        }
        take(&r, take_number(&r));
    }
    while (number_at(functions, r.at, 1) == PADDING)
        r.at++;
    return r.lost || r.at < functions.length ? NULL : g_steal_pointer(&names);
}

occplan_status occplan_read_tile_ir(occplan_kernels *kernels, bytes input, uint64_t sm,
                                    occplan_error *error)
{
    kernels->uncompiled++;
    bytes sections[SECTION_FUNCTIONS + 1] = {{0}};
    reading r = {input, HEADER, !starts_with(input, "\x7fTileIR")};
    for (uint64_t id; (id = number_at(take(&r, 1), 0, 1));) {
        uint64_t length = take_number(&r);
        align(&r, id & SECTION_IS_ALIGNED ? take_number(&r) : 1);
        bytes content = take(&r, length);
        if (id % SECTION_IS_ALIGNED < G_N_ELEMENTS(sections))
            sections[id % SECTION_IS_ALIGNED] = content;
    }
    if (r.lost || sm < 10 || sm > 999)
        return BAD_INPUT(error, "the Tile IR is truncated or corrupt");
    kernels->image.toolkit =
        (uint16_t)(10 * number_at(input, VERSION_AT, 1) + number_at(input, VERSION_AT + 1, 1));
    g_autoptr(GArray) names = list_kernels(sections[SECTION_FUNCTIONS], true);
    names = names ? names : list_kernels(sections[SECTION_FUNCTIONS], false);
    /* With a layout that is not known, one kernel without a name stands for all. */
    for (size_t i = 0; i < (names ? names->len : 1); i++) {
        g_autofree char *name =
            names ? string_at(sections[SECTION_STRINGS], g_array_index(names, uint64_t, i)) : NULL;
        occplan_kernel_set_target(
            kernels, occplan_kernels_add_to(kernels->ptx, kernels, "tile", name ? name : ""), sm,
            "");
        TRY(occplan_kernels_check_limits(kernels, error));
    }
    return OCCPLAN_OK;
}
