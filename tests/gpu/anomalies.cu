// Stages one healthy launch and six anomalies, and traces each as a user would, into NAME.json.
#include <cuda.h>
#include <occplan/tracer.cuh>

#include <cstdlib>

#define CHECK(call)                                                                                \
    do {                                                                                           \
        if (int status = (call)) {                                                                 \
            std::fprintf(stderr, "%s failed with %d\n", #call, status);                            \
            std::exit(1);                                                                          \
        }                                                                                          \
    } while (0)

constexpr int THREADS = 256, WORDS_PER_BLOCK = 2048;

__device__ void stay()
{
    unsigned long long start = occplan::now_ns();
    while (occplan::now_ns() - start < 100000) {
    }
}

__global__ void hold(uint4 *)
{
    OCCPLAN_TRACE_BLOCK();
    stay();
}

__global__ void hold_with_barriers(uint4 *)
{
    OCCPLAN_TRACE_BLOCK();
    stay();
    asm volatile("bar.sync 15;");
}

__global__ void write_l2(uint4 *memory)
{
    OCCPLAN_TRACE_BLOCK();
    for (unsigned pass = 0; pass < 200; pass++)
        for (unsigned i = threadIdx.x; i < WORDS_PER_BLOCK; i += blockDim.x)
            __stcg(memory + blockIdx.x * WORDS_PER_BLOCK + i, make_uint4(pass, i, pass, i));
}

struct Case {
    const char *name;
    void (*kernel)(uint4 *);
    unsigned blocks, threads, smem;
    int carveout = -1;
    unsigned cluster = 0;
    cudaStream_t stream = nullptr;
};

static void stage(const Case &c, uint4 *memory)
{
    CHECK(cudaFuncSetAttribute(c.kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, c.smem));
    CHECK(
        cudaFuncSetAttribute(c.kernel, cudaFuncAttributePreferredSharedMemoryCarveout, c.carveout));
    cudaLaunchAttribute cluster = {};
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {c.cluster, 1, 1};
    cudaLaunchConfig_t config = {c.blocks, c.threads, c.smem,
                                 c.stream, &cluster,  c.cluster ? 1U : 0U};
    CHECK(cudaLaunchKernelEx(&config, c.kernel, memory)); // untraced, to warm up
    CHECK(cudaDeviceSynchronize());
    occplan::Tracer tracer(c.kernel, c.blocks, c.threads, c.smem, c.cluster);
    CHECK(cudaLaunchKernelEx(&config, c.kernel, memory));
    CHECK(cudaStreamSynchronize(c.stream));
    if (!tracer.save(std::string(c.name) + ".json")) {
        std::fprintf(stderr, "%s\n", tracer.error());
        std::exit(1);
    }
}

static cudaStream_t stream_on_half_the_sms(unsigned sms)
{
    CUdevResource all, half;
    CUdevResourceDesc description;
    CUgreenCtx context;
    CUstream stream;
    unsigned groups = 1;
    CHECK(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM));
    CHECK(cuDevSmResourceSplitByCount(&half, &groups, &all, nullptr, 0, sms / 16 * 8));
    CHECK(cuDevResourceGenerateDesc(&description, &half, 1));
    CHECK(cuGreenCtxCreate(&context, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    CHECK(cuGreenCtxStreamCreate(&stream, context, CU_STREAM_NON_BLOCKING, 0));
    return stream;
}

int main()
{
    cudaDeviceProp gpu;
    CHECK(cudaGetDeviceProperties(&gpu, 0));
    unsigned sms = gpu.multiProcessorCount, whole_sm = gpu.sharedMemPerBlockOptin;
    uint4 *memory;
    CHECK(cudaMalloc(&memory, sizeof(uint4) * WORDS_PER_BLOCK * sms));
    const Case cases[] = {{"healthy", hold, 6 * sms, THREADS, 61440},
                          {"write_contention", write_l2, sms, THREADS, whole_sm},
                          {"write_solo", write_l2, 1, THREADS, whole_sm},
                          {"clusters_of_4", hold, sms / 4 * 4, THREADS, whole_sm, -1, 4},
                          {"carveout", hold, 8 * sms, THREADS, 16384, 25},
                          {"barriers", hold_with_barriers, 8 * sms, THREADS, 0},
                          {"tail", hold, sms + 1, THREADS, whole_sm}};
    for (const Case &c : cases)
        stage(c, memory);
    stage({"green_context", hold, sms, THREADS, whole_sm, -1, 0, stream_on_half_the_sms(sms)},
          memory);
}
