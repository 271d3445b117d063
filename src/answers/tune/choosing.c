/* Which kernels to rebuild, and from which PTX. */
#include "answers/tune/tuning.h"

#include "readers/kernel_names.h"
#include "readers/targets.h"

enum {
    USUAL_KERNELS = 32
};

static bool is_asked_for(void *s, const char *symbol)
{
    g_autofree char *name = ((survey *)s)->pattern ? occplan_demangle(symbol) : NULL;
    return !name || occplan_match_kernel(((survey *)s)->pattern, symbol, name) != NO_MATCH;
}

tuned_kernel *tuned_kernel_new(survey *s, const char *symbol)
{
    tuned_kernel *k = g_new(tuned_kernel, 1);
    *k = (tuned_kernel){occplan_survey_name(s, symbol), symbol,
                        .forms = g_ptr_array_new_with_free_func(form_free),
                        .findings = occplan_findings_new()};
    return k;
}

void tuned_kernel_free(void *data)
{
    tuned_kernel *k = data;
    g_ptr_array_unref(k->forms);
    occplan_findings_free(k->findings);
    g_free(k);
}

static const occplan_kernel *fittest(const family *f, const char *format, uint32_t sm)
{
    const occplan_kernel *best = NULL;
    int most = 0;
    for (size_t i = 0; i < f->count; i++) {
        int fitness = occplan_target_fitness(occplan_target_of(f->builds[i]), sm);
        if (g_str_equal(f->builds[i]->format, format) && fitness > most) {
            best = f->builds[i];
            most = fitness;
        }
    }
    return best;
}

/* The target of the code that the GPU runs, since the next build will have that one too. */
static const char *target_for(survey *s, const tuned_kernel *k, uint32_t sm)
{
    target ptx = occplan_target_of(k->ptx);
    target shipped = k->shipped ? occplan_target_of(k->shipped) : (target){sm, ptx.suffix, false};
    bool from_this_ptx = shipped.sm >= ptx.sm && (!ptx.suffix || shipped.suffix);
    target chosen = from_this_ptx ? shipped : (target){sm, ptx.suffix, false};
    return occplan_survey_text(s, "sm_%u%.1s", chosen.sm, &chosen.suffix);
}

static const char *why_no_ptx(survey *s, const tuned_kernel *k, const family *f, uint32_t sm)
{
    if (!g_str_equal(f->builds[0]->format, "cubin") && !g_str_equal(f->builds[0]->format, "ptx"))
        return "The input does not have its PTX. Give the binary, or the output of nvcc -ptx.";
    target wanted = k->shipped ? occplan_target_of(k->shipped) : (target){.sm = sm};
    return occplan_survey_text(s,
                               "It has no PTX for this GPU. Add -gencode "
                               "arch=compute_%u%.1s,code=compute_%u%.1s to its build.",
                               wanted.sm, &wanted.suffix, wanted.sm, &wanted.suffix);
}

const char *take_builds(survey *s, tuned_kernel *k, const family *f, const occplan_gpu *gpu)
{
    uint32_t sm = sm_of(occplan_gpu_describe(gpu)->arch);
    k->ptx = fittest(f, "ptx", sm);
    k->shipped = fittest(f, "cubin", sm);
    if (!k->ptx)
        return why_no_ptx(s, k, f, sm);
    const ptx_source *source = build_of(k->ptx)->source;
    k->call = (assembler_call){NULL, target_for(s, k, sm), k->symbol, source->options,
                               ptx_has_lines(source)};
    return NULL;
}

static tuned_kernel *entry_for(survey *s, const family *f, const occplan_gpu *gpu)
{
    const occplan_kernel *any = f->builds[0];
    tuned_kernel *k = tuned_kernel_new(s, any->symbol);
    k->file = build_of(any)->file ? build_of(any)->file : f->input->path;
    if (!(k->skipped = take_builds(s, k, f, gpu)) && is_hollow(k->ptx))
        k->skipped = "Its PTX does no work, as when its body was compiled out.";
    return k;
}

static int64_t promise(const tuned_kernel *k)
{
    return k->skipped   ? -1
           : k->shipped ? MAX(k->shipped->spill_bytes, 0) * MOST_REGS + k->shipped->regs
                        : 0;
}

static int most_promising_first(gconstpointer a, gconstpointer b)
{
    int64_t left = promise(*(tuned_kernel *const *)a);
    int64_t right = promise(*(tuned_kernel *const *)b);
    return (left < right) - (left > right);
}

static occplan_status read_inputs(question *q, tuning *t)
{
    survey *s = q->survey;
    g_autoptr(occplan_gpu) own = NULL;
    s->wants_ptx = true;
    s->keeps_code = is_asked_for;
    s->chooser = s;
    for (char **path = q->operands; *path; path++) {
        const survey_input *input = NULL;
        TRY(occplan_survey_read(s, *path, NULL, &input, q->error));
        if (!own && any_build_at(input->kernels, 0) && !names_gpu(gpu_flags(q)))
            occplan_kernel_gpu(q->source.catalog, any_build_at(input->kernels, 0), &own, NULL);
    }
    return need_gpu(q, own, false, &t->gpu);
}

occplan_status choose_kernels(question *q, tuning *t)
{
    survey *s = q->survey;
    uint64_t most = USUAL_KERNELS;
    TRY(flag_count(q, "top", 1, INT32_MAX, &most));
    TRY(read_inputs(q, t));
    t->kernels = KEEP(q, g_ptr_array_new_with_free_func(tuned_kernel_free), g_ptr_array_unref);
    for (size_t i = 0; i < s->inputs->len; i++) {
        g_autoptr(GArray) families = occplan_survey_families(s, s->inputs->pdata[i]);
        for (size_t f = 0; f < families->len; f++)
            if (occplan_survey_chooses(s, g_array_index(families, family, f).builds[0]))
                g_ptr_array_add(t->kernels,
                                entry_for(s, &g_array_index(families, family, f), t->gpu));
    }
    if (!t->kernels->len)
        return s->pattern
                   ? BAD_INPUT(q->error, "--kernel: no kernel's name matches '%.80s'", s->pattern)
                   : BAD_INPUT(q->error, "there is no kernel to rebuild; give a binary or PTX");
    g_ptr_array_sort(t->kernels, most_promising_first);
    const char *beyond = occplan_survey_text(
        s,
        "Only the %" PRIu64 " kernels with the most spills and registers are rebuilt. Choose with "
        "--kernel, or raise --top.",
        most);
    for (size_t i = most; i < t->kernels->len; i++) {
        tuned_kernel *k = t->kernels->pdata[i];
        k->skipped = k->skipped ? k->skipped : beyond;
    }
    return OCCPLAN_OK;
}
