/* A log has no call graph, but its order and its stack sizes show part of one. */
#include "readers/logs/functions.h"

enum {
    /* From 7.0 on, a call keeps its return address in R20 and R21. */
    LEAST_REGS_OF_A_CALLER = 22
};

/* The functions that were compiled on their own, as with -dc or -G, and that have a frame. */
typedef struct {
    const log_function *deepest, *most_spilling;
    bool several_spill;
    GHashTable *spilling_frames;
} shared_functions;

/* ptxas calls a function's copies NAME$1, and so on. */
static size_t base_length(const log_function *f)
{
    return strcspn(f->name + 1, "$") + 1;
}

static const char *name_of(occplan_kernels *kernels, const log_function *f)
{
    g_autofree char *symbol = g_strndup(f->name, base_length(f));
    g_autofree char *name = occplan_demangle(symbol);
    return occplan_kernels_text(kernels, "%.200s", name);
}

static int64_t sum(int64_t a, int64_t b)
{
    return MIN(a, INT64_MAX / 2) + MIN(b, INT64_MAX / 2);
}

/* A whole program has a copy of a function for each kernel, which is listed after it, is not timed,
 * and mostly lives in its frame. */
static bool is_own_copy(const log_function *f, const log_usage *u)
{
    return !f->timed && (u->timed || !f->stack || g_str_has_prefix(f->name, "__internal"));
}

static void charge_own_copy(occplan_kernels *kernels, const log_function *f, const log_usage *u)
{
    occplan_kernel *kernel = u->kernel;
    if (f->spills > 0 && kernel->spill_bytes >= 0) {
        kernel->spill_bytes = sum(kernel->spill_bytes, f->spills);
        occplan_kernel_note(kernels, kernel, "Its spills include %" PRId64 " B in %s.", f->spills,
                            name_of(kernels, f));
    }
    if (f->stack > 0 && u->timed && !u->whole_stack && kernel->stack_bytes >= 0) {
        kernel->stack_bytes = MAX(kernel->stack_bytes, sum(u->frame, f->stack));
        build_of(kernel)->unbounded_stack = true;
    }
}

static void share(shared_functions *shared, const log_function *f)
{
    if (f->stack > (shared->deepest ? shared->deepest->stack : 0))
        shared->deepest = f;
    if (f->spills <= 0)
        return;
    const log_function *most = shared->most_spilling;
    shared->several_spill |= most && (base_length(most) != base_length(f) ||
                                      strncmp(most->name, f->name, base_length(f)) != 0);
    if (!most || f->spills > most->spills)
        shared->most_spilling = f;
    g_hash_table_add(shared->spilling_frames, (void *)&f->stack);
}

/* Whether it may call a function that has a frame, as any that spills has. */
static bool may_call(const log_usage *u)
{
    const occplan_kernel *kernel = u->kernel;
    if (build_of(kernel)->unbounded_stack)
        return true;
    if (u->whole_stack)
        return kernel->stack_bytes > MAX(u->frame, 0);
    return !build_of(kernel)->lacks_figures &&
           (kernel->regs >= LEAST_REGS_OF_A_CALLER || !kernel->arch ||
            g_ascii_strtoull(kernel->arch, NULL, 10) < 7);
}

static void charge_shared(occplan_kernels *kernels, const shared_functions *shared,
                          const log_usage *u, bool only_caller)
{
    occplan_kernel *kernel = u->kernel;
    const log_function *spilling = shared->most_spilling;
    int64_t growth = kernel->stack_bytes - MAX(u->frame, 0);
    if (spilling && !shared->several_spill && kernel->spill_bytes >= 0 &&
        (only_caller || g_hash_table_contains(shared->spilling_frames, &growth))) {
        kernel->spill_bytes = sum(kernel->spill_bytes, spilling->spills);
        occplan_kernel_note(kernels, kernel,
                            "Its spills include %" PRId64 " B in %s, which it seems to call.",
                            spilling->spills, name_of(kernels, spilling));
    } else if (spilling) {
        kernel->spill_bytes = -1;
        occplan_kernel_note(kernels, kernel,
                            "Its spills are unknown: it may call %s, which spills %" PRId64
                            " B. The linked binary shows what it calls.",
                            name_of(kernels, spilling), spilling->spills);
    }
    if (shared->deepest && !u->whole_stack && !build_of(kernel)->unbounded_stack) {
        kernel->stack_bytes = -1;
        occplan_kernel_note(kernels, kernel,
                            "Its stack is unknown: it may call %s, whose frame has %" PRId64
                            " B. Link with -Xnvlink -v to have it in the log.",
                            name_of(kernels, shared->deepest), shared->deepest->stack);
    }
}

/* One for each kernel, with the compiler's frame and the linker's word on the whole stack. A run of
 * ptxas that gives one kernel's whole stack gives that of all. */
static GArray *list_callers(const GArray *usages)
{
    g_autoptr(GHashTable) whole_runs = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) whole = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < usages->len; i++) {
        const log_usage *u = &g_array_index(usages, log_usage, i);
        if (u->whole_stack)
            g_hash_table_add(whole, u->kernel);
        if (u->whole_stack && u->frame >= 0 && u->run)
            g_hash_table_add(whole_runs, GSIZE_TO_POINTER(u->run));
    }
    GArray *callers = g_array_new(FALSE, FALSE, sizeof(log_usage));
    for (size_t i = 0; i < usages->len; i++) {
        log_usage u = g_array_index(usages, log_usage, i);
        u.whole_stack = g_hash_table_contains(whole, u.kernel) ||
                        g_hash_table_contains(whole_runs, GSIZE_TO_POINTER(u.run));
        if (g_hash_table_add(listed, u.kernel) && may_call(&u))
            g_array_append_val(callers, u);
    }
    return callers;
}

void occplan_charge_callers(occplan_kernels *kernels, const GArray *usages, const GArray *functions)
{
    g_autoptr(GHashTable) frames = g_hash_table_new(g_int64_hash, g_int64_equal);
    shared_functions shared = {.spilling_frames = frames};
    for (size_t i = 0; i < functions->len; i++) {
        const log_function *f = &g_array_index(functions, log_function, i);
        const log_usage *u =
            f->usage < usages->len ? &g_array_index(usages, log_usage, f->usage) : NULL;
        if (u && is_own_copy(f, u))
            charge_own_copy(kernels, f, u);
        else
            share(&shared, f);
    }
    if (!shared.deepest && !shared.most_spilling)
        return;
    g_autoptr(GArray) callers = list_callers(usages);
    bool only_one = true;
    for (size_t i = 1; i < callers->len; i++)
        only_one = only_one && g_array_index(callers, log_usage, i).kernel->symbol ==
                                   g_array_index(callers, log_usage, 0).kernel->symbol;
    for (size_t i = 0; i < callers->len; i++)
        charge_shared(kernels, &shared, &g_array_index(callers, log_usage, i), only_one);
}
