#include "readers/images.h"

#include "catalog/catalog.h"

/* What CUDA 12 called the Tegra chip that is now 11.0. */
enum {
    THOR_BEFORE_CUDA_13 = 101
};

typedef struct {
    uint32_t major, minor;
    char suffix; /* 'a' for one chip, 'f' for one family */
} target;

static target target_of(const occplan_kernel *kernel)
{
    char *end = NULL;
    uint32_t sm =
        kernel->target ? (uint32_t)g_ascii_strtoull(kernel->target + strlen("sm_"), &end, 10) : 0;
    return (target){sm / 10, sm % 10, (char)(end ? *end : '\0')};
}

/* The driver takes the newest code, and of that the most specific. */
static int preference(target built)
{
    return 3 * (int)(10 * built.major + built.minor) + (built.suffix == 'a'   ? 3
                                                        : built.suffix == 'f' ? 2
                                                                              : 1);
}

int occplan_code_fitness(const occplan_kernel *kernel, const occplan_arch *arch)
{
    target built = target_of(kernel);
    if (built.major != arch->major || built.minor > arch->minor ||
        (built.suffix == 'a' && built.minor != arch->minor))
        return 0;
    return preference(built);
}

bool occplan_code_is_promised(const occplan_kernel *kernel, const occplan_arch *arch)
{
    target built = target_of(kernel);
    if (built.minor == arch->minor)
        return true;
    const occplan_arch *own = occplan_catalog_arch(NULL, built.major, built.minor);
    return !((arch->features | (own ? own->features : 0)) & OCCPLAN_FEATURE_TEGRA) &&
           10 * built.major + built.minor != THOR_BEFORE_CUDA_13;
}

int occplan_ptx_fitness(const occplan_kernel *kernel, const occplan_arch *arch)
{
    target built = target_of(kernel);
    if (built.suffix)
        return occplan_code_fitness(kernel, arch);
    bool loads = built.major && 10 * built.major + built.minor <= 10 * arch->major + arch->minor;
    return loads ? preference(built) : 0;
}

bool occplan_list_runnable(const GPtrArray *kernels, const occplan_arch *arch, GPtrArray *runnable)
{
    g_autoptr(GHashTable) best = g_hash_table_new(NULL, NULL); /* equal symbols have one address */
    bool foreign = false;
    for (size_t i = 0; i < kernels->len; i++) {
        const occplan_kernel *kernel = kernels->pdata[i];
        int level = occplan_code_fitness(kernel, arch);
        foreign = foreign || kernel->arch;
        if (level > GPOINTER_TO_INT(g_hash_table_lookup(best, kernel->symbol)))
            g_hash_table_insert(best, (void *)kernel->symbol, GINT_TO_POINTER(level));
    }
    bool any = g_hash_table_size(best) > 0;
    for (size_t i = 0; i < kernels->len; i++) {
        const occplan_kernel *kernel = kernels->pdata[i];
        int level = occplan_code_fitness(kernel, arch);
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
