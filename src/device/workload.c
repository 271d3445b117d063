/* Running the workloads of kernels/workloads.cu. */
#include "device/experiments.h"
#include "device/session.h"
#include "support/statistics.h"

#include "workloads.h"

#include <math.h>
#include <string.h>

extern const unsigned char occplan_workloads_fatbin[];

enum {
    REPEATS = 5,
    ROWS = MATMUL_TILES_DOWN * MATMUL_TILE_M,
    COLUMNS = MATMUL_TILES_ACROSS * MATMUL_TILE_N,
    MEMORY_BYTES = WORKLOAD_SLICES * WORKLOAD_SLICE_BYTES
};
G_STATIC_ASSERT((size_t)ROWS *COLUMNS * sizeof(float) <= MEMORY_BYTES);

struct occplan_workload {
    occplan_device *device;
    char *name;
    const void *kernel;
    occplan_launch launch;
    workload_arguments arguments;
    uint32_t *claims;
    int64_t local_bytes;
};

static occplan_status run_once(occplan_workload *w, uint32_t blocks, occplan_block_record **records,
                               occplan_error *error)
{
    occplan_launch launch = w->launch;
    launch.grid = (occplan_dim3){blocks, 1, 1};
    w->arguments.capacity = blocks;
    void *arguments[] = {&w->arguments};
    CUDA_TRY(cudaMemsetAsync(w->claims, 0, 2 * sizeof *w->claims, w->device->streams[0]));
    TRY(occplan_clear_records(w->device, 0, blocks, error));
    TRY(occplan_cuda_status(
        occplan_launch_kernel(w->kernel, &launch, w->device->streams[0], arguments), "the launch",
        error));
    return occplan_fetch_records(w->device, 0, blocks, records, error);
}

/* Random fp16 values of either sign, from 1/8 to 2, and the same as floats. */
static occplan_status upload_operand(GRand *random, size_t count, float **values,
                                     const void **on_device, occplan_error *error)
{
    g_autofree uint16_t *halves = g_new(uint16_t, count);
    *values = g_new(float, count);
    for (size_t i = 0; i < count; i++) {
        uint32_t bits = g_rand_int(random);
        uint32_t exponent = 12 + (bits >> 16) % 4;
        halves[i] = (uint16_t)((bits & 0x83ff) | exponent << 10);
        (*values)[i] = (bits & 0x8000 ? -1.0F : 1.0F) *
                       (float)((1024 + (bits & 0x3ff)) << exponent) * 0x1p-25F;
    }
    CUDA_TRY(cudaMalloc((void **)on_device, count * sizeof *halves));
    CUDA_TRY(
        cudaMemcpy((void *)*on_device, halves, count * sizeof *halves, cudaMemcpyHostToDevice));
    return OCCPLAN_OK;
}

/* The whole first tile and a scattering over all the others; an unwritten element is a NaN. */
static double relative_error(const float *a, const float *b, const float *c)
{
    double wrong = 0;
    double total = 0;
    for (size_t at = 0; at < (size_t)ROWS * COLUMNS; at++) {
        size_t row = at / COLUMNS;
        size_t column = at % COLUMNS;
        if (isnan(c[at]))
            return INFINITY;
        if ((row >= MATMUL_TILE_M || column >= MATMUL_TILE_N) && at % 101)
            continue;
        double sum = 0;
        for (size_t k = 0; k < MATMUL_K; k++)
            sum += (double)a[row * MATMUL_K + k] * b[column * MATMUL_K + k];
        wrong += (c[at] - sum) * (c[at] - sum);
        total += sum * sum;
    }
    return sqrt(wrong / total);
}

static occplan_status check_matmul(occplan_workload *w, double *inaccuracy, occplan_error *error)
{
    g_autoptr(GRand) random = g_rand_new();
    g_autofree float *a = NULL;
    g_autofree float *b = NULL;
    TRY(upload_operand(random, (size_t)ROWS * MATMUL_K, &a, &w->arguments.a, error));
    TRY(upload_operand(random, (size_t)COLUMNS * MATMUL_K, &b, &w->arguments.b, error));
    CUDA_TRY(cudaMemset(w->arguments.memory, 0xff, MEMORY_BYTES));
    CUDA_TRY(cudaDeviceSynchronize());
    g_autofree occplan_block_record *records = NULL;
    TRY(run_once(w, MATMUL_TILES_DOWN * MATMUL_TILES_ACROSS, &records, error));
    g_autofree float *c = g_new(float, (size_t)ROWS *COLUMNS);
    CUDA_TRY(
        cudaMemcpy(c, w->arguments.memory, sizeof *c * ROWS * COLUMNS, cudaMemcpyDeviceToHost));
    *inaccuracy = relative_error(a, b, c);
    if (!(*inaccuracy < 1e-4))
        return FAIL(error, OCCPLAN_GPU_ERROR, "the matmul differs from the CPU's by %g",
                    *inaccuracy);
    return OCCPLAN_OK;
}

static occplan_status prepare(occplan_workload *w, double *inaccuracy, occplan_error *error)
{
    g_autoptr(current_device) current = NULL;
    TRY(occplan_device_enter(w->device, &current, error));
    const occplan_arch *arch = occplan_gpu_describe(w->device->gpu)->arch;
    if (arch->major * 10 + arch->minor < 75)
        return FAIL(error, OCCPLAN_NO_GPU, "the workloads need compute capability 7.5, not %s",
                    arch->name);
    bool is_matmul = strcmp(w->name, "matmul") == 0;
    occplan_launch *launch = &w->launch;
    uint64_t threads = occplan_dim3_count(launch->threads);
    /* The kernels have no static shared memory, and index threads by x alone. */
    launch->smem += launch->static_smem + launch->smem_per_thread * threads;
    launch->static_smem = launch->smem_per_thread = 0;
    launch->threads = (occplan_dim3){(uint32_t)((threads + 31) / 32 * 32), 1, 1};
    launch->barriers = 1;
    if (is_matmul && (threads != MATMUL_THREADS || launch->smem < MATMUL_SMEM))
        return BAD_INPUT(error, "the matmul workload needs --threads %d and --smem %d or more",
                         MATMUL_THREADS, MATMUL_SMEM);
    g_autofree char *symbol = g_strdelimit(g_strconcat("workload_", w->name, NULL), "-", '_');
    TRY(occplan_device_kernel(w->device, "workloads", occplan_workloads_fatbin, symbol, &w->kernel,
                              NULL, error));
    struct cudaFuncAttributes attributes;
    CUDA_TRY(cudaFuncGetAttributes(&attributes, w->kernel));
    launch->regs = (uint32_t)attributes.numRegs;
    w->local_bytes = (int64_t)attributes.localSizeBytes;
    TRY(occplan_cuda_status(occplan_configure_kernel(w->kernel, launch), "cudaFuncSetAttribute",
                            error));
    CUDA_TRY(cudaMalloc(&w->arguments.memory, MEMORY_BYTES));
    CUDA_TRY(cudaMalloc((void **)&w->claims, 2 * sizeof *w->claims));
    w->arguments.records = w->device->records[0];
    *inaccuracy = -1;
    return is_matmul ? check_matmul(w, inaccuracy, error) : OCCPLAN_OK;
}

occplan_status occplan_workload_open(occplan_device *device, const char *name,
                                     occplan_launch *launch, double *inaccuracy,
                                     occplan_workload **workload, occplan_error *error)
{
    occplan_workload *w = g_new(occplan_workload, 1);
    *w = (occplan_workload){.device = device, .name = g_strdup(name), .launch = *launch};
    occplan_status status = prepare(w, inaccuracy, error);
    *launch = w->launch;
    if (status == OCCPLAN_OK)
        *workload = w;
    else
        occplan_workload_close(w);
    return status;
}

void occplan_workload_close(occplan_workload *workload)
{
    if (!workload)
        return;
    g_autoptr(current_device) current = NULL;
    if (occplan_device_enter(workload->device, &current, NULL) == OCCPLAN_OK) {
        cudaFree(workload->arguments.memory);
        cudaFree((void *)workload->arguments.a);
        cudaFree((void *)workload->arguments.b);
        cudaFree(workload->claims);
    }
    g_free(workload->name);
    g_free(workload);
}

occplan_status occplan_workload_run(occplan_workload *w, uint32_t blocks, uint64_t solo_ns,
                                    occplan_trace **trace, occplan_error *error)
{
    if (blocks == 0 || blocks > DEVICE_MOST_BLOCKS)
        return BAD_INPUT(error, "grid: a workload runs 1 to %d blocks", DEVICE_MOST_BLOCKS);
    g_autoptr(current_device) current = NULL;
    TRY(occplan_device_enter(w->device, &current, error));
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(g_free);
    double spans[REPEATS] = {0};
    w->arguments.claims = NULL;
    for (size_t i = 0; i < REPEATS; i++) {
        occplan_block_record *records = NULL;
        TRY(run_once(w, blocks, &records, error));
        g_ptr_array_add(runs, records);
        count_times_from(earliest_start(records, blocks), records, blocks);
        for (size_t block = 0; block < blocks; block++)
            spans[i] = MAX(spans[i], (double)records[block].end_ns);
    }
    double middle = occplan_median(spans, REPEATS);
    size_t chosen = 0;
    while (chosen + 1 < REPEATS && spans[chosen] != middle)
        chosen++;
    occplan_launch launch = w->launch;
    launch.grid = (occplan_dim3){blocks, 1, 1};
    occplan_trace draft = OCCPLAN_TRACE_INIT;
    draft.gpu = w->device->gpu;
    draft.launch = &launch;
    draft.source = "sweep";
    draft.kernel = w->name;
    draft.driver = w->device->driver_version;
    draft.blocks = runs->pdata[chosen];
    draft.block_count = blocks;
    draft.solo_ns = solo_ns;
    draft.local_bytes = w->local_bytes;
    occplan_ask_runtime(w->kernel, &launch, &draft);
    return occplan_trace_new(&draft, trace, error);
}

occplan_status occplan_workload_run_on(occplan_workload *w, uint32_t first_sm, uint32_t second_sm,
                                       uint64_t *nanoseconds, occplan_error *error)
{
    g_autoptr(current_device) current = NULL;
    TRY(occplan_device_enter(w->device, &current, error));
    w->arguments.chosen_sms[0] = first_sm;
    w->arguments.chosen_sms[1] = second_sm;
    /* Enough blocks that one lands on every SM. */
    uint32_t blocks = 4 * occplan_gpu_describe(w->device->gpu)->sms;
    size_t wanted = first_sm == second_sm ? 1 : 2;
    double times[REPEATS] = {0};
    size_t good = 0;
    w->arguments.claims = w->claims;
    for (size_t attempt = 0; attempt < (size_t)2 * REPEATS && good < REPEATS; attempt++) {
        g_autofree occplan_block_record *records = NULL;
        TRY(run_once(w, blocks, &records, error));
        size_t worked = 0;
        times[good] = 0;
        for (size_t i = 0; i < blocks; i++) {
            worked += records[i].start_ns != 0;
            times[good] = MAX(times[good], (double)(records[i].end_ns - records[i].start_ns));
        }
        good += worked == wanted;
    }
    *nanoseconds = (uint64_t)occplan_median(times, good);
    return OCCPLAN_OK;
}
