/* Which of a file's kernels a GPU would run. */
#include "readers/kernels.h"

/* Machine code runs on its own family from its minor version up. The nearest is loaded. */
static int fitness(const occplan_kernel *kernel, const occplan_arch *arch)
{
    char *minor = NULL;
    if (!kernel->arch || g_ascii_strtoull(kernel->arch, &minor, 10) != arch->major)
        return 0;
    uint64_t version = g_ascii_strtoull(minor + 1, NULL, 10);
    return version <= arch->minor ? 1 + (int)version : 0;
}

bool occplan_kernels_keep_runnable(occplan_kernels *kernels, const occplan_gpu *gpu)
{
    if (!kernels || !gpu)
        return false;
    const occplan_arch *arch = occplan_gpu_describe(gpu)->arch;
    g_autoptr(GHashTable) best = g_hash_table_new(g_str_hash, g_str_equal);
    bool foreign = false;
    for (size_t i = 0; i < kernels->items->len; i++) {
        const occplan_kernel *kernel = kernel_at(kernels, i);
        foreign = foreign || kernel->arch;
        if (fitness(kernel, arch) > GPOINTER_TO_INT(g_hash_table_lookup(best, kernel->symbol)))
            g_hash_table_insert(best, (void *)kernel->symbol,
                                GINT_TO_POINTER(fitness(kernel, arch)));
    }
    if (g_hash_table_size(best) == 0)
        return !foreign;
    size_t kept = 0;
    for (size_t i = 0; i < kernels->items->len; i++) {
        const occplan_kernel *kernel = kernel_at(kernels, i);
        int level = fitness(kernel, arch);
        if (!kernel->arch ||
            (level && level == GPOINTER_TO_INT(g_hash_table_lookup(best, kernel->symbol))))
            keep_kernel(kernels, i, &kept);
    }
    g_ptr_array_set_size(kernels->items, (gint)kept);
    return true;
}
