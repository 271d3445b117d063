/* Gathering the builds of each kernel. */
#include "answers/kernels/survey.h"

#include "support/arena.h"

static int by_module(gconstpointer a, gconstpointer b)
{
    uint32_t left = (*(kernel_build *const *)a)->module;
    uint32_t right = (*(kernel_build *const *)b)->module;
    return (left > right) - (left < right);
}

/* Equal texts have one address. */
static guint name_hash(gconstpointer build)
{
    const kernel_build *b = build;
    return g_direct_hash(b->public.symbol) * 31 + g_direct_hash(b->file);
}

static gboolean name_equal(gconstpointer a, gconstpointer b)
{
    const kernel_build *left = a;
    const kernel_build *right = b;
    return left->public.symbol == right->public.symbol && left->file == right->file;
}

GArray *occplan_survey_families(survey *s, const survey_input *input)
{
    if (input->families)
        return g_array_ref(input->families);
    g_autoptr(GHashTable) by_name = g_hash_table_new(name_hash, name_equal);
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    occplan_kernel *kernel = NULL;
    for (size_t i = 0; (kernel = any_build_at(input->kernels, i)); i++) {
        GPtrArray *builds = g_hash_table_lookup(by_name, kernel);
        if (!builds) {
            g_hash_table_insert(by_name, kernel, builds = g_ptr_array_new());
            g_ptr_array_add(groups, builds);
        }
        g_ptr_array_add(builds, kernel);
    }
    GArray *families = g_array_sized_new(FALSE, FALSE, sizeof(family), groups->len);
    for (size_t i = 0; i < groups->len; i++) {
        GPtrArray *builds = groups->pdata[i];
        g_ptr_array_sort(builds, by_module);
        family f = {input, NULL, builds->len};
        f.builds = arena_keep(s->arena, g_ptr_array_free(builds, FALSE));
        g_array_append_val(families, f);
    }
    return ((survey_input *)input)->families = g_array_ref(families);
}
