/* What the measurements of the arithmetic units come to. */
#include "answers/answers.h"

#include "answers/experiments/experiments.h"
#include "answers/experiments/live.h"

#include <math.h>

static const char *const pipe_names[PIPE_COUNT] = {"mma", "fp32", "fp16", "wgmma", "fp32-chain"};
static const occplan_rate pipe_rates[PIPE_COUNT] = {
    OCCPLAN_RATE_TENSOR_FP16_ACC32, OCCPLAN_RATE_FP32, OCCPLAN_RATE_FP16,
    OCCPLAN_RATE_TENSOR_FP16_ACC32, OCCPLAN_RATE_FP32};

static void add_mix(pipes *p, const occplan_pipe_mix *mix)
{
    mixed_units *units = &p->mixes[p->mix_count++];
    *units = (mixed_units){mix, {pipe_names[mix->pipes[0]], pipe_names[mix->pipes[1]]}, {0}};
    const double *alone = mix->alone_cycles;
    for (occplan_mix_way way = 0; way < MIX_WAY_COUNT; way++) {
        double hidden = (alone[0] + alone[1] - mix->together_cycles[way]) / MIN(alone[0], alone[1]);
        units->overlap[way] = round(100 * hidden) / 100 + 0.0; /* and never -0 */
        if (pipe_rates[mix->pipes[1]] == OCCPLAN_RATE_FP32) {
            p->least_overlap = MIN(p->least_overlap, units->overlap[way]);
            p->most_overlap = MAX(p->most_overlap, units->overlap[way]);
        }
    }
}

static occplan_status measure(question *q, pipes *p)
{
    g_autoptr(occplan_device) device = NULL;
    TRY_AT(open_device(q, &device), q->error,
           "cannot measure (add --gpu NAME to see the published peak rates)");
    p->gpu = KEEP(q, occplan_gpu_copy(occplan_device_gpu(device)), occplan_gpu_free);
    occplan_pipe_results *measured = KEEP_NEW(q, occplan_pipe_results, 1);
    TRY(occplan_measure_pipes(device, measured, q->error));
    p->measured = measured;
    for (size_t pipe = 0; pipe < PIPE_COUNT; pipe++) {
        unit_rate *rate = &p->rates[pipe_rates[pipe]];
        rate->measured = MAX(rate->measured, measured->alone_rate[pipe]);
    }
    p->least_overlap = INFINITY;
    p->most_overlap = -INFINITY;
    for (size_t i = 0; i < measured->mix_count; i++)
        add_mix(p, &measured->mixes[i]);
    return OCCPLAN_OK;
}

occplan_status ask_pipes(question *q, answer *a)
{
    pipes *p = KEEP_NEW(q, pipes, 1);
    TRY(flag(q, "gpu") || flag(q, "arch") ? need_gpu(q, NULL, false, &p->gpu) : measure(q, p));
    const occplan_gpu_info *gpu = occplan_gpu_describe(p->gpu);
    for (occplan_rate rate = 0; rate < G_N_ELEMENTS(p->rates); rate++) {
        p->rates[rate].peak = gpu->rates[rate];
        p->rates[rate].peak_tera_operations =
            2.0 * MAX(gpu->rates[rate], 0) * gpu->sms * gpu->clock_mhz / 1e6;
    }
    a->result = p;
    return OCCPLAN_OK;
}
