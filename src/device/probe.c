/* Probes: one kernel that holds its SM, or two at once. */
#include "device/probe_source.h"
#include "device/session.h"

#include <inttypes.h>

enum {
    HOLD_NS = 200000,
    SHORTEST_HOLD_NS = 20000,
    /* The second kernel's blocks must come and go while the first one's stay. */
    FIRST_HOLD_NS = 1500000,
    SECOND_HOLD_NS = 80000,
    ATTEMPTS = 3
};

/* A large grid holds for less, so that even one block per SM gets through it in about this long. */
static const uint64_t RUN_NS = 1000000000;

typedef struct {
    occplan_launch launch;
    occplan_trace draft;
    const void *kernel; /* NULL once refused */
    char *refusal;
    occplan_block_record *records;
    size_t stream;
} probe;

static void probe_clear(probe *p)
{
    g_free(p->refusal);
    g_free(p->records);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(probe, probe_clear)

static void note_refusal(probe *p, cudaError_t status)
{
    if (status == cudaSuccess)
        return;
    p->refusal = g_strdup_printf("%s (%d): %s", cudaGetErrorName(status), (int)status,
                                 cudaGetErrorString(status));
    p->kernel = NULL;
}

static occplan_dim3 grid_of_clusters(const occplan_launch *launch, uint64_t blocks)
{
    occplan_dim3 cluster = launch->cluster.x ? launch->cluster : (occplan_dim3){1, 1, 1};
    uint64_t clusters = MAX(1, blocks / occplan_dim3_count(cluster));
    return (occplan_dim3){(uint32_t)(clusters * cluster.x), cluster.y, cluster.z};
}

static occplan_status choose_grid(const occplan_device *device, occplan_launch *launch,
                                  occplan_error *error)
{
    const occplan_gpu_info *info = occplan_gpu_describe(device->gpu);
    occplan_residency residency = OCCPLAN_RESIDENCY_INIT;
    TRY(occplan_compute_residency(device->gpu, launch, &residency, error));
    /* A grid that should be refused is tried as it is. */
    bool faulty = residency.blocks_per_sm && !residency.launchable;
    if (launch->grid.x && (faulty || occplan_dim3_count(launch->grid) <= DEVICE_MOST_BLOCKS))
        return OCCPLAN_OK;
    uint64_t blocks = (uint64_t)info->sms * (info->arch->max_blocks_per_sm + 2);
    if (launch->cooperative) {
        uint32_t per_sm = MIN(residency.api_blocks_per_sm, residency.blocks_per_sm);
        blocks = MIN(residency.concurrent_blocks, (uint64_t)info->sms * per_sm);
    }
    launch->grid = grid_of_clusters(launch, MIN(blocks, DEVICE_MOST_BLOCKS));
    return OCCPLAN_OK;
}

static occplan_status load(occplan_device *device, probe *p, occplan_error *error)
{
    const occplan_arch *arch = occplan_gpu_describe(device->gpu)->arch;
    if (p->launch.regs > arch->max_regs_per_thread) {
        p->refusal = g_strdup_printf("no kernel can be compiled with %u registers", p->launch.regs);
        return OCCPLAN_OK;
    }
    g_autofree char *source = occplan_probe_source(arch, &p->launch);
    /* Attributes belong to the kernel, so each stream has its own copy. */
    g_autofree char *key = g_strdup_printf("%zu %s", p->stream, source);
    TRY(occplan_device_kernel(device, key, source, "probe", &p->kernel, &p->refusal, error));
    if (!p->kernel)
        return OCCPLAN_OK;
    struct cudaFuncAttributes attributes;
    CUDA_TRY(cudaFuncGetAttributes(&attributes, p->kernel));
    p->launch.regs = (uint32_t)attributes.numRegs;
    p->launch.static_smem = attributes.sharedSizeBytes;
    return OCCPLAN_OK;
}

static occplan_status prepare(occplan_device *device, const occplan_launch *launch, size_t stream,
                              probe *p, occplan_error *error)
{
    const occplan_gpu_info *info = occplan_gpu_describe(device->gpu);
    g_autoptr(occplan_plan) plan = NULL;
    TRY(occplan_plan_launch(device->gpu, launch, &plan, error));
    if (plan->launch->tmem_columns)
        return BAD_INPUT(error, "tmem_columns: the probe kernel cannot allocate tensor memory");
    *p = (probe){.launch = *plan->launch, .draft = OCCPLAN_TRACE_INIT, .stream = stream};
    if (occplan_dim3_count(p->launch.cluster) == 1 && !info->arch->max_cluster_portable)
        p->launch.cluster = (occplan_dim3){0, 0, 0};
    TRY(load(device, p, error));
    TRY(choose_grid(device, &p->launch, error));
    p->draft.gpu = device->gpu;
    p->draft.launch = &p->launch;
    p->draft.source = "probe";
    p->draft.driver = device->driver_version;
    p->draft.block_count = MIN(occplan_dim3_count(p->launch.grid), DEVICE_MOST_BLOCKS);
    p->draft.hold_ns = CLAMP(RUN_NS * info->sms / p->draft.block_count, SHORTEST_HOLD_NS, HOLD_NS);
    if (p->kernel)
        note_refusal(p, occplan_configure_kernel(p->kernel, &p->launch));
    if (p->kernel)
        occplan_ask_runtime(p->kernel, &p->launch, &p->draft);
    return OCCPLAN_OK;
}

/* With a capacity of 0, the blocks leave at once. */
static void start(const occplan_device *device, probe *p, uint64_t capacity)
{
    uint64_t never = 0;
    void *arguments[] = {(void *)&device->records[p->stream], &capacity, &p->draft.hold_ns, &never};
    if (p->kernel)
        note_refusal(
            p, occplan_launch_kernel(p->kernel, &p->launch, device->streams[p->stream], arguments));
}

static occplan_status run(occplan_device *device, probe *probes, size_t count,
                          occplan_trace **traces, occplan_error *error)
{
    /* A first launch loads code and may resize the stack, which waits for every stream. */
    for (size_t i = 0; i < count; i++) {
        if (count > 1)
            start(device, &probes[i], 0);
        TRY(occplan_clear_records(device, i, probes[i].draft.block_count, error));
    }
    for (size_t i = 0; i < count; i++)
        start(device, &probes[i], probes[i].draft.block_count);
    uint64_t origin = UINT64_MAX;
    for (probe *p = probes; p < probes + count; p++) {
        p->draft.block_count = p->kernel ? p->draft.block_count : 0;
        g_clear_pointer(&p->records, g_free);
        TRY(occplan_fetch_records(device, p->stream, p->draft.block_count, &p->records, error));
        origin = MIN(origin, occplan_records_origin(p->records, p->draft.block_count));
    }
    for (size_t i = 0; i < count; i++) {
        occplan_shift_records(probes[i].records, probes[i].draft.block_count, origin);
        probes[i].draft.blocks = probes[i].records;
        probes[i].draft.launch_error = probes[i].refusal;
        g_clear_pointer(&traces[i], occplan_trace_free);
        TRY(occplan_trace_new(&probes[i].draft, &traces[i], error));
    }
    return OCCPLAN_OK;
}

/* A desktop or another job may interrupt one run and spare the next. */
static occplan_status run_until_undisturbed(occplan_device *device, probe *probes, size_t count,
                                            occplan_trace **results[], occplan_error *error)
{
    occplan_trace *traces[2] = {NULL, NULL};
    occplan_status status = OCCPLAN_OK;
    bool disturbed = true;
    for (int attempt = 0; attempt < ATTEMPTS && disturbed && status == OCCPLAN_OK; attempt++) {
        status = run(device, probes, count, traces, error);
        disturbed = false;
        for (size_t i = 0; i < count && status == OCCPLAN_OK; i++)
            disturbed = disturbed || occplan_trace_summarize(traces[i])->disturbed;
    }
    for (size_t i = 0; i < count; i++)
        if (status == OCCPLAN_OK)
            *results[i] = traces[i];
        else
            occplan_trace_free(traces[i]);
    return status;
}

static occplan_status probe_one(occplan_device *device, const occplan_launch *launch,
                                occplan_trace **trace, occplan_error *error)
{
    g_auto(probe) p = {0};
    occplan_device_trim_kernels(device);
    TRY(prepare(device, launch, 0, &p, error));
    return run_until_undisturbed(device, &p, 1, &trace, error);
}

occplan_status occplan_device_probe(occplan_device *device, const occplan_launch *launch,
                                    occplan_trace **trace, occplan_error *error)
{
    if (!trace)
        return BAD_INPUT(error, "the output is NULL");
    TRY(occplan_device_enter(device, error));
    return occplan_device_leave(device, probe_one(device, launch, trace, error));
}

static occplan_status probe_two(occplan_device *device, const occplan_launch *first,
                                const occplan_launch *second, probe probes[2],
                                occplan_trace **results[2], occplan_error *error)
{
    occplan_device_trim_kernels(device);
    TRY(prepare(device, first, 0, &probes[0], error));
    TRY(prepare(device, second, 1, &probes[1], error));
    const occplan_gpu_info *info = occplan_gpu_describe(device->gpu);
    /* Two blocks more than fit are as good as any number, and keep the run short. */
    uint64_t most = (uint64_t)info->sms * (info->arch->max_blocks_per_sm + 2);
    uint64_t blocks = first->grid.x ? MIN(occplan_dim3_count(first->grid), most) : info->sms;
    probes[0].launch.grid = grid_of_clusters(&probes[0].launch, blocks);
    probes[1].launch.grid = grid_of_clusters(&probes[1].launch, most);
    for (size_t i = 0; i < 2; i++) {
        probes[i].draft.block_count = occplan_dim3_count(probes[i].launch.grid);
        probes[i].draft.hold_ns = i == 0 ? FIRST_HOLD_NS : SECOND_HOLD_NS;
        if (probes[i].draft.block_count > DEVICE_MOST_BLOCKS)
            return BAD_INPUT(error, "cluster: too large to probe");
    }
    return run_until_undisturbed(device, probes, 2, results, error);
}

occplan_status occplan_device_probe_pair(occplan_device *device, const occplan_launch *first,
                                         const occplan_launch *second, occplan_trace **first_trace,
                                         occplan_trace **second_trace, occplan_error *error)
{
    if (!first_trace || !second_trace)
        return BAD_INPUT(error, "an output is NULL");
    TRY(occplan_device_enter(device, error));
    probe probes[2] = {0};
    occplan_trace **results[] = {first_trace, second_trace};
    occplan_status status = probe_two(device, first, second, probes, results, error);
    probe_clear(&probes[0]);
    probe_clear(&probes[1]);
    return occplan_device_leave(device, status);
}
