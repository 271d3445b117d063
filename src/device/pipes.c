/* Timing the kernels of kernels/pipes.cu, in SM clock cycles. */
#include "device/experiments.h"
#include "device/session.h"
#include "support/statistics.h"

#include "pipes.h"

extern const unsigned char occplan_pipes_fatbin[];

/* About a millisecond, so that the gap between two launches is lost in it. */
enum {
    ROUNDS = 2048,
    REPEATS = 3,
    WARPS = PIPES_THREADS / 32
};
G_STATIC_ASSERT(sizeof(pipes_record) == sizeof(occplan_block_record));

static const char *const unit_names[PIPE_COUNT] = {"Tensor", "Fp32", "Fp16", "Wgmma", "Chain"};

typedef struct {
    char name[48];
    uint32_t threads, first_rounds, second_rounds;
} job;

typedef struct {
    occplan_device *device;
    uint32_t sms;
    uint32_t tensor_fmas;
} bench;

static occplan_status start_job(const bench *b, const job *work, size_t stream,
                                occplan_error *error)
{
    const void *kernel = NULL;
    TRY(occplan_device_kernel(b->device, "pipes", occplan_pipes_fatbin, work->name, &kernel, NULL,
                              error));
    occplan_launch launch = OCCPLAN_LAUNCH_INIT;
    launch.threads.x = work->threads;
    launch.grid.x = b->sms;
    /* The same carve-out for all, or one kernel would wait for the other. */
    launch.carveout = 100;
    TRY(occplan_cuda_status(occplan_configure_kernel(kernel, &launch), work->name, error));
    pipes_arguments values = {(pipes_record *)b->device->records[stream],
                              (float *)(b->device->records[stream] + DEVICE_MOST_BLOCKS - 1),
                              work->first_rounds, work->second_rounds};
    void *arguments[] = {&values};
    return occplan_cuda_status(
        occplan_launch_kernel(kernel, &launch, b->device->streams[stream], arguments), work->name,
        error);
}

typedef struct {
    uint64_t first, last;
    uint32_t warps;
} sm_span;

/* The median time over the SMs that got exactly one block of each job. */
static occplan_status run_jobs(bench *b, const job *jobs, size_t count, double *cycles,
                               occplan_error *error)
{
    for (size_t i = 0; i < count; i++)
        TRY(start_job(b, &jobs[i], i, error));
    size_t ids = (size_t)4 * b->sms;
    g_autofree sm_span *spans = g_new0(sm_span, ids);
    uint32_t expected_warps = 0;
    for (size_t i = 0; i < count; i++) {
        size_t warps = (size_t)b->sms * jobs[i].threads / 32;
        expected_warps += jobs[i].threads / 32;
        g_autofree occplan_block_record *records = NULL;
        TRY(occplan_fetch_records(b->device, i, warps, &records, error));
        for (const pipes_record *r = (pipes_record *)records; r < (pipes_record *)records + warps;
             r++) {
            sm_span *span = &spans[r->sm % ids];
            span->first = span->warps++ ? MIN(span->first, r->start_cycle) : r->start_cycle;
            span->last = MAX(span->last, r->end_cycle);
            b->tensor_fmas = r->tensor_fmas;
        }
    }
    g_autofree double *lengths = g_new(double, ids);
    size_t even = 0;
    for (size_t sm = 0; sm < ids; sm++)
        if (spans[sm].warps == expected_warps)
            lengths[even++] = (double)(spans[sm].last - spans[sm].first);
    if (even == 0)
        return FAIL(error, OCCPLAN_GPU_ERROR, "%s was not spread evenly; is the GPU shared?",
                    jobs->name);
    *cycles = occplan_median(lengths, even);
    return OCCPLAN_OK;
}

/* The fastest run: the first also loads the code, and other work only ever adds time. */
static occplan_status time_jobs(bench *b, const job *jobs, size_t count, double *cycles,
                                occplan_error *error)
{
    for (int i = 0; i < REPEATS; i++) {
        double once = 0;
        TRY(run_jobs(b, jobs, count, &once, error));
        *cycles = i ? MIN(*cycles, once) : once;
    }
    return OCCPLAN_OK;
}

static occplan_status measure_mix(bench *b, occplan_pipe_mix *mix, occplan_error *error)
{
    job alone[2];
    const char *names[2];
    for (size_t i = 0; i < 2; i++) {
        names[i] = unit_names[mix->pipes[i]];
        alone[i] = (job){"", PIPES_THREADS, ROUNDS * mix->instructions[i] / PIPES_ALONE, 0};
        g_snprintf(alone[i].name, sizeof alone[i].name, "alone_%s", names[i]);
        TRY(time_jobs(b, &alone[i], 1, &mix->alone_cycles[i], error));
        const uint32_t fmas[PIPE_COUNT] = {b->tensor_fmas, 32, 64, 16 * 64 * 16, 32};
        mix->fmas[i] =
            (double)ROUNDS * PIPES_GROUPS * WARPS * mix->instructions[i] * fmas[mix->pipes[i]];
    }
    job interleaved = {"", PIPES_THREADS, ROUNDS, 0};
    g_snprintf(interleaved.name, sizeof interleaved.name, "interleaved_%s_%u_%s_%u", names[0],
               mix->instructions[0], names[1], mix->instructions[1]);
    job split = {"", 2 * PIPES_THREADS, alone[0].first_rounds, alone[1].first_rounds};
    g_snprintf(split.name, sizeof split.name, "split_%s_%s", names[0], names[1]);
    TRY(time_jobs(b, &interleaved, 1, &mix->together_cycles[MIX_INTERLEAVED], error));
    TRY(time_jobs(b, &split, 1, &mix->together_cycles[MIX_BY_WARP], error));
    return time_jobs(b, alone, 2, &mix->together_cycles[MIX_TWO_KERNELS], error);
}

occplan_status occplan_measure_pipes(occplan_device *device, occplan_pipe_results *results,
                                     occplan_error *error)
{
    enum {
        Tensor = PIPE_TENSOR,
        Fp32 = PIPE_FP32,
        Fp16 = PIPE_FP16,
        Wgmma = PIPE_WGMMA,
        Chain = PIPE_FP32_CHAIN
    };
#define MIX(first, firsts, second, seconds)                                                        \
    {.pipes = {(occplan_pipe)first, (occplan_pipe)second}, .instructions = {firsts, seconds}},
    static const occplan_pipe_mix mixes[] = {PIPES_MIXES(MIX)};
    G_STATIC_ASSERT(G_N_ELEMENTS(mixes) <= PIPE_MOST_MIXES);

    g_autoptr(current_device) current = NULL;
    TRY(occplan_device_enter(device, &current, error));
    const occplan_gpu_info *info = occplan_gpu_describe(device->gpu);
    if (info->arch->major * 10 + info->arch->minor < 75)
        return FAIL(error, OCCPLAN_NO_GPU, "the kernels need compute capability 7.5, not %s",
                    info->arch->name);
    bench b = {device, info->sms, 0};
    *results = (occplan_pipe_results){0};
    for (size_t m = 0; m < G_N_ELEMENTS(mixes); m++) {
        if (mixes[m].pipes[0] == PIPE_WGMMA && !g_str_equal(info->arch->name, "9.0"))
            continue;
        occplan_pipe_mix *mix = &results->mixes[results->mix_count++];
        *mix = mixes[m];
        TRY(measure_mix(&b, mix, error));
        for (size_t i = 0; i < 2; i++)
            results->alone_rate[mix->pipes[i]] =
                MAX(results->alone_rate[mix->pipes[i]], mix->fmas[i] / mix->alone_cycles[i]);
    }
    return OCCPLAN_OK;
}
