/* What the shared sources refer to, and a page has no use for. */
#include "catalog/catalog.h"
#include "model/gpu.h"
#include "readers/gpu_text.h"

#include <occplan/readers.h>

/* Every GPU comes in the cargo, so the built-in tables are empty. */
const occplan_arch occplan_builtin_archs[1];
const occplan_gpu_info occplan_early_gpus[1];
const size_t occplan_builtin_arch_count, occplan_early_gpu_count, occplan_late_gpu_count;

const occplan_gpu_info *occplan_fill_late_gpus(void)
{
    return NULL;
}

/* A plan uses the plain model, which has no look-up tables. */
void occplan_fit_tables_init(occplan_fit_tables *tables, const occplan_arch *arch)
{
    (void)tables, (void)arch;
}

void occplan_lane_tables_init(occplan_lane_tables *lanes, const occplan_arch *arch,
                              const occplan_fit_tables *tables)
{
    (void)lanes, (void)arch, (void)tables;
}

occplan_status occplan_gpu_read(const occplan_catalog *catalog, const char *path, occplan_gpu **gpu,
                                occplan_error *error)
{
    (void)catalog, (void)gpu;
    return BAD_INPUT(error,
                     "'%.60s' is not the name of a GPU, and this page reads no files or listings; "
                     "`occplan calculator --catalog FILE` writes one with your GPUs",
                     path);
}

occplan_status occplan_gpu_read_text(const occplan_catalog *catalog, const char *data,
                                     size_t length, const char *origin, occplan_gpu **gpu,
                                     occplan_error *error)
{
    (void)length, (void)origin;
    return occplan_gpu_read(catalog, data, gpu, error);
}
