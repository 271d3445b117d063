#include "cli.h"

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

static occplan_status read_counts(cli *c, occplan_observation *seen)
{
    static const char *const kinds[] = {"observed-blocks", "observed-blocks-per-sm", "timings",
                                        "trace"};
    size_t given = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        given += flag(c, kinds[i]) != NULL;
    if (given != 1)
        return BAD_INPUT(c->error, "explain needs exactly one of --observed-blocks, "
                                   "--observed-blocks-per-sm, --timings and --trace");
    uint64_t per_sm = 0;
    TRY(flag_count(c, "observed-blocks", 1, INT32_MAX, &seen->blocks));
    TRY(flag_count(c, "observed-blocks-per-sm", 1, INT32_MAX, &per_sm));
    seen->blocks_per_sm = (uint32_t)per_sm;
    if (!flag(c, "solo-trace"))
        return OCCPLAN_OK;
    g_autoptr(occplan_trace) solo = NULL;
    if (!flag(c, "trace"))
        return BAD_INPUT(c->error, "--solo-trace: is compared with --trace, which is missing");
    TRY(occplan_trace_load(flag(c, "solo-trace"), &solo, c->error));
    seen->solo_ns = occplan_trace_summarize(solo)->median_block_ns;
    return OCCPLAN_OK;
}

static occplan_status run(cli *c, result *r)
{
    answer *a = r->answer;
    a->seen = (occplan_observation)OCCPLAN_OBSERVATION_INIT;
    TRY(read_counts(c, &a->seen));
    if (flag(c, "trace"))
        TRY(occplan_trace_load(flag(c, "trace"), &a->trace, c->error));
    if (flag(c, "timings"))
        TRY(occplan_timings_load(flag(c, "timings"), &a->timings, c->error));
    a->seen.trace = a->trace;
    a->seen.timings = a->timings;

    occplan_launch launch = a->trace ? *a->trace->launch : (occplan_launch)OCCPLAN_LAUNCH_INIT;
    g_autoptr(occplan_gpu) from_file = NULL;
    TRY(read_launch(c, false, &launch, &from_file));
    if (!launch.threads.x)
        return BAD_INPUT(c->error, "--threads: explain needs the block size that was launched");
    TRY(need_gpu(c, a->trace ? a->trace->gpu : from_file, launch.cluster.x != 0, &a->gpu));
    TRY(occplan_explain(a->gpu, &launch, &a->seen, &a->explanation, c->error));
    r->no = !a->explanation->plan->residency->launchable;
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
    {"What was seen", "observed-blocks", "N", "blocks at once, on the whole GPU"},
    {NULL, "observed-blocks-per-sm", "N", "blocks at once, on one SM"},
    {NULL, "timings", "FILE.csv", "kernel time against block count: blocks,time"},
    {NULL, "trace", "FILE", "a saved trace; needs no GPU"},
    {NULL, "solo-trace", "FILE", "the same kernel with one block, to compare with"},
    {0},
};

const command explain_command = {
    .name = "explain",
    .summary = "why fewer blocks ran than you expected",
    .examples =
        "  occplan explain --gpu titan-rtx --threads 256 --smem 61440 --observed-blocks 36\n"
        "  occplan explain --trace trace.json --format html --output report.html\n",
    .options = {gpu_options, launch_options, from_option, kernel_option, own_options, output_options},
    .answer_size = sizeof(answer),
    .run = run,
    .clear = clear,
    .report = report,
    .json = json,
};
/* clang-format on */
