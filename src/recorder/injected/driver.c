/* Asking the driver about devices and kernels. Nothing here makes a context. */
#include "recorder/injected/recorder.h"

#include <dlfcn.h>
#include <pthread.h>

enum {
    WARP_SIZE = 32
};

driver_functions driver;

/* These came with CUDA 12.3. */
#define NAMING_FUNCTIONS(F) F(cuFuncGetName, const char **, void *)
static struct {
    NAMING_FUNCTIONS(DECLARE_FUNCTION)
} naming;

bool driver_load(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!library ||
        !load_functions(library, &driver, (const char *[]){DRIVER_FUNCTIONS(NAME_FUNCTION) NULL})) {
        journal_note_gap(GAP_OLD_DRIVER, 0);
        return false;
    }
    load_functions(library, &naming, (const char *[]){NAMING_FUNCTIONS(NAME_FUNCTION) NULL});
    driver.cuDriverGetVersion(&journal_top()->driver_version);
    return true;
}

static void describe_devices(void)
{
    int count = 0;
    driver.cuDeviceGetCount(&count);
    for (int i = 0; i < count && i < JOURNAL_MOST_DEVICES; i++) {
        journal_device *device = &journal_top()->devices[i];
        driver.cuDeviceGetName(device->name, sizeof device->name, i);
        driver.cuDeviceGetUuid_v2(device->uuid, i);
        driver.cuDeviceGetAttribute(&device->major, DEVICE_MAJOR, i);
        driver.cuDeviceGetAttribute(&device->minor, DEVICE_MINOR, i);
        driver.cuDeviceGetAttribute(&device->sms, DEVICE_SMS, i);
    }
}

void driver_describe_devices(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, describe_devices);
}

static int attribute_of(void *function, int attribute)
{
    int value = 0;
    return driver.cuFuncGetAttribute(&value, attribute, function) == 0 ? value : -1;
}

void *driver_function_of(void *handle)
{
    void *function = NULL;
    if (!handle || attribute_of(handle, FUNCTION_REGS) >= 0)
        return handle;
    return driver.cuKernelGetFunction(&function, handle) == 0 ? function : NULL;
}

void driver_ask_facts(void *handle, journal_facts *facts)
{
    void *function = driver_function_of(handle);
    if (!function)
        return;
    facts->regs = attribute_of(function, FUNCTION_REGS);
    facts->static_smem = attribute_of(function, FUNCTION_STATIC_SMEM);
    facts->local_bytes = attribute_of(function, FUNCTION_LOCAL_BYTES);
    facts->max_threads = attribute_of(function, FUNCTION_MAX_THREADS);
    facts->max_smem = attribute_of(function, FUNCTION_MAX_SMEM);
    facts->large_clusters = attribute_of(function, FUNCTION_LARGE_CLUSTERS);
    facts->carveout = attribute_of(function, FUNCTION_CARVEOUT);
    facts->cluster_policy = attribute_of(function, FUNCTION_CLUSTER_POLICY);
    for (int axis = 0; axis < 3; axis++)
        facts->cluster[axis] = attribute_of(function, FUNCTION_CLUSTER_X + axis);
    int blocks = 0;
    /* Clusters and a carve-out hint would lower the count too. */
    if (facts->cluster[0] <= 0 && facts->carveout < 0 &&
        driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, WARP_SIZE, 0) == 0)
        facts->one_warp_blocks = blocks;
}

const char *driver_ask_symbol(void *handle)
{
    void *function = driver_function_of(handle);
    const char *symbol = NULL;
    return function && naming.cuFuncGetName && naming.cuFuncGetName(&symbol, function) == 0 ? symbol
                                                                                            : NULL;
}

int driver_ask_module(void *handle, void **module)
{
    return driver.cuFuncGetModule(module, driver_function_of(handle));
}
