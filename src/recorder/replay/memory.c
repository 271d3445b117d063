/* The memory of a launch: as it was before, as it should be after, and as it is. Whole pages are
 * compared, so a write past the end of an allocation either shows or faults. */
#include "recorder/replay/server.h"

#include <math.h>

enum {
    SLICE = 64 << 20
};

typedef struct {
    uint64_t live; /* 0 for a variable that the current module lacks */
    uint64_t size;
    uint64_t before, expected; /* one copy, where the original changes nothing */
    difference written;
    const capture_region *variable; /* or NULL */
} slice;

static struct {
    const capture *capture;
    GArray *slices;
    difference *found;
    uint64_t found_on_gpu;
    char *pieces[2];
} memory;

#define EACH_SLICE(s)                                                                              \
    for (slice *first = (slice *)memory.slices->data, *(s) = first;                                \
         first && (s) < first + memory.slices->len; (s)++)

static void copy(uint64_t to, uint64_t from, uint64_t size)
{
    must(cuda.cuMemcpyAsync(to, from, size, NULL));
}

static slice *add_slice(uint64_t live, uint64_t size, const capture_region *variable)
{
    uint64_t before = allocate_scratch(size);
    g_array_append_val(memory.slices, ((slice){live, size, before, before, .variable = variable}));
    return &g_array_index(memory.slices, slice, memory.slices->len - 1);
}

void open_memory(const capture *c)
{
    g_autoptr(GArray) pages = place_memory(c);
    memory.capture = c;
    memory.slices = g_array_new(FALSE, FALSE, sizeof(slice));
    for (size_t i = 0; i < pages->len; i++) {
        extent e = g_array_index(pages, extent, i);
        for (uint64_t at = 0; at < e.size; at += SLICE) {
            const slice *s = add_slice(e.address + at, MIN(e.size - at, SLICE), NULL);
            copy(s->before, s->live, s->size);
        }
    }
    size_t count = 0;
    const capture_region *regions = regions_of(c, &count);
    for (const capture_region *r = regions; r < regions + count; r++)
        if (r->kind == MEMORY_VARIABLE)
            must(cuda.cuMemcpyHtoD_v2(add_slice(0, r->content.size, r)->before,
                                      capture_at(c, r->content), r->content.size));
    memory.found = g_new(difference, memory.slices->len + 1);
    memory.found_on_gpu = allocate_scratch((memory.slices->len + 1) * sizeof(difference));
    for (size_t i = 0; i < G_N_ELEMENTS(memory.pieces); i++)
        memory.pieces[i] = g_malloc(CAPTURE_PIECE);
}

void use_variables_of(void *module, bool is_new)
{
    EACH_SLICE(s)
    {
        size_t size = 0;
        if (!s->variable)
            continue;
        if (cuda.cuModuleGetGlobal_v2(&s->live, &size, module,
                                      capture_at(memory.capture, s->variable->name)) ||
            size != s->size)
            s->live = 0;
        else if (is_new)
            copy(s->live, s->before, s->size);
    }
}

uint64_t relocated(uint64_t address)
{
    EACH_SLICE(s)
    {
        if (s->variable && s->live && address - s->variable->address < s->size)
            return s->live + (address - s->variable->address);
    }
    return address;
}

static void find_differences(void)
{
    size_t size = (memory.slices->len + 1) * sizeof(difference);
    for (size_t i = 0; i <= memory.slices->len; i++)
        memory.found[i] = (difference){UINT64_MAX, 0};
    must(cuda.cuMemcpyHtoD_v2(memory.found_on_gpu, memory.found, size));
    EACH_SLICE(s)
    {
        /* A form that has dropped a variable cannot have written it. */
        compare_on_gpu(s->live ? s->live : s->before, s->expected, s->size,
                       memory.found_on_gpu + (uint64_t)(s - first) * sizeof(difference));
    }
    must(cuda.cuMemcpyDtoH_v2(memory.found, memory.found_on_gpu, size));
}

static bool is_as_in_program(const capture_region *region)
{
    uint64_t digest = 0;
    for (uint64_t at = 0; at < region->content.size; at += CAPTURE_PIECE) {
        size_t size = MIN(region->content.size - at, CAPTURE_PIECE);
        must(cuda.cuMemcpyDtoH_v2(memory.pieces[0], relocated(region->address) + at, size));
        digest = digest_piece(digest, memory.pieces[0], size);
    }
    return digest == region->digest;
}

void expect_memory(replay_reply *reply)
{
    find_differences();
    EACH_SLICE(s)
    {
        if (!memory.found[s - first].to)
            continue;
        s->written = memory.found[s - first];
        s->expected = allocate_scratch(s->size);
        copy(s->expected, s->live, s->size);
        reply->written += s->written.to - s->written.from;
    }
    size_t count = 0;
    const capture_region *regions = regions_of(memory.capture, &count);
    reply->reproduces = !reply->written == !memory.capture->header.changed;
    for (const capture_region *r = regions; r < regions + count && reply->reproduces; r++)
        reply->reproduces = !r->changed || is_as_in_program(r);
}

static double rounding_in(const slice *s, difference found, size_t float_bytes)
{
    double most = s->live && s->expected != s->before && float_bytes ? 0 : INFINITY;
    uint64_t to = MIN((found.to + 7) / 8 * 8, s->size);
    for (uint64_t at = found.from / 8 * 8; at < to && isfinite(most); at += CAPTURE_PIECE) {
        size_t size = MIN(to - at, CAPTURE_PIECE);
        must(cuda.cuMemcpyDtoH_v2(memory.pieces[0], s->expected + at, size));
        must(cuda.cuMemcpyDtoH_v2(memory.pieces[1], s->live + at, size));
        most =
            fmax(most, rounding_difference(memory.pieces[0], memory.pieces[1], size, float_bytes));
    }
    return most;
}

/* What any launch was seen to change is restored from then on. */
void match_memory(size_t float_bytes, replay_reply *reply)
{
    find_differences();
    EACH_SLICE(s)
    {
        difference found = memory.found[s - first];
        if (!found.to)
            continue;
        if (reply->match != MATCH_DIFFERS) {
            reply->difference = fmax(reply->difference, rounding_in(s, found, float_bytes));
            reply->match = isfinite(reply->difference) ? MATCH_CLOSE : MATCH_DIFFERS;
        }
        s->written = (difference){s->written.to ? MIN(s->written.from, found.from) : found.from,
                                  MAX(s->written.to, found.to)};
    }
}

void restore_memory(void)
{
    EACH_SLICE(s)
    {
        if (s->live && s->written.to)
            copy(s->live + s->written.from, s->before + s->written.from,
                 s->written.to - s->written.from);
    }
}
