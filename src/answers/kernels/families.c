/* Gathering the builds of each kernel. */
#include "answers/kernels/survey.h"

#include "model/arithmetic.h"
#include "support/arena.h"

static int by_module(gconstpointer a, gconstpointer b)
{
    uint32_t left = (*(kernel_build *const *)a)->module;
    uint32_t right = (*(kernel_build *const *)b)->module;
    return THREE_WAY(left, right);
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

/* Machine code does not show whether a kernel with static shared memory has dynamic too. */
static void settle_dynamic_smem(const family *f)
{
    bool settled = false;
    dynamic_smem_use use = DYNAMIC_SMEM_UNSEEN;
    for (size_t i = 0; i < f->count; i++)
        if (g_str_equal(f->builds[i]->format, "ptx") &&
            build_of(f->builds[i])->body == BODY_WORKS) {
            settled = true;
            use = MAX(use, build_of(f->builds[i])->dynamic_smem);
        }
    for (size_t i = 0; settled && i < f->count; i++)
        if (build_of(f->builds[i])->dynamic_smem == DYNAMIC_SMEM_IN_FILE)
            build_of(f->builds[i])->dynamic_smem = use;
}

void occplan_learn_from_ptx(survey *s, const survey_input *input)
{
    const GPtrArray *ptx = input->kernels->ptx;
    g_autoptr(GArray) families = ptx && ptx->len ? occplan_survey_families(s, input) : NULL;
    for (size_t i = 0; families && i < families->len; i++)
        settle_dynamic_smem(&g_array_index(families, family, i));
}
