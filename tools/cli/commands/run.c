/* A program's launches, recorded as it runs. */
#include "cli.h"

#include "recorder/run.h"
#include "show/json/survey.h"
#include "show/reports/kernels.h"
#include "support/file.h"

#include <sys/wait.h>

typedef struct {
    program_run run;
    const survey *survey;
    occplan_trace *trace;
    occplan_explanation *explanation;
} answer;

static void clear(void *data)
{
    answer *a = data;
    occplan_explanation_free(a->explanation);
    occplan_trace_free(a->trace);
    occplan_run_clear(&a->run);
}

static bool has_gpu(void)
{
    g_autoptr(occplan_gpu) gpu = NULL;
    /* A build without CUDA cannot ask, and the driver's file then has to do. */
    return occplan_device_query(NULL, 0, &gpu, NULL) == OCCPLAN_OK ||
           (!occplan_driver_version() && g_file_test("/dev/nvidiactl", G_FILE_TEST_EXISTS));
}

static occplan_status check_flags(cli *c, char skip[24])
{
    if (!flag(c, "trace-kernel"))
        TRY(refuse_flags(c, (const char *[]){"trace-skip", "save-trace", NULL},
                         "needs --trace-kernel"));
    uint64_t skipped = 0;
    TRY(flag_count(c, "trace-skip", 0, INT64_MAX, &skipped));
    g_snprintf(skip, 24, "%" PRIu64, skipped);
    return OCCPLAN_OK;
}

static occplan_status save_run(cli *c, const program_run *run)
{
    g_autoptr(GBytes) content = NULL;
    TRY(occplan_map_file(run->path, &content, c->error));
    return occplan_write_file(flag(c, "save"), g_bytes_get_data(content, NULL),
                              g_bytes_get_size(content), c->error);
}

static const cell *traced_cell(const answer *a)
{
    const traced_launch *traced = &a->run.traced;
    for (size_t i = 0; traced->symbol && i < a->survey->listed->len; i++) {
        const cell *c = cell_at(a->survey->listed, i);
        const occplan_kernel *kernel = c->public.kernel;
        if (c->outcome && g_str_equal(kernel->symbol, traced->symbol) &&
            kernel->smem == traced->request.smem && kernel->regs == traced->regs &&
            memcmp(&kernel->grid, traced->request.grid, sizeof kernel->grid) == 0 &&
            memcmp(&kernel->threads, traced->request.threads, sizeof kernel->threads) == 0)
            return c;
    }
    return NULL;
}

static occplan_status explain_trace(cli *c, answer *a)
{
    const cell *traced = traced_cell(a);
    if (!traced)
        return a->run.traced.symbol
                   ? BAD_INPUT(c->error,
                               "the traced kernel cannot be planned; give its GPU in --catalog")
                   : OCCPLAN_OK;
    const occplan_launch *launch = &traced->outcome->launch;
    TRY(occplan_run_trace(&a->run, traced->public.name, traced->public.gpu, launch, &a->trace,
                          c->error));
    occplan_observation seen = OCCPLAN_OBSERVATION_INIT;
    seen.trace = a->trace;
    TRY(occplan_explain(a->trace->gpu, launch, &seen, &a->explanation, c->error));
    return flag(c, "save-trace") ? occplan_trace_save(a->trace, flag(c, "save-trace"), c->error)
                                 : OCCPLAN_OK;
}

static occplan_status run(cli *c, result *r)
{
    answer *a = r->answer;
    char skip[24];
    TRY(check_flags(c, skip));
    a->run = (program_run){.pattern = flag(c, "trace-kernel"),
                           .skip = flag(c, "trace-skip") ? skip : NULL,
                           .has_gpu = has_gpu};
    occplan_status status = occplan_run_program(&a->run, c->program, c->error);
    a->run.skip = NULL;
    r->ending = a->run.started ? a->run.ending : 0;
    TRY(status);
    a->survey = c->survey = occplan_survey_new(&(kernel_settings)KERNEL_SETTINGS_INIT, NULL, NULL);
    c->survey->input_name = flag(c, "save") ? flag(c, "save") : "the run";
    TRY(occplan_survey_inspect(c->survey, (const char *[]){a->run.path, NULL}, &c->source,
                               gpu_flags(c), NULL, c->error));
    const recording *recorded = c->survey->recording;
    r->blank = !recorded->public.launches && !recorded->refusals->len;
    /* The program will not run again for the asking, so what fails here does not stop the report.
     */
    r->spoilt = explain_trace(c, a) != OCCPLAN_OK;
    r->spoilt |= flag(c, "save") && !r->blank && save_run(c, &a->run) != OCCPLAN_OK;
    /* Before the report, whose reader may close the pipe on us. */
    occplan_run_clear(&a->run);
    r->no = recorded->refusals->len || (a->run.pattern && !a->trace && !r->blank);
    return OCCPLAN_OK;
}

static occplan_status write_json(cli *c, result *r, FILE *out)
{
    const answer *a = r->answer;
    int ending = a->run.ending;
    g_autoptr(json_t) more = json_pack(
        "{so so}", "exit_status", json_count(WIFEXITED(ending) ? WEXITSTATUS(ending) : -1),
        "signal", json_count(WIFEXITED(ending) ? -1 : WTERMSIG(ending)));
    if (a->run.pattern)
        JSON_SET(more, "trace",
                 a->explanation ? json_of_traced_launch(a->trace, a->explanation) : json_null());
    json_write_run(out, c->survey, more);
    return OCCPLAN_OK;
}

static void report(document *doc, const void *data)
{
    const answer *a = data;
    int ending = a->run.ending;
    if (a->explanation)
        report_explanation(doc, a->trace->gpu, a->explanation,
                           &(occplan_observation){.trace = a->trace});
    report_recording(doc, a->survey->recording);
    if (ending && WIFEXITED(ending))
        doc_paragraph(doc, "The program's exit status was %d.", WEXITSTATUS(ending));
    else if (ending)
        doc_paragraph(doc, "The program was ended by signal %d (%s).", WTERMSIG(ending),
                      g_strsignal(WTERMSIG(ending)));
}

/* clang-format off */
static const option own_options[] = {
    {"Recording", "save", "FILE", "save the launches, for inspect, --from and check --launches to read"},
    {NULL, "trace-kernel", "PATTERN", "trace each block of one kernel, given by part of its name or with *"},
    {NULL, "trace-skip", "N", "skip N launches of that kernel, and trace the next"},
    {NULL, "save-trace", "FILE", "save the trace, for explain --trace to read"},
    {NULL, "catalog", "FILE", "add GPUs and architectures from a JSON file"},
    {0},
};

const command run_command = {
    .name = "run",
    .operands = "PROGRAM [ARG...]",
    .summary = "record a program, and plan every kernel that it launches",
    .examples =
        "  occplan run -- python train.py\n"
        "  occplan run --save run.json -- ./app\n"
        "  occplan run --trace-kernel gemm --format html --output gemm.html -- ./app\n",
    .options = {own_options, output_options},
    .answer_size = sizeof(answer),
    .run = run,
    .clear = clear,
    .report = report,
    .write = write_json,
    .runs_program = true,
};
/* clang-format on */
