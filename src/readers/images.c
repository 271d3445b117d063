#include "readers/images.h"

#include "readers/targets.h"

static int fitness_on(const occplan_kernel *kernel, const occplan_arch *arch)
{
    return occplan_target_fitness(occplan_target_of(kernel), sm_of(arch));
}

bool occplan_list_runnable(const GPtrArray *kernels, const occplan_arch *arch, GPtrArray *runnable)
{
    g_autoptr(GHashTable) best = g_hash_table_new(NULL, NULL); /* equal symbols have one address */
    bool foreign = false;
    for (size_t i = 0; i < kernels->len; i++) {
        const occplan_kernel *kernel = kernels->pdata[i];
        int level = fitness_on(kernel, arch);
        foreign = foreign || kernel->arch;
        if (level > GPOINTER_TO_INT(g_hash_table_lookup(best, kernel->symbol)))
            g_hash_table_insert(best, (void *)kernel->symbol, GINT_TO_POINTER(level));
    }
    bool any = g_hash_table_size(best) > 0;
    for (size_t i = 0; i < kernels->len; i++) {
        const occplan_kernel *kernel = kernels->pdata[i];
        int level = fitness_on(kernel, arch);
        if (!any || !kernel->arch ||
            (level && level == GPOINTER_TO_INT(g_hash_table_lookup(best, kernel->symbol))))
            g_ptr_array_add(runnable, (void *)kernel);
    }
    return any || !foreign;
}

bool occplan_kernels_keep_runnable(occplan_kernels *kernels, const occplan_gpu *gpu)
{
    if (!kernels || !gpu)
        return false;
    g_autoptr(GPtrArray) runnable = g_ptr_array_new();
    bool built_for_it =
        occplan_list_runnable(kernels->items, occplan_gpu_describe(gpu)->arch, runnable);
    size_t kept = 0;
    for (size_t i = 0; kept < runnable->len; i++)
        if (kernel_at(kernels, i) == runnable->pdata[kept])
            keep_kernel(kernels, i, &kept);
    g_ptr_array_set_size(kernels->items, (gint)kept);
    return built_for_it;
}
