/* A survey's life, and what its cells share. */
#include "answers/kernels/survey.h"

#include "answers/time/recording.h"
#include "model/search.h"
#include "support/arena.h"

static const size_t OUTCOME_KEY_BYTES = SIZE_THROUGH(outcome, launch);

static guint outcome_hash(gconstpointer key)
{
    const outcome *o = key;
    const occplan_launch *l = &o->launch;
    const uint64_t parts[] = {(uintptr_t)o->gpu, l->threads.x,   l->threads.y, l->grid.x,
                              l->grid.y,         l->grid.z,      l->cluster.x, l->regs,
                              l->smem,           l->static_smem, l->barriers,  l->launch_bounds};
    uint64_t hash = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        hash = (hash ^ parts[i]) * 1000003;
    return (guint)(hash ^ hash >> 32);
}

static gboolean outcome_equal(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, OUTCOME_KEY_BYTES) == 0;
}

static void outcome_free(gpointer o)
{
    occplan_plan_free(((outcome *)o)->plan);
    g_free(o);
}

static void input_free(gpointer data)
{
    survey_input *input = data;
    occplan_kernels_free(input->kernels);
    g_clear_pointer(&input->families, g_array_unref);
    g_clear_pointer(&input->images, g_hash_table_unref);
    g_free(input);
}

survey *occplan_survey_new(const kernel_settings *settings, const char *pattern,
                           const char *baseline)
{
    survey *s = g_new(survey, 1);
    *s =
        (survey){.cells = g_array_new(FALSE, FALSE, sizeof(cell)),
                 .listed = g_array_new(FALSE, FALSE, sizeof(cell)),
                 .inputs = g_ptr_array_new_with_free_func(input_free),
                 .gpus = gpu_list_new(),
                 .failures = g_ptr_array_new(),
                 .differences = g_array_new(FALSE, FALSE, sizeof(occplan_difference)),
                 .files = g_array_new(FALSE, FALSE, sizeof(occplan_checked_file)),
                 .faults = occplan_findings_new(),
                 .stubs = g_hash_table_new(NULL, NULL),
                 .findings = occplan_findings_new(),
                 .warnings = g_ptr_array_new(),
                 .settings = *settings,
                 .gated = baseline || gates_are_given(&settings->gates),
                 .outcomes = g_hash_table_new_full(outcome_hash, outcome_equal, outcome_free, NULL),
                 .likenesses = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_strfreev),
                 .names = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                 .reasons = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                 .reason_list = occplan_findings_new(),
                 .texts = g_string_chunk_new(1 << 12),
                 .arena = arena_new()};
    s->settings.own_block = s->settings.own_cluster = pattern;
    s->pattern = arena_text(s->arena, pattern);
    s->baseline = arena_text(s->arena, baseline);
    return s;
}

void occplan_survey_free(occplan_survey *answer)
{
    survey *s = (survey *)answer;
    if (!s)
        return;
    GArray *arrays[] = {s->cells, s->listed, s->differences, s->files};
    GPtrArray *lists[] = {s->inputs, s->gpus, s->failures, s->warnings, s->arena};
    GHashTable *tables[] = {s->outcomes, s->names, s->likenesses, s->reasons, s->stubs};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_unref(lists[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_clear_pointer(&s->recording, occplan_recording_clear);
    occplan_kernels_free(s->earlier);
    occplan_findings_free(s->findings);
    occplan_findings_free(s->faults);
    occplan_findings_free(s->reason_list);
    g_string_chunk_free(s->texts);
    g_free(s);
}

const char *occplan_survey_text(survey *s, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert(s->texts, text);
}

const char *occplan_survey_name(survey *s, const char *symbol)
{
    char *name = g_hash_table_lookup(s->names, symbol);
    if (!name)
        g_hash_table_insert(s->names, (void *)symbol, name = occplan_demangle(symbol));
    return name;
}

const occplan_gpu *occplan_survey_keep_gpu(survey *s, const occplan_gpu *gpu)
{
    occplan_gpu *copy = occplan_gpu_copy(gpu);
    if (copy)
        g_ptr_array_add(s->gpus, copy);
    if (copy && occplan_gpu_describe(copy)->caveat)
        SURVEY_WARN(s, "%s", occplan_gpu_describe(copy)->caveat);
    return copy;
}

static const occplan_finding *keep_reason(survey *s, finding_code code,
                                          const occplan_finding *reason)
{
    g_autofree char *key = g_strconcat(reason->message, reason->fix, NULL);
    occplan_finding *kept = g_hash_table_lookup(s->reasons, key);
    if (kept)
        return kept;
    kept = occplan_findings_add(s->reason_list, code, OCCPLAN_CERTAIN, "%s", reason->message);
    kept->fix = arena_text(s->arena, reason->fix);
    kept->cuda_error = arena_text(s->arena, reason->cuda_error);
    g_hash_table_insert(s->reasons, g_steal_pointer(&key), kept);
    return kept;
}

const occplan_finding *occplan_survey_reason(survey *s, finding_code code, const char *message,
                                             const char *fix)
{
    static const char no_image[] = "cudaErrorNoKernelImageForDevice (209): no kernel image is "
                                   "available for execution on the device";
    return keep_reason(s, code,
                       &(occplan_finding){.message = message,
                                          .fix = fix,
                                          .cuda_error = code == CODE_NO_IMAGE ? no_image : NULL});
}

const outcome *occplan_survey_outcome(survey *s, const occplan_gpu *gpu,
                                      const occplan_launch *launch)
{
    outcome wanted = {.gpu = gpu};
    wanted.launch = filled_launch(*launch);
    outcome *o = g_hash_table_lookup(s->outcomes, &wanted);
    if (o)
        return o;
    g_hash_table_add(s->outcomes, o = g_memdup2(&wanted, sizeof wanted));
    occplan_launch sized = occplan_with_block_size(occplan_gpu_describe(gpu), &o->launch);
    o->threads = (uint32_t)MIN(dim_count(sized.threads), INT32_MAX);
    o->residency = occplan_residency_of(occplan_gpu_describe(gpu), &sized);
    g_autoptr(occplan_plan) plan = NULL;
    if (!o->residency.launchable && occplan_plan_launch(gpu, &sized, &plan, NULL) == OCCPLAN_OK) {
        const occplan_finding *first = occplan_findings_at(plan->findings, 0);
        o->refusal = keep_reason(s, occplan_code_of(first), first);
    }
    return o;
}

void occplan_survey_plan_outcomes(survey *s, bool without_block_size_too)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, s->outcomes);
    for (outcome *o = NULL; g_hash_table_iter_next(&each, (void **)&o, NULL);)
        if (o->launch.threads.x || without_block_size_too)
            occplan_plan_launch(o->gpu, &o->launch, &o->plan, NULL);
}

const char *occplan_state_name(occplan_state state)
{
    static const char *const names[] = {"runs",    "cannot_launch", "jit",       "no_image",
                                        "unknown", "stub",          "old_driver"};
    return (size_t)state < G_N_ELEMENTS(names) ? names[state] : NULL;
}

int occplan_state_severity(occplan_state state)
{
    static const int severities[] = {
        [OCCPLAN_STATE_RUNS] = 0,         [OCCPLAN_STATE_JIT] = 1,
        [OCCPLAN_STATE_UNKNOWN] = 2,      [OCCPLAN_STATE_STUB] = 3,
        [OCCPLAN_STATE_NO_IMAGE] = 4,     [OCCPLAN_STATE_OLD_DRIVER] = 5,
        [OCCPLAN_STATE_CANNOT_LAUNCH] = 6};
    return severities[state];
}

const occplan_checked_file *occplan_survey_file(const occplan_survey *answer, size_t index)
{
    const survey *s = (const survey *)answer;
    return s && index < s->files->len ? &g_array_index(s->files, occplan_checked_file, index)
                                      : NULL;
}

const occplan_cell *occplan_survey_cell(const occplan_survey *answer, size_t index)
{
    const survey *s = (const survey *)answer;
    return s && index < s->cells->len ? &cell_at(s->cells, index)->public : NULL;
}

const occplan_difference *occplan_survey_difference(const occplan_survey *answer, size_t index)
{
    const survey *s = (const survey *)answer;
    return s && index < s->differences->len
               ? &g_array_index(s->differences, occplan_difference, index)
               : NULL;
}
