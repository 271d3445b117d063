/* An ordinary program that knows nothing of occplan. Its argument says what it does. */
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda.h>
#include <thread>
#include <unistd.h>
#include <vector>

__global__ void scale(float *x, int rounds)
{
    float v = x[threadIdx.x];
    for (int i = 0; i < rounds; i++)
        v = v * 0.999f + 1;
    x[1024 + blockIdx.x * blockDim.x + threadIdx.x] = v;
}

template <int floats> __global__ void tiled(float *x, int rounds)
{
    __shared__ float fixed[floats];
    extern __shared__ float more[];
    fixed[threadIdx.x] = more[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    float v = 0;
    for (int i = 0; i < rounds; i++)
        v += fixed[(threadIdx.x + i) % 256] + more[i % 256];
    x[1024 + blockIdx.x] = v;
}

__global__ void stacked(float *x, int rounds)
{
    float kept[64];
    for (int i = 0; i < 64; i++)
        kept[i] = x[i] + i;
    float v = 0;
    for (int i = 0; i < rounds; i++)
        v += kept[(i + (int)v) & 63];
    x[1024 + threadIdx.x] = v;
}

__global__ void hungry(float *x, int rounds)
{
    float v[100];
#pragma unroll
    for (int i = 0; i < 100; i++)
        v[i] = x[i];
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int i = 0; i < 100; i++)
            v[i] = v[i] * v[(i + 1) % 100] + 1;
#pragma unroll
    for (int i = 0; i < 100; i++)
        x[1024 + i] = v[i];
}

__global__ void named_barriers(float *x, int rounds)
{
    float v = x[threadIdx.x];
    asm volatile("bar.sync 7, 64;");
    for (int i = 0; i < rounds; i++)
        v = v * 0.999f + 1;
    x[1024 + threadIdx.x] = v;
}

__global__ void __launch_bounds__(128) bounded(float *x, int)
{
    x[1024] = 1;
}
__global__ void __cluster_dims__(2) paired(float *x, int)
{
    x[1024] = 1;
}
__global__ void hinted(float *x, int)
{
    x[1024] = 1;
}
__global__ void brief(float *x, int)
{
    x[1024 + blockIdx.x] = 1;
}
__global__ void faulty(float *, int)
{
    *(volatile int *)8 = 1;
}

static float *x;
static int rounds = 2000;
static void *arguments[] = {&x, &rounds};

static void launch_clusters(void (*kernel)(float *, int), unsigned grid, unsigned size)
{
    cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {size, 1, 1};
    cudaLaunchConfig_t config = {grid, 128, 0, 0, &cluster, 1};
    cudaLaunchKernelEx(&config, kernel, x, rounds);
}

static void launch_variety()
{
    cudaFuncSetAttribute(tiled<1024>, cudaFuncAttributeMaxDynamicSharedMemorySize, 61440);
    cudaFuncSetAttribute(hinted, cudaFuncAttributePreferredSharedMemoryCarveout, 25);
    for (int i = 0; i < 5; i++) {
        scale<<<40, 256>>>(x, 20 * rounds);
        tiled<1024><<<dim3(200, 2), 256, 61440>>>(x, rounds);
    }
    stacked<<<2112, 128>>>(x, rounds);
    hungry<<<2640, 128>>>(x, 100);
    named_barriers<<<4224, 64>>>(x, rounds);
    hinted<<<1320, 64, 16384>>>(x, 0);
    paired<<<264, 64>>>(x, 0);
    launch_clusters(scale, 528, 4);
    cudaLaunchCooperativeKernel((void *)scale, 132, 512, arguments);
}

static void launch_through_driver(void (*kernel)(float *, int), unsigned threads, unsigned smem)
{
    cudaFunction_t function;
    decltype(&cuLaunchKernel) launch;
    cudaGetFuncBySymbol(&function, (void *)kernel);
    cudaGetDriverEntryPointByVersion("cuLaunchKernel", (void **)&launch, 12000, cudaEnableDefault);
    launch(function, 1, 1, 1, threads, 1, 1, smem, 0, arguments, nullptr);
}

static void add_to_graph(void (*kernel)(float *, int), unsigned threads)
{
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaKernelNodeParams launch = {(void *)kernel, 1, threads, 0, arguments};
    cudaGraphCreate(&graph, 0);
    cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch);
}

static void get_refused()
{
    for (int i = 0; i < 3; i++)
        scale<<<1, 2048>>>(x, 1);
    scale<<<dim3(1, 70000), 32>>>(x, 1);
    scale<<<0, 32>>>(x, 1);
    hungry<<<1, 1024>>>(x, 1);
    bounded<<<1, 256>>>(x, 1);
    tiled<1024><<<1, 256, 48000>>>(x, 1);
    tiled<2048><<<1, 256, 300000>>>(x, 1);
    cudaFuncSetAttribute(tiled<4096>, cudaFuncAttributeMaxDynamicSharedMemorySize, 232448);
    cudaLaunchCooperativeKernel((void *)stacked, 100000, 256, arguments);
    launch_clusters(scale, 16, 16);
    launch_clusters(brief, 10, 4);
    launch_clusters(paired, 8, 4);
    launch_through_driver(hinted, 64, 100000);
    add_to_graph(stacked, 1025);
    cudaGetLastError();
    brief<<<1, 32>>>(x, 1);
}

static void launch_graph()
{
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    stacked<<<64, 128, 0, stream>>>(x, rounds);
    scale<<<64, 128, 0, stream>>>(x, rounds);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&ready, graph);
    for (int i = 0; i < 7; i++)
        cudaGraphLaunch(ready, stream);
    scale<<<64, 128, 0, stream>>>(x, rounds);
}

static void launch_from_threads()
{
    std::vector<std::thread> threads;
    for (int t = 0; t < 8; t++)
        threads.emplace_back([] {
            for (int i = 0; i < 500; i++)
                scale<<<8, 64, 0, cudaStreamPerThread>>>(x, 10);
        });
    for (auto &thread : threads)
        thread.join();
}

static void launch_many(int count, int different)
{
    for (int i = 0; i < count; i++)
        brief<<<dim3(1 + i % different % 512, 1 + i % different / 512 % 32,
                     1 + i % different / 16384),
                1>>>(x, 0);
}

static long peak_kib()
{
    long peak = 0;
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        sscanf(line, "VmHWM: %ld", &peak);
    return peak;
}

static void end_badly(const char *how)
{
    for (int i = 0; i < 10; i++)
        scale<<<40, 256>>>(x, rounds);
    if (strcmp(how, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(how, "fault") == 0)
        faulty<<<1, 1>>>(x, 0);
    cudaDeviceSynchronize();
    if (strcmp(how, "fault") == 0)
        scale<<<1, 32>>>(x, rounds);
    if (strcmp(how, "wait") == 0) {
        puts("waiting");
        fflush(stdout);
        pause();
    }
    abort();
}

int main(int, char **argv)
{
    const char *mode = argv[1];
    cudaMalloc(&x, 64 << 20);
    cudaMemset(x, 0, 64 << 20);
    if (strcmp(mode, "variety") == 0)
        launch_variety();
    else if (strcmp(mode, "refused") == 0)
        get_refused();
    else if (strcmp(mode, "graph") == 0)
        launch_graph();
    else if (strcmp(mode, "threads") == 0)
        launch_from_threads();
    else if (strcmp(mode, "many") == 0)
        launch_many(atoi(argv[2]), atoi(argv[3]));
    else if (strcmp(mode, "brief") == 0)
        for (int i = 0; i < 5; i++)
            brief<<<100000, 1024>>>(x, 0);
    else
        end_badly(mode);
    float last = 0;
    cudaDeviceSynchronize();
    cudaMemcpy(&last, x + 1024, sizeof last, cudaMemcpyDeviceToHost);
    printf("%s %.9g\n", cudaGetErrorName(cudaGetLastError()), last);
    if (strcmp(mode, "many") == 0)
        printf("%ld\n", peak_kib());
}
