/* A program's launches, recorded as it runs. */
#include "answers/answers.h"

#include "answers/inspect/inspection.h"
#include "answers/launch/one_launch.h"
#include "device/experiments.h"
#include "recorder/run.h"
#include "support/file.h"

bool machine_has_gpu(void)
{
    g_autoptr(occplan_gpu) gpu = NULL;
    /* A build without CUDA cannot ask, and the driver's file then has to do. */
    return occplan_device_query(NULL, 0, &gpu, NULL) == OCCPLAN_OK ||
           (!occplan_driver_version() && g_file_test("/dev/nvidiactl", G_FILE_TEST_EXISTS));
}

static occplan_status check_flags(question *q, char skip[24])
{
    if (!flag(q, "trace-kernel"))
        TRY(refuse_flags(q, NAMES("trace-skip", "save-trace"), "needs --trace-kernel"));
    uint64_t skipped = 0;
    TRY(flag_count(q, "trace-skip", 0, INT64_MAX, &skipped));
    g_snprintf(skip, 24, "%" PRIu64, skipped);
    return OCCPLAN_OK;
}

static const cell *traced_cell(const survey *s, const traced_launch *traced)
{
    for (size_t i = 0; traced->symbol && i < s->listed->len; i++) {
        const cell *c = cell_at(s->listed, i);
        const occplan_kernel *kernel = c->public.kernel;
        if (c->outcome && g_str_equal(kernel->symbol, traced->symbol) &&
            kernel->regs == traced->regs && has_sizes_of(kernel, &traced->request))
            return c;
    }
    return NULL;
}

static occplan_status explain_trace(question *q, const program_run *run, const planned **explained)
{
    const cell *traced = traced_cell(q->survey, &run->traced);
    if (!traced)
        return run->traced.symbol
                   ? BAD_INPUT(q->error,
                               "the traced kernel cannot be planned; give its GPU in --catalog")
                   : OCCPLAN_OK;
    const occplan_launch *launch = &traced->outcome->launch;
    occplan_trace *trace = NULL;
    TRY(occplan_run_trace(run, traced->public.name, traced->public.gpu, launch, &trace, q->error));
    occplan_observation seen = OCCPLAN_OBSERVATION_INIT;
    seen.trace = KEEP(q, trace, occplan_trace_free);
    TRY(explain_launch(q, trace->gpu, launch, &seen, explained));
    return save_trace(q, trace);
}

static occplan_status record(question *q, program_run *run, answer *a)
{
    inspection *result = NULL;
    TRY(host_program(q, run, a));
    TRY(inspect_run(q, run, &result));
    result->ending = run->ending;
    result->traces = run->pattern;
    const recording *recorded = q->survey->recording;
    a->result = result;
    a->blank = !recorded->public.launches && !recorded->refusals->len;
    /* The program will not run again, so what fails here does not stop the report. */
    a->spoilt = explain_trace(q, run, &result->traced) != OCCPLAN_OK;
    a->spoilt |=
        flag(q, "save") && !a->blank &&
        occplan_write_file(flag(q, "save"), run->text, run->length, q->error) != OCCPLAN_OK;
    a->no = recorded->refusals->len || (run->pattern && !result->traced && !a->blank);
    return OCCPLAN_OK;
}

occplan_status ask_run(question *q, answer *a)
{
    char skip[24];
    TRY(check_flags(q, skip));
    program_run run = {.pattern = flag(q, "trace-kernel"),
                       .skip = flag(q, "trace-skip") ? skip : NULL,
                       .has_gpu = machine_has_gpu};
    occplan_status status = record(q, &run, a);
    /* Before the report, whose reader may close the pipe on us. */
    occplan_run_clear(&run);
    return status;
}
