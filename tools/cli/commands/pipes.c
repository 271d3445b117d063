#include "cli.h"

#include "show/reports/experiments.h"

typedef struct {
    occplan_gpu *gpu;
    occplan_pipe_results *results; /* NULL when nothing was measured */
} answer;

static void clear(void *data)
{
    answer *a = data;
    occplan_gpu_free(a->gpu);
    g_free(a->results);
}

static occplan_status run(cli *c, result *r)
{
    answer *a = r->answer;
    if (flag(c, "gpu") || flag(c, "arch"))
        return need_gpu(c, NULL, false, &a->gpu);
    g_autoptr(occplan_device) device = NULL;
    TRY_AT(open_device(c, &device), c->error,
           "cannot measure (add --gpu NAME to see the published peak rates)");
    a->gpu = occplan_gpu_copy(occplan_device_gpu(device));
    a->results = g_new0(occplan_pipe_results, 1);
    return occplan_measure_pipes(device, a->results, c->error);
}

static json_t *json(const void *data)
{
    const answer *a = data;
    return json_of_pipes(a->gpu, a->results);
}

static void report(document *doc, const void *data)
{
    const answer *a = data;
    report_pipes(doc, a->gpu, a->results);
}

/* clang-format off */
const command pipes_command = {
    .name = "pipes",
    .summary = "measure on the GPU whether tensor, FP32 and FP16 instructions overlap",
    .examples =
        "  occplan pipes\n"
        "  occplan pipes --gpu a100\n",
    .options = {gpu_options, output_options},
    .answer_size = sizeof(answer),
    .run = run,
    .clear = clear,
    .report = report,
    .json = json,
};
/* clang-format on */
