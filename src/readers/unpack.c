#include "readers/unpack.h"

#include <lz4.h>
#include <zstd.h>

enum {
    WORTH_A_THREAD = 256 << 10,
    MOST_WORKERS = 4,
    MOST_BYTES_AHEAD = 64 << 20
};

static gpointer unpack(gpointer data)
{
    packed_cubin *cubin = data;
    bytes in = cubin->payload;
    g_autofree uint8_t *out = g_try_malloc(cubin->size);
    if (!out)
        return NULL;
    size_t size = cubin->packing == PACKED_ZSTD
                      ? ZSTD_decompress(out, cubin->size, in.data, in.length)
                      : (size_t)LZ4_decompress_safe((const char *)in.data, (char *)out,
                                                    (int)in.length, (int)cubin->size);
    if (size == cubin->size)
        cubin->unpacked = g_steal_pointer(&out);
    return NULL;
}

/* Starts the large ones among the next few. */
static void work_ahead(packed_cubin *cubins, size_t count)
{
    uint64_t total = 0;
    for (size_t i = 0;
         i < MIN(count, MOST_WORKERS) && (total += cubins[i].size) <= MOST_BYTES_AHEAD; i++)
        if (cubins[i].packing != PACKED_NOT && cubins[i].size >= WORTH_A_THREAD &&
            !cubins[i].worker)
            cubins[i].worker = g_thread_try_new("unpack", unpack, &cubins[i], NULL);
}

static occplan_status read_one(occplan_kernels *kernels, packed_cubin *cubin, occplan_error *error)
{
    if (cubin->packing == PACKED_NOT)
        return occplan_read_cubin(kernels, cubin->payload, error);
    if (cubin->worker)
        g_thread_join(g_steal_pointer(&cubin->worker));
    else
        unpack(cubin);
    g_autofree uint8_t *unpacked = g_steal_pointer(&cubin->unpacked);
    if (!unpacked)
        return BAD_INPUT(error, "the compressed cubin is corrupt");
    return occplan_read_cubin(kernels, (bytes){unpacked, cubin->size}, error);
}

occplan_status occplan_read_packed_cubins(occplan_kernels *kernels, packed_cubin *cubins,
                                          size_t count, occplan_error *error)
{
    occplan_status status = OCCPLAN_OK;
    size_t next = 0;
    while (next < count && status == OCCPLAN_OK) {
        packed_cubin *cubin = &cubins[next++];
        work_ahead(cubins + next, count - next);
        if ((status = read_one(kernels, cubin, error)) != OCCPLAN_OK)
            occplan_error_prefix(error, "the fatbin at byte %" PRIu64 ": entry %" PRIu64,
                                 cubin->fatbin, cubin->entry);
    }
    for (; next < count; next++) {
        if (cubins[next].worker)
            g_thread_join(cubins[next].worker);
        g_free(cubins[next].unpacked);
    }
    return status;
}
