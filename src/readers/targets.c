#include "readers/targets.h"

#include "catalog/catalog.h"
#include "readers/drivers.h"

#include <stdlib.h>

enum {
    THOR = 110,
    THOR_BEFORE_CUDA_13 = 101,
    FIRST_WITH_ONE_CHIP_TARGET = 90,
    FIRST_WITH_FAMILY_TARGET = 100,
    FIRST_TOOLKIT_WITH_FAMILIES = 129,
    OLDEST_USUAL_TOOLKIT = 120,
    TARGETS_SHOWN = 16
};

target occplan_target_of(const occplan_kernel *build)
{
    static const char *const compiled_by_driver[] = {"ptx", "tile", "target_ptx", NULL};
    char *end = NULL;
    uint64_t sm = build->target ? g_ascii_strtoull(build->target + strlen("sm_"), &end, 10) : 0;
    return (target){(uint32_t)sm, (char)(end ? *end : '\0'),
                    g_strv_contains(compiled_by_driver, build->format)};
}

static uint32_t chip_of(uint32_t sm)
{
    return sm == THOR_BEFORE_CUDA_13 ? THOR : sm;
}

static bool share_family(uint32_t a, uint32_t b)
{
    return chip_of(a) / 10 == chip_of(b) / 10;
}

int occplan_target_fitness(target built, uint32_t sm)
{
    bool loads = built.ptx && !built.suffix ? built.sm <= sm
                 : built.suffix == 'a'      ? chip_of(built.sm) == chip_of(sm)
                                            : share_family(built.sm, sm) && built.sm <= sm;
    /* The newest, and of that the most specific. */
    int specific = built.suffix == 'a' ? 3 : built.suffix == 'f' ? 2 : 1;
    return built.sm && loads ? 3 * (int)built.sm + specific : 0;
}

bool occplan_target_is_promised(target built, const occplan_arch *arch)
{
    if (built.ptx || built.sm == sm_of(arch))
        return true;
    const occplan_arch *own = occplan_catalog_arch(NULL, built.sm / 10, built.sm % 10);
    return !((arch->features | (own ? own->features : 0)) & OCCPLAN_FEATURE_TEGRA);
}

static int by_kind_and_version(const void *a, const void *b)
{
    const target *left = a;
    const target *right = b;
    return left->ptx != right->ptx ? left->ptx - right->ptx
           : left->sm != right->sm ? (int)left->sm - (int)right->sm
                                   : left->suffix - right->suffix;
}

char *occplan_describe_targets(const target *targets, size_t count)
{
    GString *names = g_string_new(NULL);
    g_autofree target *sorted = g_memdup2(targets, count * sizeof *targets);
    if (count)
        qsort(sorted, count, sizeof *sorted, by_kind_and_version);
    for (size_t i = 0, shown = 0; i < count && shown <= TARGETS_SHOWN; i++) {
        if (i && !by_kind_and_version(&sorted[i - 1], &sorted[i]))
            continue;
        if (shown++ == TARGETS_SHOWN)
            g_string_append(names, " and others");
        else
            g_string_append_printf(names, "%s%s_%u%.1s", i ? ", " : "",
                                   sorted[i].ptx ? "compute" : "sm", sorted[i].sm,
                                   &sorted[i].suffix);
    }
    return g_string_free(names, FALSE);
}

char *occplan_gencode(uint32_t sm, char suffix)
{
    bool exists = sm >= (suffix == 'f' ? FIRST_WITH_FAMILY_TARGET : FIRST_WITH_ONE_CHIP_TARGET);
    const char own[] = {(char)(exists ? suffix : '\0'), '\0'};
    cuda_support support = occplan_support_of(sm);
    uint32_t first = MAX(support.first, *own == 'f' ? FIRST_TOOLKIT_WITH_FAMILIES : 0);
    GString *flag = g_string_new(NULL);
    g_string_printf(flag, "-gencode arch=compute_%u%s,code=sm_%u%s", sm, own, sm, own);
    if (support.last_toolkit)
        g_string_append_printf(flag, " (with CUDA %u.%u or earlier)", DOTTED(support.last_toolkit));
    else if (first > OLDEST_USUAL_TOOLKIT)
        g_string_append_printf(flag, " (with CUDA %u.%u or later)", DOTTED(first));
    return g_string_free(flag, FALSE);
}

char *occplan_target_fix(const target *targets, size_t count, uint32_t sm)
{
    bool plain = !count;
    bool only_newer = count;
    const target *kin = NULL;
    for (const target *t = targets; t < targets + count; t++) {
        plain |= !t->suffix;
        only_newer &= t->sm > sm;
        kin = t->suffix && share_family(t->sm, sm) ? t : kin;
    }
    /* Code for an `a` or `f` target may use instructions that the plain one lacks. */
    g_autofree char *own = occplan_gencode(sm, kin ? 'a' : '\0');
    if (kin && kin->suffix == 'a' && chip_of(kin->sm) != sm) {
        g_autofree char *family = occplan_gencode(MIN(kin->sm, sm), 'f');
        return g_strdup_printf("Add %s or, for the whole family, %s", own, family);
    }
    if (kin || plain)
        return g_strdup_printf("Add %s%s", own,
                               only_newer ? " if the source needs nothing of a later GPU" : "");
    return g_strdup_printf("Targets that end in a or f allow instructions which %u.%u may lack. If "
                           "the source has a path without them, build it for sm_%u%s too.",
                           DOTTED(sm), sm, sm >= FIRST_WITH_ONE_CHIP_TARGET ? "a" : "");
}
