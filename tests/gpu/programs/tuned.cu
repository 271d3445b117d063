// A kernel with too few blocks, on each kind of memory; and kernels that tune must leave alone.
#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <string>
#include <vector>

__constant__ float factor;
__device__ float offsets[256];
__device__ int last;

__device__ float chew(float x)
{
    for (int round = 0; round < 2000; round++)
        x = x * factor + sinf(x);
    return x;
}

extern "C" __global__ void few_blocks(float **in, float *out, const float *offset, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    out[i] = chew((*in)[i]) + offset[i % 256];
    if (i == n - 1)
        last = n;
}

extern "C" __global__ void sums(float **in, float *out, int n)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
        atomicAdd(out, chew((*in)[i]) * (*in)[i]);
}

extern "C" __global__ void samples(cudaTextureObject_t texture, float *out)
{
    out[threadIdx.x] = tex1Dfetch<float>(texture, threadIdx.x) + 1;
}

extern "C" __global__ void waits(volatile int *flag)
{
    while (!*flag)
        continue;
}

static void *mapped(size_t size)
{
    CUmemAllocationProp memory = {CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE}};
    CUmemAccessDesc access = {memory.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    const size_t page = 2 << 20;
    CUdeviceptr start;
    cuMemAddressReserve(&start, 2 * page, 0, 0, 0);
    for (size_t at = 0; at < 2 * page; at += page) {
        CUmemGenericAllocationHandle handle;
        cuMemCreate(&handle, page, &memory, 0);
        cuMemMap(start + at, page, 0, handle, 0);
    }
    cuMemSetAccess(start, 2 * page, &access, 1);
    return (void *)(start + page - size / 2);
}

static float *allocate(const std::string &how, size_t size)
{
    void *memory = nullptr;
    if (how == "pool")
        cudaMallocAsync(&memory, size, 0);
    else if (how == "mapped")
        memory = mapped(size);
    else if (how == "pinned" || how == "waits")
        cudaMallocHost(&memory, size);
    else if (how == "registered")
        cudaHostRegister(memory = calloc(size, 1), size, cudaHostRegisterMapped);
    else
        cudaMalloc(&memory, size);
    return (float *)memory;
}

int main(int, char **words)
{
    const std::string how = words[1];
    const int n = 16000;
    const float half = 0.5f;
    std::vector<float> values(n);
    for (int i = 0; i < n; i++)
        values[i] = i % 100 * 0.01f;
    float **table, *offset;
    cudaMalloc(&table, sizeof *table);
    float *in = allocate(how, 4 * n), *out = allocate(how, 4 * n);
    cudaMemcpy(in, values.data(), 4 * n, cudaMemcpyDefault);
    cudaMemcpy(table, &in, sizeof in, cudaMemcpyDefault);
    cudaMemcpyToSymbol(factor, &half, sizeof half);
    cudaMemcpyToSymbol(offsets, values.data(), sizeof offsets);
    cudaGetSymbolAddress((void **)&offset, offsets);
    if (how == "sums") {
        sums<<<4, 256>>>(table, out, n);
    } else if (how == "texture") {
        cudaResourceDesc resource = {cudaResourceTypeLinear};
        resource.res.linear = {in, cudaCreateChannelDesc<float>(), 4 * n};
        cudaTextureDesc reading = {};
        cudaTextureObject_t texture;
        cudaCreateTextureObject(&texture, &resource, &reading, nullptr);
        samples<<<1, 256>>>(texture, out);
    } else if (how == "cluster" || how == "cooperative") {
        cudaLaunchAttribute attribute = {cudaLaunchAttributeCooperative};
        attribute.val.cooperative = 1;
        if (how == "cluster") {
            attribute.id = cudaLaunchAttributeClusterDimension;
            attribute.val.clusterDim = {2, 1, 1};
        }
        cudaLaunchConfig_t config = {16, 1024, 0, cudaStreamPerThread, &attribute, 1};
        cudaLaunchKernelEx(&config, few_blocks, table, out, offset, n);
    } else if (how == "graph") {
        cudaGraph_t graph;
        cudaGraphExec_t runnable;
        cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
        few_blocks<<<16, 1024, 0, cudaStreamPerThread>>>(table, out, offset, n);
        cudaStreamEndCapture(cudaStreamPerThread, &graph);
        cudaGraphInstantiate(&runnable, graph);
        cudaGraphLaunch(runnable, 0);
    } else if (how == "waits") {
        *out = 0;
        waits<<<1, 1>>>((int *)out);
        *out = 1;
    } else {
        for (int repeat = 0; repeat < 5; repeat++)
            few_blocks<<<16, 1024>>>(table, out, offset, n);
    }
    cudaError_t error = cudaMemcpy(values.data(), out, 4 * n, cudaMemcpyDefault);
    double total = 0;
    for (float value : values)
        total += value;
    printf("%s %.*g\n", cudaGetErrorName(error), how == "sums" ? 3 : 17, total);
    return 5;
}
