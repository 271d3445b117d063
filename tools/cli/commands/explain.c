#include "cli.h"

#include "survey/explaining.h"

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
    {"What was seen", "observed-blocks", "N", "blocks at once, on the whole GPU"},
    {NULL, "observed-blocks-per-sm", "N", "blocks at once, on one SM"},
    {NULL, "achieved-occupancy", "F", "as a profiler gave it: 0.21 or 21%"},
    {NULL, "timings", "FILE.csv", "kernel time against block count: blocks,time"},
    {NULL, "trace", "FILE", "a saved trace; needs no GPU"},
    {NULL, "solo-trace", "FILE", "the same kernel with one block, to compare with"},
    {"What else is known", "local-bytes", "SIZE", "stack and spills, for each thread"},
    {NULL, "working-set", "SIZE", "the data that one block reads more than once"},
    {NULL, "streams", "N", "so many streams each launch the grid"},
    {0},
};

const command explain_command = {
    .name = "explain",
    .summary = "why slots stood idle, or fewer blocks ran than you expected",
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
