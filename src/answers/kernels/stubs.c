/* Kernels whose body was compiled out for a target. */
#include "answers/kernels/survey.h"

#include "readers/targets.h"

static GArray *real_targets(const family *f)
{
    GArray *targets = g_array_new(FALSE, FALSE, sizeof(target));
    for (size_t i = 0; i < f->count; i++) {
        target built = occplan_target_of(f->builds[i]);
        if (build_of(f->builds[i])->body == BODY_WORKS)
            g_array_append_val(targets, built);
    }
    return targets;
}

/* A kernel that is empty for every target is meant to be. */
static void mark_stubs(survey *s, const family *f)
{
    bool works = false;
    for (size_t i = 0; i < f->count; i++)
        works |= build_of(f->builds[i])->body == BODY_WORKS;
    for (size_t i = 0; i < f->count; i++) {
        kernel_build *build = build_of(f->builds[i]);
        if (build->body != BODY_TRAPS && !(build->body == BODY_EMPTY && works))
            continue;
        g_hash_table_insert(s->stubs, build, (void *)f);
        occplan_kernel_note(f->input->kernels, &build->public,
                            "It is a stub: its body was compiled out for this target.");
    }
}

/* The linker leaves out the kernels that nothing uses, so only linked code counts. */
static bool is_linked_code(const occplan_kernel *build)
{
    return g_str_equal(build->format, "cubin") && !build_of(build)->unlinked;
}

static void add_image(GHashTable *images, const occplan_kernel *build)
{
    void *module = GUINT_TO_POINTER(build_of(build)->module);
    GPtrArray *known = g_hash_table_lookup(images, module);
    if (!known)
        g_hash_table_insert(images, module, known = g_ptr_array_new());
    for (size_t i = known->len; i-- > 0;)
        if (((const occplan_kernel *)known->pdata[i])->target == build->target)
            return;
    g_ptr_array_add(known, (void *)build);
}

void occplan_find_stubs(survey *s, survey_input *input)
{
    input->images = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    bool any = false;
    const occplan_kernel *build = NULL;
    for (size_t i = 0; (build = any_build_at(input->kernels, i)); i++) {
        any |= is_hollow(build);
        if (s->gated && is_linked_code(build))
            add_image(input->images, build);
    }
    g_autoptr(GArray) families = any ? occplan_survey_families(s, input) : NULL;
    for (size_t i = 0; any && i < families->len; i++)
        mark_stubs(s, &g_array_index(families, family, i));
}

/* A body is usually guarded by the version of its target, or by the features of an `a` one. */
static char *fix_for(target stub, const GArray *real, uint32_t sm)
{
    bool plain_and_older = false;
    bool special_kin = false;
    for (size_t i = 0; i < real->len; i++) {
        const target *t = &g_array_index(real, target, i);
        plain_and_older |= !t->suffix && t->sm > stub.sm && t->sm <= sm;
        special_kin |= t->suffix && t->sm / 10 == sm / 10;
    }
    g_autofree char *own = occplan_gencode(sm, '\0');
    g_autofree char *special = occplan_gencode(sm, 'a');
    const char *flag = plain_and_older ? own : special_kin || stub.sm == sm ? special : own;
    bool can_help = (stub.sm < sm || (stub.suffix != 'a' && !g_str_equal(own, special))) &&
                    (!real->len || plain_and_older || special_kin || stub.sm < sm);
    return g_strdup_printf("%s%s%sIf it is never launched on this GPU, accept it with --stubs "
                           "accept or in the project file.",
                           can_help ? "If the source has a body for this GPU, add " : "",
                           can_help ? flag : "", can_help ? " to the build. " : "");
}

static const occplan_finding *explain_stub(survey *s, cell *c, const family *f, target stub,
                                           const char *sign)
{
    const occplan_gpu_info *gpu = occplan_gpu_describe(c->public.gpu);
    g_autoptr(GArray) real = real_targets(f);
    g_autofree char *own = occplan_describe_targets(&stub, 1);
    g_autofree char *others = occplan_describe_targets((const target *)real->data, real->len);
    g_autofree char *message =
        g_strdup_printf("Its body was compiled out for %s, %s. It is real for %s.", own, sign,
                        *others ? others : "no target of this file");
    g_autofree char *fix = fix_for(stub, real, gpu ? sm_of(gpu->arch) : stub.sm);
    c->real_on = g_string_chunk_insert_const(s->texts, others);
    return occplan_survey_reason(s, CODE_STUB, message, fix);
}

const occplan_finding *occplan_stub_reason(survey *s, cell *c)
{
    const occplan_kernel *build = c->public.kernel;
    const family *f = g_hash_table_lookup(s->stubs, build);
    return f ? explain_stub(s, c, f, occplan_target_of(build),
                            build_of(build)->body == BODY_TRAPS
                                ? "where it only stops with an error"
                                : "where it does nothing")
             : NULL;
}

const occplan_finding *occplan_absence_reason(survey *s, cell *c, const family *module, int fitness)
{
    const occplan_arch *arch = occplan_gpu_describe(c->public.gpu)->arch;
    const kernel_build *build = build_of(c->public.kernel);
    const GPtrArray *images =
        module->input->images && !build->unlinked && !g_str_equal(build->public.format, "tile")
            ? g_hash_table_lookup(module->input->images, GUINT_TO_POINTER(build->module))
            : NULL;
    for (size_t i = 0; images && i < images->len; i++) {
        target taken = occplan_target_of(images->pdata[i]);
        if (occplan_target_fitness(taken, sm_of(arch)) > fitness)
            return explain_stub(s, c, module, taken, "whose image does not have it");
    }
    return NULL;
}
