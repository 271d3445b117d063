#include "answers/check/launches.h"

#include "answers/check/overrides.h"
#include "readers/kernel_names.h"
#include "support/arena.h"

typedef struct {
    const char *symbol;
    GPtrArray *launches; /* the different ones */
    bool used;
} recorded_kernel;

struct recorded_launches {
    occplan_kernels *kernels;
    GHashTable *by_name;
    GPtrArray *all;
};

static void recorded_kernel_free(gpointer data)
{
    g_ptr_array_unref(((recorded_kernel *)data)->launches);
    g_free(data);
}

static void add_launch(recorded_launches *all, const occplan_kernel *launch, GHashTable *seen)
{
    g_autofree char *name = occplan_demangle(launch->symbol);
    g_auto(GStrv) forms = occplan_name_forms(name);
    g_autofree char *plain = occplan_plain_name(forms[FORM_QUALIFIED]);
    occplan_dim3 block = launch->threads;
    if (!g_hash_table_add(seen, g_strdup_printf("%u %u %u %" PRId64 " %" PRIu64 " %s", block.x,
                                                block.y, block.z, launch->smem,
                                                occplan_dim3_count(launch->cluster), plain)))
        return;
    recorded_kernel *kernel = g_hash_table_lookup(all->by_name, plain);
    if (!kernel) {
        kernel = g_new(recorded_kernel, 1);
        *kernel = (recorded_kernel){launch->symbol, g_ptr_array_new(), false};
        g_hash_table_insert(all->by_name, g_steal_pointer(&plain), kernel);
        g_ptr_array_add(all->all, kernel);
    }
    g_ptr_array_add(kernel->launches, (void *)launch);
}

occplan_status occplan_launches_load(const char *path, recorded_launches **launches,
                                     occplan_error *error)
{
    g_autoptr(recorded_launches) all = g_new(recorded_launches, 1);
    *all = (recorded_launches){NULL, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                               g_ptr_array_new_with_free_func(recorded_kernel_free)};
    TRY(occplan_kernels_load(path, NULL, &all->kernels, error));
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const occplan_kernel *launch = NULL;
    for (size_t i = 0; (launch = occplan_kernels_at(all->kernels, i)); i++)
        if (launch->threads.x)
            add_launch(all, launch, seen);
    const GPtrArray *refused = all->kernels->refused;
    for (size_t i = 0; refused && i < refused->len; i++)
        if ((launch = refused->pdata[i])->threads.x)
            add_launch(all, launch, seen);
    if (!all->all->len && !(refused && refused->len))
        return BAD_INPUT(
            error, "%s: has no block sizes; expected a saved run, a timeline or a profile", path);
    *launches = g_steal_pointer(&all);
    return OCCPLAN_OK;
}

void occplan_launches_free(recorded_launches *launches)
{
    if (!launches)
        return;
    occplan_kernels_free(launches->kernels);
    g_hash_table_unref(launches->by_name);
    g_ptr_array_unref(launches->all);
    g_free(launches);
}

/* A profiler may leave out the namespace, and the template arguments too. */
static recorded_kernel *find_kernel(const recorded_launches *launches, const char *name)
{
    static const size_t tried[] = {FORM_QUALIFIED, FORM_UNQUALIFIED, FORM_BARE};
    g_auto(GStrv) forms = occplan_name_forms(name);
    recorded_kernel *kernel = NULL;
    for (size_t i = 0; !kernel && i < G_N_ELEMENTS(tried); i++) {
        g_autofree char *plain = occplan_plain_name(forms[tried[i]]);
        kernel = g_hash_table_lookup(launches->by_name, plain);
    }
    return kernel;
}

void occplan_launches_apply(recorded_launches *launches, survey *s, const char *name,
                            const kernel_settings *settings, GPtrArray *each)
{
    recorded_kernel *kernel = find_kernel(launches, name);
    for (size_t i = 0; kernel && i < kernel->launches->len; i++) {
        const occplan_kernel *launch = kernel->launches->pdata[i];
        kernel_settings *sized = arena_copy(s->arena, settings, sizeof *settings);
        sized->launch.threads = launch->threads;
        sized->own_block = true;
        if (launch->cluster.x) {
            sized->launch.cluster = launch->cluster;
            sized->own_cluster = true;
        }
        if (launch->smem >= 0) {
            sized->launch.smem = (uint64_t)launch->smem;
            sized->launch.smem_per_thread = 0;
            sized->smem_given = true;
            sized->smem_is_total =
                build_of(launch)->recorded && build_of(launch)->recorded->smem_is_total;
        }
        occplan_note_unused_settings(s, settings, &sized->launch, name, "--launches");
        g_ptr_array_add(each, sized);
        kernel->used = true;
    }
}

occplan_status occplan_launches_finish(const recorded_launches *launches, survey *s,
                                       occplan_error *error)
{
    const char *first = NULL;
    size_t unused = 0;
    for (size_t i = 0; i < launches->all->len; i++) {
        const recorded_kernel *kernel = launches->all->pdata[i];
        if (!kernel->used && unused++ == 0)
            first = kernel->symbol;
    }
    if (!occplan_take_faults(s, "--launches", launches->kernels) && unused == launches->all->len)
        return BAD_INPUT(error, "none of its kernels, such as %.100s, is among those being checked",
                         first);
    if (unused)
        occplan_findings_add(s->findings, CODE_UNUSED_INPUT, OCCPLAN_CERTAIN,
                             "The run launched %zu kernel%s not being checked, such as %.100s.",
                             unused, unused == 1 ? " that is" : "s that are", first);
    return OCCPLAN_OK;
}
