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
    occplan_trace *trace; /* of the latest run */
    size_t stream;
} probe;

static void probe_clear(probe *p)
{
    g_free(p->refusal);
    g_free(p->records);
    occplan_trace_free(p->trace);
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

static occplan_status run(occplan_device *device, probe *const *probes, size_t count,
                          occplan_error *error)
{
    /* A first launch loads code and may resize the stack, which waits for every stream. */
    for (size_t i = 0; i < count; i++) {
        if (count > 1)
            start(device, probes[i], 0);
        TRY(occplan_clear_records(device, i, probes[i]->draft.block_count, error));
    }
    for (size_t i = 0; i < count; i++)
        start(device, probes[i], probes[i]->draft.block_count);
    uint64_t origin = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        probe *p = probes[i];
        p->draft.block_count = p->kernel ? p->draft.block_count : 0;
        g_clear_pointer(&p->records, g_free);
        TRY(occplan_fetch_records(device, p->stream, p->draft.block_count, &p->records, error));
        origin = MIN(origin, earliest_start(p->records, p->draft.block_count));
    }
    for (size_t i = 0; i < count; i++) {
        probe *p = probes[i];
        count_times_from(origin, p->records, p->draft.block_count);
        p->draft.blocks = p->records;
        p->draft.launch_error = p->refusal;
        g_clear_pointer(&p->trace, occplan_trace_free);
        TRY(occplan_trace_new(&p->draft, &p->trace, error));
    }
    return OCCPLAN_OK;
}

/* A desktop or another job may interrupt one run and spare the next. */
static occplan_status run_until_undisturbed(occplan_device *device, probe *const *probes,
                                            size_t count, occplan_error *error)
{
    bool disturbed = true;
    for (int attempt = 0; attempt < ATTEMPTS && disturbed; attempt++) {
        TRY(run(device, probes, count, error));
        disturbed = false;
        for (size_t i = 0; i < count; i++)
            disturbed = disturbed || occplan_trace_summarize(probes[i]->trace)->disturbed;
    }
    return OCCPLAN_OK;
}

occplan_status occplan_device_probe(occplan_device *device, const occplan_launch *launch,
                                    occplan_trace **trace, occplan_error *error)
{
    if (!trace)
        return BAD_INPUT(error, "the output is NULL");
    g_autoptr(current_device) current = NULL;
    TRY(occplan_device_enter(device, &current, error));
    g_auto(probe) p = {0};
    occplan_device_trim_kernels(device);
    TRY(prepare(device, launch, 0, &p, error));
    TRY(run_until_undisturbed(device, (probe *[]){&p}, 1, error));
    *trace = g_steal_pointer(&p.trace);
    return OCCPLAN_OK;
}

occplan_status occplan_device_probe_pair(occplan_device *device, const occplan_launch *first,
                                         const occplan_launch *second, occplan_trace **first_trace,
                                         occplan_trace **second_trace, occplan_error *error)
{
    if (!first_trace || !second_trace)
        return BAD_INPUT(error, "an output is NULL");
    g_autoptr(current_device) current = NULL;
    TRY(occplan_device_enter(device, &current, error));
    g_auto(probe) host = {0};
    g_auto(probe) guest = {0};
    probe *const probes[] = {&host, &guest};
    occplan_device_trim_kernels(device);
    TRY(prepare(device, first, 0, &host, error));
    TRY(prepare(device, second, 1, &guest, error));
    const occplan_gpu_info *info = occplan_gpu_describe(device->gpu);
    /* Two blocks more than fit are as good as any number, and keep the run short. */
    uint64_t most = (uint64_t)info->sms * (info->arch->max_blocks_per_sm + 2);
    uint64_t blocks = first->grid.x ? MIN(occplan_dim3_count(first->grid), most) : info->sms;
    host.launch.grid = grid_of_clusters(&host.launch, blocks);
    guest.launch.grid = grid_of_clusters(&guest.launch, most);
    for (size_t i = 0; i < 2; i++) {
        probes[i]->draft.block_count = occplan_dim3_count(probes[i]->launch.grid);
        probes[i]->draft.hold_ns = i == 0 ? FIRST_HOLD_NS : SECOND_HOLD_NS;
        if (probes[i]->draft.block_count > DEVICE_MOST_BLOCKS)
            return BAD_INPUT(error, "cluster: too large to probe");
    }
    TRY(run_until_undisturbed(device, probes, 2, error));
    *first_trace = g_steal_pointer(&host.trace);
    *second_trace = g_steal_pointer(&guest.trace);
    return OCCPLAN_OK;
}
