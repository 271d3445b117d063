/* Every kernel of some files. */
#include "cli.h"

#include "show/json/survey.h"
#include "show/reports/kernels.h"

typedef struct {
    const survey *survey;
} answer;

static occplan_status run(cli *c, result *r)
{
    TRY(start_survey(c));
    survey *s = c->survey;
    ((answer *)r->answer)->survey = s;
    TRY(occplan_survey_inspect(s, (const char *const *)c->operands, &c->source, gpu_flags(c), NULL,
                               c->error));
    r->no = (s->gated && !s->public.passed) || (s->recording && s->recording->refusals->len);
    for (size_t i = 0; i < s->listed->len; i++) {
        const cell *listed = cell_at(s->listed, i);
        r->no |= listed->outcome ? !listed->outcome->residency.launchable
                                 : g_str_equal(listed->public.kernel->format, "error");
    }
    for (size_t i = 0; i < s->inputs->len; i++)
        r->no |= ((const survey_input *)s->inputs->pdata[i])->kernels->only_messages;
    return OCCPLAN_OK;
}

static occplan_status write_json(cli *c, G_GNUC_UNUSED result *r, FILE *out)
{
    json_write_inspection(out, c->survey);
    return OCCPLAN_OK;
}

static void report(document *doc, const void *data)
{
    report_inspection(doc, ((const answer *)data)->survey);
}

/* clang-format off */
const command inspect_command = {
    .name = "inspect",
    .operands = "FILE...",
    .summary = "plan every kernel in a build log, error message, profile, recording or binary",
    .examples =
        "  occplan inspect build.log --threads 256\n"
        "  occplan inspect torch_trace.json.gz\n"
        "  occplan inspect app --threads 256 --baseline old.log\n",
    .options = {gpu_options, launch_options, kernel_option, block_gate_options, memory_gate_options, baseline_option, output_options},
    .answer_size = sizeof(answer),
    .run = run,
    .report = report,
    .write = write_json,
};
/* clang-format on */
