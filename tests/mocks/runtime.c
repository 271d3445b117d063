/* A synthetic CUDA runtime with one GPU, for src/device to be tested against where there is none.
 * Its blocks run in even waves, as many at once as NVIDIA's occupancy header allows.
 *
 * SYNTHETIC_GPU=hopper chooses a small chip with clusters over a Titan RTX. SYNTHETIC_FAULT names
 * a call that fails, or a quirk: one_more, shared_tpc, one_sm or zero_product. */
#include "pipes.h"
#include "workloads.h"

#include <cuda.h>
#include <cuda_occupancy.h>
#include <cuda_runtime_api.h>
#include <glib.h>
#include <occplan/trace.h>

enum {
    GROUP_SMS = 10, /* Hopper's SMs that can share a cluster */
    WORK_NS = 100000,
    GAP_NS = 10000,
    CYCLES_PER_ROUND = 1024
};

typedef struct {
    char name[64];
    int regs, static_smem, barriers, max_threads, max_smem, carveout;
} kernel;

typedef struct {
    const char *ptx; /* NULL for a fatbin */
    GHashTable *kernels;
} library;

static int current_contexts;
static GPtrArray *memory;

static bool has(const char *fault)
{
    return g_strcmp0(g_getenv("SYNTHETIC_FAULT"), fault) == 0;
}

#define MAY_FAIL()                                                                                 \
    if (has(__func__))                                                                             \
    return cudaErrorUnknown

/* Without one, the real runtime would work in the caller's context. */
#define IN_CONTEXT()                                                                               \
    g_assert_cmpint(current_contexts, ==, 1);                                                      \
    MAY_FAIL()

static cudaOccDeviceProp chip(void)
{
    if (g_strcmp0(g_getenv("SYNTHETIC_GPU"), "hopper") == 0)
        return (cudaOccDeviceProp){9,  0,     1024,   2048, 65536,  65536,
                                   32, 49152, 233472, 30,   232448, 1024};
    return (cudaOccDeviceProp){7, 5, 1024, 1024, 65536, 65536, 32, 49152, 65536, 72, 65536, 0};
}

static CUresult push_context(void)
{
    current_contexts++;
    return CUDA_SUCCESS;
}

static CUresult pop_context(void)
{
    current_contexts--;
    return CUDA_SUCCESS;
}

static CUresult create_context(void **context)
{
    if (has("cuCtxCreate"))
        return CUDA_ERROR_OUT_OF_MEMORY;
    *context = memory = g_ptr_array_new_with_free_func(g_free);
    return push_context();
}

static CUresult destroy_context(void)
{
    g_assert_cmpint(current_contexts, ==, 0);
    g_clear_pointer(&memory, g_ptr_array_unref);
    return CUDA_SUCCESS;
}

static CUresult load_library(library **loaded, const char *image, const CUjit_option *options,
                             void **values)
{
    if (has("cuLibraryLoadData") && options[0] == CU_JIT_ERROR_LOG_BUFFER) {
        g_strlcpy(values[0], "a made-up complaint\nand its details", (size_t)values[1]);
        return CUDA_ERROR_INVALID_PTX;
    }
    *loaded = g_new(library, 1);
    **loaded = (library){g_str_has_prefix(image, "//") ? image : NULL,
                         g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free)};
    return CUDA_SUCCESS;
}

static CUresult unload_library(library *loaded)
{
    g_hash_table_unref(loaded->kernels);
    g_free(loaded);
    return CUDA_SUCCESS;
}

static int figure_after(const char *ptx, const char *words, int otherwise)
{
    const char *at = ptx ? strstr(ptx, words) : NULL;
    return at ? (int)g_ascii_strtoll(at + strlen(words), NULL, 10) : otherwise;
}

static CUresult get_kernel(kernel **found, library *loaded, const char *name)
{
    if ((*found = g_hash_table_lookup(loaded->kernels, name)))
        return CUDA_SUCCESS;
    kernel *k = *found = g_new(kernel, 1);
    *k = (kernel){.regs = figure_after(loaded->ptx, ".maxnreg ", 16),
                  .static_smem = figure_after(loaded->ptx, "fixed[", 0),
                  .barriers = figure_after(loaded->ptx, "bar.sync ", -1) + 1,
                  .max_threads = figure_after(loaded->ptx, ".maxntid ", 1024)};
    g_strlcpy(k->name, name, sizeof k->name);
    g_hash_table_insert(loaded->kernels, k->name, k);
    return CUDA_SUCCESS;
}

static CUresult get_error_name(CUresult result, const char **name)
{
    *name = result == CUDA_ERROR_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY" : NULL;
    return CUDA_SUCCESS;
}

static CUresult find_call(const char *name, void **address)
{
    const struct {
        const char *name;
        void *address;
    } calls[] = {{"cuCtxCreate", create_context},     {"cuCtxDestroy", destroy_context},
                 {"cuCtxPushCurrent", push_context},  {"cuCtxPopCurrent", pop_context},
                 {"cuLibraryLoadData", load_library}, {"cuLibraryUnload", unload_library},
                 {"cuLibraryGetKernel", get_kernel},  {"cuGetErrorName", get_error_name}};
    for (size_t i = 0; i < G_N_ELEMENTS(calls) && !has("cuGetProcAddress"); i++)
        if (g_str_equal(calls[i].name, name))
            *address = calls[i].address;
    return CUDA_SUCCESS;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): NVIDIA's differ by version. */

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **address, unsigned version,
                                             unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *status)
{
    (void)name, (void)version, (void)flags, (void)status;
    *address = find_call;
    return cudaSuccess;
}

cudaError_t cudaGetLastError(void)
{
    return cudaSuccess;
}

const char *cudaGetErrorName(cudaError_t error)
{
    return error == cudaErrorInvalidValue                ? "cudaErrorInvalidValue"
           : error == cudaErrorCooperativeLaunchTooLarge ? "cudaErrorCooperativeLaunchTooLarge"
                                                         : "cudaErrorUnknown";
}

const char *cudaGetErrorString(cudaError_t error)
{
    (void)error;
    return "a made-up error";
}

cudaError_t cudaDriverGetVersion(int *version)
{
    *version = 12080;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    MAY_FAIL();
    *count = 1;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *p, int device)
{
    (void)device;
    MAY_FAIL();
    cudaOccDeviceProp c = chip();
    *p = (struct cudaDeviceProp){.major = c.computeMajor,
                                 .minor = c.computeMinor,
                                 .multiProcessorCount = c.numSms,
                                 .maxThreadsPerBlock = c.maxThreadsPerBlock,
                                 .maxThreadsPerMultiProcessor = c.maxThreadsPerMultiprocessor,
                                 .maxBlocksPerMultiProcessor = c.maxThreadsPerMultiprocessor / 64,
                                 .regsPerBlock = c.regsPerBlock,
                                 .regsPerMultiprocessor = c.regsPerMultiprocessor,
                                 .sharedMemPerBlock = c.sharedMemPerBlock,
                                 .sharedMemPerBlockOptin = c.sharedMemPerBlockOptin,
                                 .sharedMemPerMultiprocessor = c.sharedMemPerMultiprocessor,
                                 .reservedSharedMemPerBlock = c.reservedSharedMemPerBlock,
                                 .cooperativeLaunch = 1,
                                 .memoryBusWidth = 384,
                                 .l2CacheSize = 6 << 20};
    g_strlcpy(p->name, c.computeMajor == 9 ? "Synthetic Hopper" : "NVIDIA TITAN RTX",
              sizeof p->name);
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr which, int device)
{
    (void)device;
    *value = which == cudaDevAttrClockRate ? 1770000 : 7000000;
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    IN_CONTEXT();
    *stream = flags == cudaStreamNonBlocking ? (cudaStream_t)stream : NULL;
    return cudaSuccess;
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    static unsigned queries;
    IN_CONTEXT();
    return stream && queries++ % 3 == 0 ? cudaErrorNotReady : cudaSuccess;
}

cudaError_t cudaDeviceSynchronize(void)
{
    IN_CONTEXT();
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **address, size_t bytes)
{
    IN_CONTEXT();
    g_ptr_array_add(memory, *address = g_malloc(bytes));
    return cudaSuccess;
}

cudaError_t cudaFree(void *address)
{
    IN_CONTEXT();
    g_assert_true(!address || g_ptr_array_remove(memory, address));
    return cudaSuccess;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind)
{
    (void)kind;
    IN_CONTEXT();
    if (bytes)
        memcpy(to, from, bytes);
    return cudaSuccess;
}

cudaError_t cudaMemset(void *address, int value, size_t bytes)
{
    IN_CONTEXT();
    memset(address, value, bytes);
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *address, int value, size_t bytes, cudaStream_t stream)
{
    (void)stream;
    return cudaMemset(address, value, bytes);
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *function)
{
    IN_CONTEXT();
    const kernel *k = function;
    *attributes =
        (struct cudaFuncAttributes){.numRegs = k->regs, .sharedSizeBytes = (size_t)k->static_smem};
    return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *function, enum cudaFuncAttribute which, int value)
{
    IN_CONTEXT();
    kernel *k = (kernel *)function;
    if (which == cudaFuncAttributePreferredSharedMemoryCarveout)
        k->carveout = value;
    if (which != cudaFuncAttributeMaxDynamicSharedMemorySize)
        return cudaSuccess;
    if (value + k->static_smem > (int)chip().sharedMemPerBlockOptin)
        return cudaErrorInvalidValue;
    k->max_smem = value;
    return cudaSuccess;
}

static int blocks_per_sm(const kernel *k, int threads, size_t smem, int carveout)
{
    cudaOccDeviceProp c = chip();
    cudaOccFuncAttributes attributes = {.maxThreadsPerBlock = k->max_threads,
                                        .numRegs = k->regs,
                                        .sharedSizeBytes = (size_t)k->static_smem,
                                        .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
                                        .maxDynamicSharedSizeBytes = (size_t)k->max_smem,
                                        .numBlockBarriers = k->barriers};
    cudaOccDeviceState state = {.carveoutConfig = carveout};
    cudaOccResult result = {0};
    cudaOccMaxActiveBlocksPerMultiprocessor(&result, &c, &attributes, &state, threads, smem);
    return smem > (size_t)k->max_smem || threads > k->max_threads
               ? 0
               : result.activeBlocksPerMultiprocessor;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *function,
                                                          int threads, size_t smem)
{
    IN_CONTEXT();
    *blocks = blocks_per_sm(function, threads, smem, ((const kernel *)function)->carveout);
    return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveClusters(int *count, const void *function,
                                           const cudaLaunchConfig_t *config)
{
    (void)count, (void)function, (void)config;
    return cudaErrorNotSupported;
}

typedef struct {
    uint32_t blocks, threads, cluster, per_sm, sms;
} shape;

/* A cluster has neighbouring SMs of one group, and each wave begins one SM further on. */
static occplan_block_record place(shape s, uint32_t block, uint64_t start, uint64_t hold)
{
    uint32_t groups = s.sms / GROUP_SMS;
    uint32_t usable = s.cluster > 1 ? GROUP_SMS / s.cluster * s.cluster : 0;
    uint32_t row = usable ? groups * usable : s.sms;
    uint32_t wave = block / (row * s.per_sm);
    uint32_t sm = block % row;
    if (usable)
        sm = sm / usable * GROUP_SMS + (sm % usable + wave) % GROUP_SMS;
    start += wave * (hold + GAP_NS);
    return (occplan_block_record){.start_ns = start, .end_ns = start + hold, .sm = sm};
}

static void run_probe(shape s, void **arguments)
{
    occplan_block_record *records = *(void **)arguments[0];
    for (uint32_t i = 0; i < MIN(s.blocks, *(uint64_t *)arguments[1]); i++)
        records[i] = place(s, i, GAP_NS, *(uint64_t *)arguments[2]);
}

/* Blocks take turns among the TPCs. With the quirk, two that share one take twice as long. */
static void run_workload(shape s, const workload_arguments *given)
{
    occplan_block_record *records = given->records;
    uint32_t tpcs = s.sms / 2;
    uint64_t shared_ns = has("shared_tpc") ? 2 * WORK_NS : WORK_NS;
    const uint32_t *chosen = given->chosen_sms;
    if (given->claims) {
        bool two = chosen[0] != chosen[1];
        for (int i = 0; i <= two; i++)
            records[chosen[i]] = place(s, chosen[i], GAP_NS,
                                       two && chosen[0] / 2 == chosen[1] / 2 ? shared_ns : WORK_NS);
        return;
    }
    for (uint32_t i = 0; i < s.blocks; i++) {
        records[i] = place(s, i, GAP_NS, shared_ns);
        uint32_t turn = records[i].sm;
        records[i].sm = turn % tpcs * 2 + turn / tpcs;
        if (turn < tpcs && i + tpcs >= s.blocks)
            records[i].end_ns = records[i].start_ns + WORK_NS;
    }
}

/* Every round takes as long, whatever runs beside it. */
static void run_pipes(shape s, const pipes_arguments *given)
{
    uint32_t warps = s.threads / 32;
    uint64_t cycles = (uint64_t)MAX(given->first_rounds, given->second_rounds) * CYCLES_PER_ROUND;
    for (uint32_t i = 0; i < s.blocks * warps; i++)
        given->records[i] = (pipes_record){1, 1 + cycles, has("one_sm") ? 0 : i / warps, 128};
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *function,
                                void **arguments)
{
    IN_CONTEXT();
    const kernel *k = function;
    shape s = {.blocks = config->gridDim.x * config->gridDim.y * config->gridDim.z,
               .threads = config->blockDim.x * config->blockDim.y * config->blockDim.z,
               .sms = (uint32_t)chip().numSms};
    s.per_sm = (uint32_t)blocks_per_sm(k, (int)s.threads, config->dynamicSmemBytes, k->carveout);
    if (!s.per_sm)
        return cudaErrorInvalidValue;
    for (const cudaLaunchAttribute *a = config->attrs; a < config->attrs + config->numAttrs; a++)
        if (a->id == cudaLaunchAttributeClusterDimension)
            s.cluster = a->val.clusterDim.x;
        else if (a->id == cudaLaunchAttributeCooperative && s.blocks > s.per_sm * s.sms)
            return cudaErrorCooperativeLaunchTooLarge;
    s.per_sm += has("one_more");
    if (g_str_equal(k->name, "probe"))
        run_probe(s, arguments);
    else if (g_str_has_prefix(k->name, "workload_"))
        run_workload(s, arguments[0]);
    else if (!g_str_equal(k->name, "empty"))
        run_pipes(s, arguments[0]);
    if (g_str_equal(k->name, "workload_matmul") && has("zero_product"))
        memset(((workload_arguments *)arguments[0])->memory, 0,
               (size_t)WORKLOAD_SLICES * WORKLOAD_SLICE_BYTES);
    return cudaSuccess;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
