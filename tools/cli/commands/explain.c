#include "cli.h"

#include "answers/launch/explaining.h"

static void clear(void *answer)
{
    occplan_explained_clear(answer);
}

static const char *text_of(const void *c, const char *name)
{
    return flag(c, name);
}

static occplan_status run(cli *c, result *r)
{
    explained *a = r->answer;
    explain_request request = {{&c->source, gpu_flags(c), .path = flag(c, "from")}, text_of, c};
    TRY(start_survey(c));
    TRY(occplan_survey_explain(c->survey, &request, a, c->error));
    c->kernel = a->origin.kernel;
    r->no = !a->explanation->plan->residency->launchable || a->seen.no_image;
    return OCCPLAN_OK;
}

static json_t *json(const void *data)
{
    const explained *a = data;
    return json_of_explanation(a->gpu, a->explanation);
}

static void report(document *doc, const void *data)
{
    const explained *a = data;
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
    .answer_size = sizeof(explained),
    .run = run,
    .clear = clear,
    .report = report,
    .json = json,
};
/* clang-format on */
