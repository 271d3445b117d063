/* Where the time of a recording went. */
#include "answers/time/recording.h"

#include "advice/failure.h"
#include "support/file.h"

enum {
    MOST_LEADS = 3
};

static const double LEAST_LEAD_SHARE = 0.01;

static int by_time(gconstpointer left, gconstpointer right)
{
    const cell *a = left;
    const cell *b = right;
    double times[] = {is_recorded(a) ? a->public.kernel->microseconds : -2,
                      is_recorded(b) ? b->public.kernel->microseconds : -2};
    return (times[0] < times[1]) - (times[0] > times[1]);
}

static int by_idle_time(gconstpointer left, gconstpointer right)
{
    double a = ((const occplan_lead *)left)->idle_microseconds;
    double b = ((const occplan_lead *)right)->idle_microseconds;
    return (a < b) - (a > b);
}

/* By kernel, since one with many launch sizes may cost much and yet little in each. */
static void find_leads(recording *r)
{
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < r->usages->len; i++) {
        const occplan_usage *u = &usage_at(r, i)->public;
        if (u->idle_microseconds <= 0 || !is_about_idle_sms(usage_at(r, i)))
            continue;
        size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(places, u->cell->name));
        if (!place) {
            g_array_append_vals(r->leads, &(occplan_lead){.usage = u}, 1);
            g_hash_table_insert(places, (void *)u->cell->name,
                                GSIZE_TO_POINTER(place = r->leads->len));
        }
        occplan_lead *lead = &g_array_index(r->leads, occplan_lead, place - 1);
        lead->usage = u->idle_microseconds > lead->usage->idle_microseconds ? u : lead->usage;
        lead->usage_count++;
        lead->idle_microseconds += u->idle_microseconds;
        lead->share = lead->idle_microseconds / r->public.microseconds;
    }
    g_array_sort(r->leads, by_idle_time);
    guint kept = 0;
    while (kept < MIN(r->leads->len, MOST_LEADS) &&
           g_array_index(r->leads, occplan_lead, kept).share >= LEAST_LEAD_SHARE)
        kept++;
    g_array_set_size(r->leads, kept);
}

occplan_findings *occplan_refusal_causes(const occplan_catalog *catalog,
                                         const occplan_kernel *kernel)
{
    occplan_failure failure = *build_of(kernel)->recorded->refusal;
    occplan_launch launch = OCCPLAN_LAUNCH_INIT;
    g_autoptr(occplan_gpu) gpu = NULL;
    occplan_kernel_gpu(catalog, kernel, &gpu, NULL);
    occplan_kernel_apply(kernel, &launch);
    failure.grid = kernel->grid;
    failure.threads = kernel->threads;
    return occplan_failure_causes(gpu, &launch, &failure);
}

static void add_refusals(recording *r, const occplan_kernels *kernels,
                         const occplan_catalog *catalog)
{
    r->is_run |= kernels->refused != NULL;
    for (size_t i = 0; kernels->refused && i < kernels->refused->len; i++) {
        const occplan_kernel *kernel = kernels->refused->pdata[i];
        const occplan_failure *failure = build_of(kernel)->recorded->refusal;
        if (!occplan_survey_chooses(r->survey, kernel))
            continue;
        occplan_refusal refusal = {occplan_survey_name(r->survey, kernel->symbol), kernel,
                                   failure->call, failure->error,
                                   occplan_refusal_causes(catalog, kernel)};
        g_array_append_val(r->refusals, refusal);
    }
}

static void clear_refusal(gpointer refusal)
{
    occplan_findings_free((occplan_findings *)((occplan_refusal *)refusal)->findings);
}

const occplan_kernel *occplan_first_recorded(const occplan_kernels *kernels)
{
    for (size_t i = 0; i < kernels->items->len; i++)
        if (build_of(kernel_at(kernels, i))->recorded)
            return kernel_at(kernels, i);
    return NULL;
}

bool occplan_is_recording(const occplan_kernels *kernels)
{
    return occplan_first_recorded(kernels) || kernels->refused;
}

static recording *recording_new(survey *s)
{
    recording *r = g_new(recording, 1);
    *r = (recording){.survey = s,
                     .usages = g_array_new(FALSE, FALSE, sizeof(usage)),
                     .leads = g_array_new(FALSE, FALSE, sizeof(occplan_lead)),
                     .refusals = g_array_new(FALSE, FALSE, sizeof(occplan_refusal)),
                     .suggestions = g_array_new(FALSE, FALSE, sizeof(suggestion)),
                     .parts = g_array_new(FALSE, FALSE, sizeof(time_part)),
                     .findings = occplan_findings_new(),
                     .advice = occplan_findings_new()};
    g_array_set_clear_func(r->refusals, clear_refusal);
    r->public.findings = r->findings;
    return r;
}

/* Shares are of all the launches, also when --kernel lists only some. */
static void add_input(recording *r, const occplan_kernels *kernels)
{
    for (size_t i = 0; i < kernels->items->len; i++) {
        r->public.launches += MAX(kernel_at(kernels, i)->launches, 0);
        r->public.microseconds += MAX(kernel_at(kernels, i)->microseconds, 0);
    }
    const occplan_finding *finding = NULL;
    for (size_t i = 0; (finding = occplan_findings_at(kernels->findings, i)); i++) {
        size_t same = 0;
        while (occplan_findings_at(r->findings, same) &&
               !g_str_equal(occplan_findings_at(r->findings, same)->message, finding->message))
            same++;
        if (!occplan_findings_at(r->findings, same))
            occplan_findings_copy(r->findings, finding);
    }
}

/* A table's rounding may hide which side of a step its shared memory is on. */
static void note_rounding(survey *s, const cell *c, occplan_kernels *kernels)
{
    uint64_t slack = (uint64_t)build_of(c->public.kernel)->recorded->smem_slack;
    if (!slack || !c->public.launch)
        return;
    occplan_launch ends[] = {*c->public.launch, *c->public.launch};
    uint64_t sum = ends[0].smem + ends[0].static_smem;
    ends[0].static_smem = ends[1].static_smem = 0;
    ends[0].smem = sum + slack;
    ends[1].smem = sum - MIN(sum, slack);
    uint32_t least = occplan_survey_outcome(s, c->public.gpu, &ends[0])->residency.blocks_per_sm;
    uint32_t most = occplan_survey_outcome(s, c->public.gpu, &ends[1])->residency.blocks_per_sm;
    if (MAX(least, 1) < most)
        occplan_kernel_note(
            kernels, (occplan_kernel *)c->public.kernel,
            "Its shared memory is rounded in the table, so from %u to %u blocks may fit.",
            MAX(least, 1), most);
}

static void note_unknowns(recording *r)
{
    int64_t untimed = 0;
    const occplan_kernel *unplaced = NULL;
    for (size_t i = 0; i < r->usages->len; i++) {
        const occplan_cell *c = usage_at(r, i)->public.cell;
        untimed += build_of(c->kernel)->recorded->untimed;
        if (!unplaced && (!c->gpu || !occplan_gpu_describe(c->gpu)->sms))
            unplaced = c->kernel;
    }
    if (untimed && r->public.microseconds > 0)
        occplan_findings_add(r->findings, CODE_PARTLY_RECORDED, OCCPLAN_CERTAIN,
                             "%" PRId64 " of the launches ha%s no time. The recording ended first, "
                             "or a profiler in the program took CUPTI's records.",
                             untimed, untimed == 1 ? "s" : "ve");
    if (unplaced)
        occplan_findings_add(
            r->findings, CODE_PARTLY_RECORDED, OCCPLAN_CERTAIN, "%s",
            unplaced->gpu ? occplan_findings_text(r->findings, "The GPU '%s' is not in the tables.",
                                                  unplaced->gpu)
                          : "The recording does not say which GPU it is from.")
            ->fix = "Add --gpu NAME, or --arch CC with --sms N.";
}

static void add_parts(GArray *all, const GPtrArray *inputs, const elapsed *steady_in)
{
    for (size_t i = 0; i < inputs->len; i++) {
        g_autoptr(GArray) parts = occplan_list_parts(inputs->pdata[i], steady_in);
        g_array_append_vals(all, parts->data, parts->len);
    }
}

/* Gives each usage its operators and what is at stake. Kernels that overlap share their time. */
static void share_out(recording *r, const GPtrArray *inputs)
{
    g_autoptr(GHashTable) usages = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) steady = g_array_new(FALSE, FALSE, sizeof(time_part));
    for (size_t i = 0; i < r->usages->len; i++)
        g_hash_table_insert(usages, (void *)usage_at(r, i)->public.cell->kernel,
                            (void *)usage_at(r, i));
    add_parts(r->parts, inputs, NULL);
    for (size_t i = 0; i < r->parts->len; i++) {
        time_part *part = &g_array_index(r->parts, time_part, i);
        usage *u = part->operator_name ? g_hash_table_lookup(usages, part->kernel) : NULL;
        if (u)
            g_ptr_array_add(u->operators = u->operators ? u->operators : g_ptr_array_new(), part);
    }
    add_parts(steady, inputs, r->time);
    double sum = 0;
    for (size_t i = 0; i < steady->len; i++)
        sum += g_array_index(steady, time_part, i).microseconds;
    double kernels = r->time ? r->time->steady.spent[TIME_KERNELS] / r->time->all.whole : 1;
    for (size_t i = 0; i < steady->len && sum > 0; i++) {
        const time_part *part = &g_array_index(steady, time_part, i);
        usage *u = g_hash_table_lookup(usages, part->kernel);
        if (u)
            u->at_stake += kernels * part->microseconds / sum;
    }
}

void occplan_survey_account(survey *s, const occplan_catalog *catalog)
{
    recording *r = NULL;
    occplan_kernels *texts = NULL;
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    for (size_t i = 0; i < s->inputs->len; i++) {
        survey_input *input = s->inputs->pdata[i];
        occplan_kernels *kernels = input->kernels;
        if (!(input->is_recording = occplan_is_recording(kernels)))
            continue;
        s->recording = r = r ? r : recording_new(s);
        add_input(r, texts = kernels);
        add_refusals(r, kernels, catalog);
        g_ptr_array_add(inputs, kernels);
    }
    if (!r)
        return;
    g_array_sort(s->listed, by_time);
    for (size_t i = 0; i < s->listed->len && is_recorded(cell_at(s->listed, i)); i++) {
        const cell *c = cell_at(s->listed, i);
        usage u = occplan_usage_of(r, c);
        if (c->public.kernel->microseconds >= 0 && r->public.microseconds > 0)
            u.public.share = c->public.kernel->microseconds / r->public.microseconds;
        u.index = r->usages->len;
        g_array_append_val(r->usages, u);
        note_rounding(s, c, texts);
    }
    r->time = occplan_elapsed_new(s, (const occplan_kernels *const *)inputs->pdata, inputs->len);
    share_out(r, inputs);
    find_leads(r);
    occplan_list_suggestions(r);
    note_unknowns(r);
}

void occplan_recording_clear(recording *r)
{
    for (size_t i = 0; i < r->usages->len; i++)
        if (usage_at(r, i)->operators)
            g_ptr_array_unref(usage_at(r, i)->operators);
    g_clear_pointer(&r->time, occplan_elapsed_free);
    g_array_unref(r->parts);
    g_array_unref(r->suggestions);
    g_array_unref(r->usages);
    g_array_unref(r->leads);
    g_array_unref(r->refusals);
    occplan_findings_free(r->findings);
    occplan_findings_free(r->advice);
    g_free(r);
}

occplan_status occplan_recording_load(const occplan_catalog *catalog, const char *path,
                                      const occplan_gpu *gpu, occplan_recording **answer,
                                      occplan_error *error)
{
    if (!path || !answer)
        return BAD_INPUT(error, "the path or the output is NULL");
    g_autoptr(survey) s = occplan_survey_new(&(kernel_settings)KERNEL_SETTINGS_INIT, NULL, NULL);
    TRY(occplan_survey_inspect(s, (const char *[]){path, NULL}, &(gpu_source){.catalog = catalog},
                               (gpu_choice){.prefix = ""}, gpu, error));
    if (!s->recording)
        return BAD_INPUT(error, "%s: has kernels, but is no saved run or timeline",
                         occplan_path_name(path));
    *answer = &g_steal_pointer(&s)->recording->public;
    return OCCPLAN_OK;
}

void occplan_recording_free(occplan_recording *answer)
{
    if (answer)
        survey_free(((recording *)answer)->survey);
}

#define ELEMENT(list, type)                                                                        \
    (answer && index < ((const recording *)answer)->list->len                                      \
         ? &g_array_index(((const recording *)answer)->list, type, index)                          \
         : NULL)

const occplan_usage *occplan_recording_usage(const occplan_recording *answer, size_t index)
{
    return (const occplan_usage *)ELEMENT(usages, usage);
}

const occplan_lead *occplan_recording_lead(const occplan_recording *answer, size_t index)
{
    return ELEMENT(leads, occplan_lead);
}

const occplan_refusal *occplan_recording_refusal(const occplan_recording *answer, size_t index)
{
    return ELEMENT(refusals, occplan_refusal);
}
