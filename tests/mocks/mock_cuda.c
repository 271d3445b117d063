/* A made-up driver and CUPTI, with three GPUs of two kinds, for the recorder to be tested against
 * where there is no GPU. tests/gather/test_run.py builds it under both names. */
#include "recorder/injected/nvidia.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    LAUNCH_KERNEL = 307,
    REGS = 40,
    LAUNCH_NS = 10000
};

static api_callback subscriber;
static void (*lend)(uint8_t **, size_t *, size_t *);
static void (*take)(void *, uint32_t, uint8_t *, size_t, size_t);
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint8_t *buffer;
static size_t size, filled;
static _Thread_local int device;

#define SUCCEEDS(name)                                                                             \
    int name(void)                                                                                 \
    {                                                                                              \
        return 0;                                                                                  \
    }
SUCCEEDS(cuCtxGetCurrent)
SUCCEEDS(cuFuncGetModule)
SUCCEEDS(cuCtxSynchronize)
SUCCEEDS(cuStreamIsCapturing)
SUCCEEDS(cuKernelGetFunction)
SUCCEEDS(cuEventCreate)
SUCCEEDS(cuEventRecord)
SUCCEEDS(cuEventSynchronize)
SUCCEEDS(cuEventElapsedTime)
SUCCEEDS(cuEventDestroy_v2)
SUCCEEDS(cuptiEnableCallback)
SUCCEEDS(cuptiActivityEnable)
SUCCEEDS(cuptiActivityDisable)

static int give(int *place, int value)
{
    *place = value;
    return 0;
}

int cuDriverGetVersion(int *version)
{
    return give(version, 13000);
}
int cuDeviceGetCount(int *count)
{
    return give(count, 3);
}
int cuCtxGetDevice(int *current)
{
    return give(current, device);
}
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks)
{
    return give(blocks, 32);
}

int cuDeviceGetName(char *name, int length, int index)
{
    strncpy(name, index < 2 ? "NVIDIA A100-SXM4-80GB" : "Tesla T4", (size_t)length);
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int index)
{
    const int *figures = index < 2 ? (const int[]){8, 0, 108} : (const int[]){7, 5, 40};
    return give(value, figures[attribute == DEVICE_SMS ? 2 : attribute - DEVICE_MAJOR]);
}

int cuFuncGetAttribute(int *value, int attribute)
{
    static const int values[FUNCTION_CLUSTER_POLICY + 1] = {[FUNCTION_MAX_THREADS] = 1024,
                                                            [FUNCTION_REGS] = REGS,
                                                            [FUNCTION_MAX_SMEM] = 49152,
                                                            [FUNCTION_CARVEOUT] = -1};
    return give(value, values[attribute]);
}

int cuptiSubscribe(void **handle, api_callback callback)
{
    if (subscriber)
        return CUPTI_HAS_A_SUBSCRIBER;
    *handle = &subscriber;
    subscriber = callback;
    return 0;
}

int cuptiUnsubscribe(void)
{
    subscriber = NULL;
    return 0;
}

int cuptiActivityRegisterCallbacks(__typeof__(lend) lends, __typeof__(take) takes)
{
    lend = lends;
    take = takes;
    return 0;
}

int cuptiActivityGetNextRecord(const uint8_t *records, size_t length, const kernel_record **record)
{
    *record = *record ? *record + 1 : (const kernel_record *)records;
    return (const uint8_t *)*record >= records + length;
}

static void hand_over(void)
{
    if (buffer)
        take(NULL, 0, buffer, size, filled);
    buffer = NULL;
    filled = 0;
}

int cuptiActivityFlushAll(void)
{
    pthread_mutex_lock(&lock);
    hand_over();
    return pthread_mutex_unlock(&lock);
}

void mock_start(void)
{
    void *library = dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);
    ((int (*)(void))dlsym(library, "InitializeInjection"))();
}

void mock_launch(const char *symbol, int on_device, uint32_t blocks, uint32_t threads)
{
    launch_shape shape = {{blocks, 1, 1}, {threads, 1, 1}};
    int result = threads > 1024;
    size_t unused = 0;
    device = on_device;
    if (!subscriber)
        return;
    for (uint32_t site = 0; site < 2; site++)
        subscriber(NULL, DOMAIN_DRIVER, LAUNCH_KERNEL,
                   &(api_call){site, "cuLaunchKernel", &(driver_launch){&device, shape, 0, NULL},
                               &result, symbol});
    if (result)
        return;
    pthread_mutex_lock(&lock);
    if (filled + sizeof(kernel_record) > size)
        hand_over();
    if (!buffer)
        lend(&buffer, &size, &unused);
    *(kernel_record *)(buffer + filled) = (kernel_record){.kind = RECORD_CONCURRENT_KERNEL,
                                                          .regs = REGS,
                                                          .start = 1,
                                                          .end = 1 + LAUNCH_NS,
                                                          .device = (uint32_t)device,
                                                          .shape = shape,
                                                          .symbol = symbol};
    filled += sizeof(kernel_record);
    pthread_mutex_unlock(&lock);
}
