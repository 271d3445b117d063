/* Memory at the program's own addresses, so that every pointer in it still holds. */
#include "recorder/replay/server.h"

#include "model/arithmetic.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    PAGE = 2 << 20,
    WINDOW = 32 << 20 /* the driver grants a wished-for address only in these steps */
};

static int by_address(gconstpointer left, gconstpointer right)
{
    uint64_t a = ((const extent *)left)->address;
    uint64_t b = ((const extent *)right)->address;
    return THREE_WAY(a, b);
}

/* The regions, widened to whole steps. Those that then overlap are joined. */
static GArray *extents_of(const capture *c, uint64_t step)
{
    size_t count = 0;
    const capture_region *regions = regions_of(c, &count);
    GArray *extents = g_array_new(FALSE, FALSE, sizeof(extent));
    for (size_t i = 0; i < count; i++) {
        uint64_t from = regions[i].address / step * step;
        uint64_t to = round_up(regions[i].address + regions[i].content.size, step);
        if (regions[i].kind != MEMORY_VARIABLE)
            g_array_append_val(extents,
                               ((extent){from, to - from, regions[i].kind == MEMORY_PINNED}));
    }
    g_array_sort(extents, by_address);
    extent *all = (extent *)extents->data;
    guint kept = 0;
    for (guint i = 0; i < extents->len; i++) {
        extent *last = kept ? &all[kept - 1] : NULL;
        if (last && all[i].address < last->address + last->size)
            last->size = MAX(last->size, all[i].address + all[i].size - last->address);
        else
            all[kept++] = all[i];
    }
    return g_array_set_size(extents, kept);
}

static void map_pages(extent pages)
{
    memory_location device = {LOCATION_DEVICE, cuda.device};
    memory_properties properties = {ALLOCATION_PINNED, .location = device};
    if (pages.on_host)
        properties.location = (memory_location){LOCATION_HOST_NODE, 0};
    uint64_t handle = 0;
    must(cuda.cuMemCreate(&handle, pages.size, &properties, 0));
    must(cuda.cuMemMap(pages.address, pages.size, 0, handle, 0));
    must(cuda.cuMemSetAccess(pages.address, pages.size, &(memory_access){device, ACCESS_READ_WRITE},
                             1));
    must(cuda.cuMemsetD32_v2(pages.address, 0, pages.size / sizeof(uint32_t)));
}

/* What follows each region differs, so that even a copy past the ends of two shows. */
static void mark_end(const capture_region *region, uint32_t mark)
{
    uint64_t end = round_up(region->address + region->content.size, 4);
    if (end % PAGE)
        must(cuda.cuMemsetD32_v2(end, mark, (PAGE - end % PAGE) / sizeof mark));
}

/* Reading is quicker than a fault for each page of a mapped file. */
static void fill(const capture_region *region, int file, char *piece)
{
    for (uint64_t at = 0; at < region->content.size; at += CAPTURE_PIECE) {
        size_t size = MIN(region->content.size - at, CAPTURE_PIECE);
        if (pread(file, piece, size, (off_t)(region->content.offset + at)) != (ssize_t)size)
            give_up(REPLAY_UNABLE, "its capture cannot be read");
        must(cuda.cuMemcpyHtoD_v2(region->address + at, piece, size));
    }
}

static int regions_by_address(const void *left, const void *right)
{
    uint64_t a = ((const capture_region *)left)->address;
    uint64_t b = ((const capture_region *)right)->address;
    return THREE_WAY(a, b);
}

GArray *place_memory(const capture *c)
{
    g_autoptr(GArray) windows = extents_of(c, WINDOW);
    for (size_t i = 0; i < windows->len; i++) {
        extent w = g_array_index(windows, extent, i);
        uint64_t granted = 0;
        if (cuda.cuMemAddressReserve(&granted, w.size, 0, w.address, 0) || granted != w.address)
            give_up(REPLAY_ADDRESS_TAKEN, "the address %#" PRIx64 " of its memory is taken",
                    w.address);
    }
    GArray *pages = extents_of(c, PAGE);
    for (size_t i = 0; i < pages->len; i++)
        map_pages(g_array_index(pages, extent, i));
    size_t count = 0;
    g_autofree capture_region *regions = g_memdup2(regions_of(c, &count), c->header.regions.size);
    g_autofree char *piece = g_malloc(CAPTURE_PIECE);
    int file = open(c->path, O_RDONLY | O_CLOEXEC);
    if (count)
        qsort(regions, count, sizeof *regions, regions_by_address);
    for (size_t i = 0; i < count; i++)
        if (regions[i].kind != MEMORY_VARIABLE) {
            fill(&regions[i], file, piece);
            mark_end(&regions[i], (uint32_t)i + 1);
        }
    close(file);
    return pages;
}
