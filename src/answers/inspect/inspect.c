/* Every build in some files: on one GPU, or each on its own target. */
#include "answers/inspect/other_gpu.h"
#include "answers/time/recording.h"

typedef struct {
    survey *s;
    gpu_source *source;
    gpu_choice choice;
    const occplan_gpu *named;
    GHashTable *own_gpus; /* by what a kernel says of its own; NULL when there is none to be had */
    occplan_error *error;
    bool failed; /* an input says so, and then the gates need no figures */
} inspecting;

static occplan_status gpu_for(inspecting *in, const occplan_kernel *kernel, const occplan_gpu **gpu)
{
    if ((*gpu = in->named))
        return OCCPLAN_OK;
    g_autofree char *key = g_strdup_printf("%s %" PRId64 " %s", kernel->arch ? kernel->arch : "",
                                           kernel->sms, kernel->gpu ? kernel->gpu : "");
    if (g_hash_table_lookup_extended(in->own_gpus, key, NULL, (gpointer *)gpu))
        return OCCPLAN_OK;
    g_autoptr(occplan_gpu) own = NULL;
    g_autoptr(occplan_gpu) chosen = NULL;
    occplan_error problem;
    if (occplan_kernel_gpu(in->source->catalog, kernel, &own, &problem) != OCCPLAN_OK)
        SURVEY_WARN(in->s, "some kernels are not planned: %s", problem.message);
    /* A recording may come from anywhere, so this machine's GPU does not stand in. */
    else if (own || !build_of(kernel)->recorded)
        TRY(occplan_choose_gpu(in->source, in->choice, own, false, &chosen, in->error));
    *gpu = occplan_survey_keep_gpu(in->s, chosen);
    g_hash_table_insert(in->own_gpus, g_steal_pointer(&key), (void *)*gpu);
    return OCCPLAN_OK;
}

/* Once for a file. Its launches come in runs of one GPU, and finding a GPU takes time. */
static void check_named_gpu(inspecting *in, const survey_input *input, const GPtrArray *kernels)
{
    const occplan_kernel *last = NULL;
    for (size_t i = 0; i < kernels->len; i++) {
        const occplan_kernel *k = kernels->pdata[i];
        if (last && k->gpu == last->gpu && k->arch == last->arch && k->sms == last->sms)
            continue;
        if (occplan_check_recorded_gpu(in->s, in->source->catalog, input->path, last = k,
                                       in->named))
            return;
    }
}

static occplan_status list_builds(inspecting *in, const survey_input *input)
{
    survey *s = in->s;
    g_autoptr(GPtrArray) selected = occplan_survey_select(s, input, in->named);
    check_named_gpu(in, input, selected);
    if (s->gated)
        TRY_AT(occplan_check_whole(input->kernels, in->error), in->error,
               "%s: the gate cannot judge it", input->path);
    in->failed |= occplan_states_failure(input->kernels);
    for (size_t i = 0; i < selected->len; i++) {
        const occplan_kernel *kernel = selected->pdata[i];
        int64_t most_spills = s->settings.gates.max_spill;
        in->failed |= most_spills >= 0 && kernel->spill_bytes > most_spills;
    }
    for (size_t i = 0; i < selected->len; i++) {
        const occplan_kernel *kernel = selected->pdata[i];
        const occplan_gpu *gpu = NULL;
        if (s->gated && !in->failed)
            TRY_AT(occplan_check_figures(kernel, &s->settings, in->error), in->error,
                   "%s: the gate cannot judge it", input->path);
        TRY(gpu_for(in, kernel, &gpu));
        if (s->gated && !in->failed && !gpu)
            return BAD_INPUT(
                in->error,
                "%s: the gate cannot judge %.80s, whose GPU is unknown; add --gpu or --arch",
                input->path, kernel->symbol);
        cell c = occplan_build_cell(s, input->path, kernel, gpu, &s->settings);
        g_array_append_val(s->listed, c);
    }
    return OCCPLAN_OK;
}

/* The gates also see what the list leaves out: kernels without machine code for the GPU. */
static void add_kernels(inspecting *in, const survey_input *input)
{
    survey *s = in->s;
    g_autoptr(GArray) families = occplan_survey_families(s, input);
    for (size_t i = 0; i < families->len; i++) {
        const family *f = &g_array_index(families, family, i);
        if (!occplan_survey_chooses(s, f->builds[0]))
            continue;
        bool only_ptx = true;
        for (size_t b = 0; b < f->count; b++)
            only_ptx = only_ptx && g_str_equal(f->builds[b]->format, "ptx");
        if (in->named) {
            occplan_survey_add_family(s, f, in->named, &(const kernel_settings *){&s->settings}, 1);
        } else if (only_ptx) {
            cell c = occplan_build_cell(s, input->path, f->builds[0], NULL, &s->settings);
            c.public.state = OCCPLAN_STATE_JIT;
            c.public.reason = occplan_survey_reason(
                s, CODE_JIT, "It has only PTX, so its registers are not known yet.",
                "Build with -arch=sm_NN.");
            g_array_append_val(s->cells, c);
        }
    }
}

occplan_status occplan_survey_inspect(survey *s, const char *const *paths, gpu_source *source,
                                      gpu_choice choice, const occplan_gpu *named,
                                      occplan_error *error)
{
    g_autoptr(GHashTable) own_gpus = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(occplan_gpu) chosen = NULL;
    if (!named && names_gpu(choice))
        TRY(occplan_choose_gpu(source, choice, NULL, false, &chosen, error));
    inspecting in = {s,        source, choice, occplan_survey_keep_gpu(s, named ? named : chosen),
                     own_gpus, error,  false};
    for (; *paths; paths++) {
        const survey_input *input = NULL;
        TRY(occplan_survey_read(s, *paths, in.named, &input, error));
        TRY(list_builds(&in, input));
    }
    occplan_survey_account(s, source->catalog);
    if (!s->listed->len && s->pattern && !in.failed &&
        !(s->recording && (s->recording->refusals->len || !s->recording->public.launches)))
        return BAD_INPUT(error, "--kernel: no kernel's name matches '%.80s'", s->pattern);
    if (!s->gated)
        return OCCPLAN_OK;
    if (!s->listed->len && !in.failed)
        return BAD_INPUT(error,
                         "the gate has no kernel to judge: there is only PTX, or no device code");
    if (!in.named)
        g_array_append_vals(s->cells, s->listed->data, s->listed->len);
    for (size_t i = 0; i < s->inputs->len; i++)
        add_kernels(&in, s->inputs->pdata[i]);
    return occplan_survey_judge(s, in.named ? SUBJECT_KERNELS : SUBJECT_BUILDS, error);
}
