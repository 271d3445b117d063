#include "answers/launch/explaining.h"

#include "support/number.h"

void occplan_explained_clear(explained *result)
{
    occplan_explanation_free(result->explanation);
    occplan_trace_free(result->trace);
    occplan_timings_free(result->timings);
    occplan_gpu_free(result->gpu);
}

static const char *given(const explain_request *r, const char *name)
{
    return r->text_of(r->flags, name);
}

static occplan_status read_count(const explain_request *r, const char *name, uint64_t *value,
                                 occplan_error *error)
{
    if (given(r, name))
        TRY_AT(occplan_parse_count(given(r, name), 1, INT32_MAX, value, error), error, "--%s",
               name);
    return OCCPLAN_OK;
}

static occplan_status read_size(const explain_request *r, const char *name, uint64_t *value,
                                occplan_error *error)
{
    if (given(r, name))
        TRY_AT(occplan_parse_size(given(r, name), value, error), error, "--%s", name);
    return OCCPLAN_OK;
}

/* With none, the profile in --from is what was seen. */
static size_t count_observations(const explain_request *r, const explained *e)
{
    static const char *const kinds[] = {"observed-blocks", "observed-blocks-per-sm",
                                        "achieved-occupancy", "timings", "trace"};
    size_t count = e->timings != NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        count += given(r, kinds[i]) != NULL;
    return count;
}

static occplan_status read_figures(const explain_request *r, occplan_observation *seen,
                                   occplan_error *error)
{
    uint64_t per_sm = 0;
    uint64_t streams = 0;
    TRY(read_count(r, "observed-blocks", &seen->blocks, error));
    TRY(read_count(r, "observed-blocks-per-sm", &per_sm, error));
    TRY(read_count(r, "streams", &streams, error));
    TRY(read_size(r, "local-bytes", &seen->local_bytes, error));
    TRY(read_size(r, "working-set", &seen->working_set, error));
    seen->blocks_per_sm = (uint32_t)per_sm;
    seen->no_local_memory = given(r, "local-bytes") && !seen->local_bytes;
    seen->streams = (uint32_t)streams;
    if (!given(r, "achieved-occupancy"))
        return OCCPLAN_OK;
    TRY_AT(occplan_parse_share(given(r, "achieved-occupancy"), &seen->achieved_occupancy, error),
           error, "--achieved-occupancy");
    return seen->achieved_occupancy > 0 ? OCCPLAN_OK
                                        : BAD_INPUT(error, "--achieved-occupancy: must be above 0");
}

static occplan_status read_files(const explain_request *r, explained *e, occplan_error *error)
{
    if (given(r, "solo-trace")) {
        g_autoptr(occplan_trace) solo = NULL;
        if (!given(r, "trace"))
            return BAD_INPUT(error, "--solo-trace: is compared with --trace, which is missing");
        TRY(occplan_trace_load(given(r, "solo-trace"), &solo, error));
        e->seen.solo_ns = occplan_trace_summarize(solo)->median_block_ns;
    }
    if (given(r, "trace"))
        TRY(occplan_trace_load(given(r, "trace"), &e->trace, error));
    if (given(r, "timings"))
        TRY(occplan_timings_load(given(r, "timings"), &e->timings, error));
    e->seen.trace = e->trace;
    e->seen.timings = e->timings;
    return OCCPLAN_OK;
}

static occplan_status add_kernel_facts(survey *s, const explain_request *r, explained *e,
                                       const occplan_launch *launch, bool observed,
                                       occplan_error *error)
{
    const occplan_kernel *kernel = e->origin.kernel;
    if (!given(r, "local-bytes") && kernel->stack_bytes >= 0) {
        e->seen.local_bytes = (uint64_t)kernel->stack_bytes;
        e->seen.no_local_memory = !e->seen.local_bytes;
    }
    e->seen.no_image = occplan_missing_image(s, e->origin.input, kernel, e->gpu);
    if (observed || occplan_observe_profile(kernel, e->gpu, launch, &e->seen))
        return OCCPLAN_OK;
    return BAD_INPUT(error,
                     "--from: %s: %s; say what you saw, as with --observed-blocks or --trace",
                     r->launch.path,
                     kernel->achieved_occupancy > 0
                         ? "its achieved occupancy is for another GPU or launch than the flags give"
                         : "it has no achieved occupancy");
}

occplan_status occplan_survey_explain(survey *s, const explain_request *request, explained *result,
                                      occplan_error *error)
{
    const launch_request *asked = &request->launch;
    size_t observations = count_observations(request, result);
    if (observations > 1 || (!observations && !asked->path))
        return BAD_INPUT(error, "explain needs exactly one of --observed-blocks, "
                                "--observed-blocks-per-sm, --achieved-occupancy, --timings and "
                                "--trace, or a profile as --from");
    result->seen = (occplan_observation)OCCPLAN_OBSERVATION_INIT;
    TRY(read_figures(request, &result->seen, error));
    TRY(read_files(request, result, error));

    const occplan_trace *trace = result->trace;
    occplan_launch launch = trace ? *trace->launch : (occplan_launch)OCCPLAN_LAUNCH_INIT;
    launch.spill_bytes = MAX(launch.spill_bytes, s->settings.launch.spill_bytes);
    g_autoptr(occplan_gpu) from_file = NULL;
    s->wants_ptx = true;
    TRY(occplan_survey_one_launch(s, asked, &launch, &result->origin, &from_file, error));
    if (!launch.threads.x)
        return BAD_INPUT(error, "--threads: explain needs the block size that was launched");
    if (asked->named)
        result->gpu = occplan_gpu_copy(asked->named);
    else
        TRY(occplan_need_gpu(asked->source, asked->choice, trace ? trace->gpu : from_file,
                             launch.cluster.x != 0, &result->gpu, error));
    if (result->origin.kernel)
        TRY(add_kernel_facts(s, request, result, &launch, observations, error));
    return occplan_explain(result->gpu, &launch, &result->seen, &result->explanation, error);
}
