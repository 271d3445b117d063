/* From what a user says that they saw, in figures and files, to its explanation. */
#include "answers/answers.h"

#include "answers/inspect/inspection.h"
#include "answers/inspect/other_gpu.h"
#include "answers/launch/one_launch.h"
#include "support/number.h"

static occplan_status read_size(question *q, const char *name, uint64_t *value)
{
    if (flag(q, name))
        TRY_AT(occplan_parse_size(flag(q, name), value, q->error), q->error, "--%s", name);
    return OCCPLAN_OK;
}

/* With none, the profile in --from is what was seen. */
static size_t count_observations(const question *q)
{
    static const char *const kinds[] = {"observed-blocks", "observed-blocks-per-sm",
                                        "achieved-occupancy", "timings", "trace"};
    size_t count = q->timings != NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        count += flag(q, kinds[i]) != NULL;
    return count;
}

static occplan_status read_figures(question *q, occplan_observation *seen)
{
    uint64_t per_sm = 0;
    uint64_t streams = 0;
    TRY(flag_count(q, "observed-blocks", 1, INT32_MAX, &seen->blocks));
    TRY(flag_count(q, "observed-blocks-per-sm", 1, INT32_MAX, &per_sm));
    TRY(flag_count(q, "streams", 1, INT32_MAX, &streams));
    TRY(read_size(q, "local-bytes", &seen->local_bytes));
    TRY(read_size(q, "working-set", &seen->working_set));
    seen->blocks_per_sm = (uint32_t)per_sm;
    seen->no_local_memory = flag(q, "local-bytes") && !seen->local_bytes;
    seen->streams = (uint32_t)streams;
    if (!flag(q, "achieved-occupancy"))
        return OCCPLAN_OK;
    TRY_AT(occplan_parse_share(flag(q, "achieved-occupancy"), &seen->achieved_occupancy, q->error),
           q->error, "--achieved-occupancy");
    return seen->achieved_occupancy > 0
               ? OCCPLAN_OK
               : BAD_INPUT(q->error, "--achieved-occupancy: must be above 0");
}

static occplan_status read_files(question *q, occplan_observation *seen)
{
    if (flag(q, "solo-trace")) {
        g_autoptr(occplan_trace) solo = NULL;
        if (!flag(q, "trace"))
            return BAD_INPUT(q->error, "--solo-trace: is compared with --trace, which is missing");
        TRY(occplan_trace_load(flag(q, "solo-trace"), &solo, q->error));
        seen->solo_ns = occplan_trace_summarize(solo)->median_block_ns;
    }
    occplan_timings *timings = NULL;
    if (flag(q, "timings"))
        TRY(occplan_timings_load(flag(q, "timings"), &timings, q->error));
    seen->timings = timings ? KEEP(q, timings, occplan_timings_free) : q->timings;
    return load_trace(q, &seen->trace);
}

static occplan_status add_kernel_facts(question *q, const occplan_gpu *gpu,
                                       const occplan_launch *launch, occplan_observation *seen)
{
    const occplan_kernel *kernel = q->kernel;
    if (!flag(q, "local-bytes") && kernel->stack_bytes >= 0) {
        seen->local_bytes = (uint64_t)kernel->stack_bytes;
        seen->no_local_memory = !seen->local_bytes;
    }
    seen->no_image = occplan_missing_image(q->survey, q->from, kernel, gpu);
    if (count_observations(q) || observe_profile(kernel, gpu, launch, seen))
        return OCCPLAN_OK;
    return BAD_INPUT(q->error,
                     "--from: %s: %s; say what you saw, as with --observed-blocks or --trace",
                     flag(q, "from"),
                     kernel->achieved_occupancy > 0
                         ? "its achieved occupancy is for another GPU or launch than the flags give"
                         : "it has no achieved occupancy");
}

occplan_status ask_explain(question *q, answer *a)
{
    TRY(start_survey(q));
    if (count_observations(q) > 1 || (!count_observations(q) && !flag(q, "from")))
        return BAD_INPUT(q->error, "explain needs exactly one of --observed-blocks, "
                                   "--observed-blocks-per-sm, --achieved-occupancy, --timings and "
                                   "--trace, or a profile as --from");
    occplan_observation seen = OCCPLAN_OBSERVATION_INIT;
    TRY(read_figures(q, &seen));
    TRY(read_files(q, &seen));

    occplan_launch launch = seen.trace ? *seen.trace->launch : (occplan_launch)OCCPLAN_LAUNCH_INIT;
    take_spills(&q->origin, &launch);
    const occplan_gpu *gpu = NULL;
    q->survey->wants_ptx = true;
    TRY(read_launch(q, false, &launch, &gpu));
    if (!launch.threads.x)
        return BAD_INPUT(q->error, "--threads: explain needs the block size that was launched");
    TRY(need_gpu(q, seen.trace ? seen.trace->gpu : gpu, launch.cluster.x != 0, &gpu));
    if (seen.trace)
        occplan_warn_of_other_gpu(q->survey, flag(q, "trace"), seen.trace->gpu, gpu);
    if (q->kernel)
        TRY(add_kernel_facts(q, gpu, &launch, &seen));
    const planned *p = NULL;
    TRY(explain_launch(q, gpu, &launch, &seen, &p));
    *a = (answer){p, .no = !p->plan->residency->launchable || seen.no_image};
    return OCCPLAN_OK;
}
