/* The warnings of ptxas and nvlink, which come with or without -v. */
#include "readers/logs/functions.h"

enum {
    MOST_FINDINGS = 10
};

/* Equal texts have one address, so names are compared by that. */
typedef struct {
    occplan_kernels *kernels;
    GHashTable *builds; /* a GPtrArray for each name that -v describes; empty for a function */
    GHashTable *seen;
    size_t findings;
} warning_reader;

static GPtrArray *builds_named(warning_reader *r, const char *name)
{
    GPtrArray *builds = g_hash_table_lookup(r->builds, name);
    if (!builds)
        g_hash_table_insert(r->builds, (void *)name, builds = g_ptr_array_new());
    return builds;
}

static occplan_kernel *add_named(warning_reader *r, const char *name)
{
    occplan_kernel *kernel = occplan_kernels_add(r->kernels, "ptxas", name);
    build_of(kernel)->lacks_figures = true;
    return kernel;
}

static void apply_spills(warning_reader *r, const log_warning *w)
{
    if (g_hash_table_contains(r->builds, w->name))
        return;
    occplan_kernel *kernel = add_named(r, w->name);
    kernel->spill_bytes = w->spills;
    occplan_kernel_note(r->kernels, kernel,
                        "It spills %" PRId64 " B. A warning gives no other figures; ptxas -v does.",
                        w->spills);
}

static void apply_recursion(warning_reader *r, const log_warning *w)
{
    GPtrArray *builds = builds_named(r, w->name);
    if (!builds->len)
        g_ptr_array_add(builds, add_named(r, w->name));
    for (size_t i = 0; i < builds->len; i++) {
        build_of(builds->pdata[i])->unbounded_stack = true;
        occplan_kernel_note(r->kernels, builds->pdata[i],
                            "Its stack has no bound, because of recursion or a call through a "
                            "pointer.");
    }
}

static void apply_slowness(warning_reader *r, const log_warning *w)
{
    const GPtrArray *builds = g_hash_table_lookup(r->builds, w->name);
    for (size_t i = 0; builds && i < builds->len; i++)
        occplan_kernel_note(r->kernels, builds->pdata[i],
                            "ptxas warns of a potential performance loss: %s.", w->words);
    if ((builds && builds->len) || r->findings++ >= MOST_FINDINGS)
        return;
    g_autofree char *name = occplan_demangle(w->name);
    occplan_findings_add(r->kernels->findings, CODE_SLOW_CODE, OCCPLAN_CERTAIN,
                         "%.200s%sptxas warns of a potential performance loss: %s.", name,
                         *name ? ": " : "", w->words);
}

void occplan_apply_warnings(occplan_kernels *kernels, const GArray *usages, const GArray *functions,
                            const GArray *warnings)
{
    static void (*const appliers[])(warning_reader *,
                                    const log_warning *) = {[WARNS_OF_SPILLS] = apply_spills,
                                                            [WARNS_OF_RECURSION] = apply_recursion,
                                                            [WARNS_OF_SLOWNESS] = apply_slowness};
    if (!warnings->len)
        return;
    g_autoptr(GHashTable) builds =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    warning_reader r = {kernels, builds, seen, 0};
    for (size_t i = 0; i < usages->len; i++) {
        occplan_kernel *kernel = g_array_index(usages, log_usage, i).kernel;
        if (g_hash_table_add(listed, kernel))
            g_ptr_array_add(builds_named(&r, kernel->symbol), kernel);
    }
    for (size_t i = 0; i < functions->len; i++)
        builds_named(&r, g_array_index(functions, log_function, i).name);
    for (size_t i = 0; i < warnings->len; i++) {
        const log_warning *w = &g_array_index(warnings, log_warning, i);
        if (g_hash_table_add(seen, g_strdup_printf("%d %" PRId64 " %p %p", (int)w->kind, w->spills,
                                                   (const void *)w->name, (const void *)w->words)))
            appliers[w->kind](&r, w);
    }
}
