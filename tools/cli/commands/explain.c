#include "cli.h"

#include "support/number.h"

typedef struct {
    occplan_observation seen;
    occplan_trace *trace;
    occplan_timings *timings;
    occplan_gpu *gpu;
    occplan_explanation *explanation;
} answer;

static void clear(void *data)
{
    answer *a = data;
    occplan_explanation_free(a->explanation);
    occplan_trace_free(a->trace);
    occplan_timings_free(a->timings);
    occplan_gpu_free(a->gpu);
}

static occplan_status flag_size(cli *c, const char *name, uint64_t *value)
{
    if (flag(c, name))
        TRY_AT(occplan_parse_size(flag(c, name), value, c->error), c->error, "--%s", name);
    return OCCPLAN_OK;
}

/* Without any of these flags, the profile in --from is what was seen. */
static occplan_status check_one_kind(cli *c, bool *given)
{
    static const char *const kinds[] = {"observed-blocks", "observed-blocks-per-sm",
                                        "achieved-occupancy", "timings", "trace"};
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        count += flag(c, kinds[i]) != NULL;
    *given = count;
    if (count > 1 || (!count && !flag(c, "from")))
        return BAD_INPUT(c->error, "explain needs exactly one of --observed-blocks, "
                                   "--observed-blocks-per-sm, --achieved-occupancy, --timings and "
                                   "--trace, or a profile as --from");
    return OCCPLAN_OK;
}

static occplan_status read_figures(cli *c, occplan_observation *seen)
{
    uint64_t per_sm = 0;
    uint64_t streams = 0;
    TRY(flag_count(c, "observed-blocks", 1, INT32_MAX, &seen->blocks));
    TRY(flag_count(c, "observed-blocks-per-sm", 1, INT32_MAX, &per_sm));
    TRY(flag_count(c, "streams", 1, INT32_MAX, &streams));
    TRY(flag_size(c, "local-bytes", &seen->local_bytes));
    TRY(flag_size(c, "working-set", &seen->working_set));
    seen->blocks_per_sm = (uint32_t)per_sm;
    seen->no_local_memory = flag(c, "local-bytes") && !seen->local_bytes;
    seen->streams = (uint32_t)streams;
    if (!flag(c, "achieved-occupancy"))
        return OCCPLAN_OK;
    TRY_AT(occplan_parse_share(flag(c, "achieved-occupancy"), &seen->achieved_occupancy, c->error),
           c->error, "--achieved-occupancy");
    return seen->achieved_occupancy > 0
               ? OCCPLAN_OK
               : BAD_INPUT(c->error, "--achieved-occupancy: must be above 0");
}

static occplan_status read_files(cli *c, answer *a)
{
    if (flag(c, "solo-trace")) {
        g_autoptr(occplan_trace) solo = NULL;
        if (!flag(c, "trace"))
            return BAD_INPUT(c->error, "--solo-trace: is compared with --trace, which is missing");
        TRY(occplan_trace_load(flag(c, "solo-trace"), &solo, c->error));
        a->seen.solo_ns = occplan_trace_summarize(solo)->median_block_ns;
    }
    if (flag(c, "trace"))
        TRY(occplan_trace_load(flag(c, "trace"), &a->trace, c->error));
    if (flag(c, "timings"))
        TRY(occplan_timings_load(flag(c, "timings"), &a->timings, c->error));
    a->seen.trace = a->trace;
    a->seen.timings = a->timings;
    return OCCPLAN_OK;
}

static occplan_status add_kernel_facts(cli *c, answer *a, const occplan_launch *launch,
                                       bool observed)
{
    if (!flag(c, "local-bytes") && c->kernel->stack_bytes >= 0) {
        a->seen.local_bytes = (uint64_t)c->kernel->stack_bytes;
        a->seen.no_local_memory = !a->seen.local_bytes;
    }
    a->seen.no_image = occplan_missing_image(c->survey, c->from, c->kernel, a->gpu);
    if (observed || occplan_observe_profile(c->kernel, a->gpu, launch, &a->seen))
        return OCCPLAN_OK;
    return BAD_INPUT(c->error,
                     "--from: %s: %s; say what you saw, as with --observed-blocks or --trace",
                     flag(c, "from"),
                     c->kernel->achieved_occupancy > 0
                         ? "its achieved occupancy is for another GPU or launch than the flags give"
                         : "it has no achieved occupancy");
}

static occplan_status run(cli *c, result *r)
{
    answer *a = r->answer;
    bool observed = false;
    a->seen = (occplan_observation)OCCPLAN_OBSERVATION_INIT;
    TRY(check_one_kind(c, &observed));
    TRY(read_figures(c, &a->seen));
    TRY(read_files(c, a));

    occplan_launch launch = a->trace ? *a->trace->launch : (occplan_launch)OCCPLAN_LAUNCH_INIT;
    g_autoptr(occplan_gpu) from_file = NULL;
    TRY(read_launch(c, false, &launch, &from_file));
    if (!launch.threads.x)
        return BAD_INPUT(c->error, "--threads: explain needs the block size that was launched");
    TRY(need_gpu(c, a->trace ? a->trace->gpu : from_file, launch.cluster.x != 0, &a->gpu));
    if (c->kernel)
        TRY(add_kernel_facts(c, a, &launch, observed));
    TRY(occplan_explain(a->gpu, &launch, &a->seen, &a->explanation, c->error));
    r->no = !a->explanation->plan->residency->launchable || a->seen.no_image;
    return OCCPLAN_OK;
}

static json_t *json(const void *data)
{
    const answer *a = data;
    return json_of_explanation(a->gpu, a->explanation);
}

static void report(document *doc, const void *data)
{
    const answer *a = data;
    report_explanation(doc, a->gpu, a->explanation, &a->seen);
}

/* clang-format off */
static const option own_options[] = {
    {"What you observed", "observed-blocks", "N", "how many blocks ran at once on the whole GPU"},
    {NULL, "observed-blocks-per-sm", "N", "how many blocks ran at once on one SM"},
    {NULL, "achieved-occupancy", "F", "the achieved occupancy that a profiler reported: 0.21 or 21%"},
    {NULL, "timings", "FILE.csv", "kernel times for several grid sizes, in the columns blocks and time"},
    {NULL, "trace", "FILE", "a saved trace of when and where each block ran; needs no GPU"},
    {NULL, "solo-trace", "FILE", "a trace of the same kernel with one block, to compare --trace with"},
    {"What else you know", "local-bytes", "SIZE", "local memory (stack and spills) per thread"},
    {NULL, "working-set", "SIZE", "the data that one block reads more than once"},
    {NULL, "streams", "N", "the number of streams, each of which launches the whole --grid"},
    {0},
};

const command explain_command = {
    .name = "explain",
    .summary = "find out why achieved occupancy is low, or why fewer blocks ran than you expected",
    .examples =
        "  occplan explain --gpu titan-rtx --threads 256 --smem 61440 --observed-blocks 36\n"
        "  occplan explain --from profile.txt\n"
        "  occplan explain --trace trace.json --format html --output report.html\n",
    .options = {gpu_options, launch_options, from_option, kernel_option, own_options, output_options},
    .answer_size = sizeof(answer),
    .run = run,
    .clear = clear,
    .report = report,
    .json = json,
    .asks_what_loads = true,
};
/* clang-format on */
