/* The synthetic driver: three GPUs of two kinds, and the calls that a program makes. */
#include "driver.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum {
    INVALID_VALUE = 1,
    INVALID_CONFIGURATION = 9,
    NO_IMAGE = 209,
    MOST_NODES = 8,
    MOST_IDS = 1024
};

static const struct {
    uint32_t domain, id;
    const char *name;
} calls[] = {
#define CALL(domain, name, id, form, per_thread) {DOMAIN_##domain, id, #name},
#include "recorder/injected/calls.def"
#undef CALL
    {DOMAIN_DRIVER, 216, "cuMemsetD8Async"},
    {DOMAIN_DRIVER, 306, "cuMemcpyAsync"},
    {DOMAIN_DRIVER, 514, "cuGraphLaunch"},
};

api_callback mock_subscriber;
int mock_held, mock_first_gpu;
_Atomic uint64_t mock_clock = 1;
_Thread_local uint32_t mock_correlation;

static bool enabled[DOMAIN_RESOURCE + 1][MOST_IDS];
static _Thread_local int device;
static void *captured_stream;
static mock_request graph[MOST_NODES];
static size_t node_count;

SUCCEEDS(cuKernelGetFunction)
SUCCEEDS(cuEventSynchronize)

static int give(int *place, int value)
{
    *place = value;
    return 0;
}

static int point(void **place, void *value)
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
int cuCtxGetCurrent(void **context)
{
    return point(context, &device);
}
int cuFuncGetModule(void **module, void *function)
{
    return point(module, mock_module_of(function) ? mock_module_of(function) : function);
}
int cuFuncGetName(void **symbol, void *function)
{
    return point(symbol, function);
}
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks)
{
    return give(blocks, 32);
}
int cuStreamIsCapturing(const void *stream, int *capturing)
{
    return give(capturing, stream == captured_stream);
}

int cuEventCreate(void **event)
{
    mock_held++;
    return point(event, &mock_held);
}

int cuEventDestroy_v2(void)
{
    mock_held--;
    return 0;
}

int cuEventElapsedTime(float *milliseconds)
{
    if (!mock_time_events(milliseconds))
        *milliseconds = 0.25F;
    return 0;
}

int cuDeviceGetName(char *name, int length, int index)
{
    strncpy(name, index < 2 ? "NVIDIA A100-SXM4-80GB" : "Tesla T4", (size_t)length);
    return 0;
}

int cuDeviceGetUuid_v2(char *uuid, int index)
{
    memset(uuid, mock_first_gpu + index, 16);
    return 0;
}

int cuptiGetCallbackName(uint32_t domain, uint32_t id, const char **name)
{
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (calls[i].domain == domain && calls[i].id == id)
            return point((void **)name, (void *)calls[i].name);
    return INVALID_VALUE;
}

int cuDeviceGetAttribute(int *value, int attribute, int index)
{
    const int *figures = index < 2 ? (const int[]){8, 0, MOCK_SMS} : (const int[]){7, 5, 40};
    if (attribute == DEVICE_L2_BYTES)
        return give(value, MOCK_L2_BYTES);
    return give(value, figures[attribute == DEVICE_SMS ? 2 : attribute - DEVICE_MAJOR]);
}

int cuFuncGetAttribute(int *value, int attribute)
{
    static const int values[FUNCTION_CLUSTER_POLICY + 1] = {[FUNCTION_MAX_THREADS] = 1024,
                                                            [FUNCTION_REGS] = MOCK_REGS,
                                                            [FUNCTION_MAX_SMEM] = 49152,
                                                            [FUNCTION_CARVEOUT] = -1};
    return give(value, values[attribute]);
}

int mock_enable(uint32_t on, void *subscriber, uint32_t domain, uint32_t id)
{
    (void)subscriber;
    enabled[domain][id] = on;
    return 0;
}

void mock_start(void)
{
    void *library = dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);
    ((int (*)(void))dlsym(library, "InitializeInjection"))();
}

static void tell(const api_call *call)
{
    static _Thread_local uint64_t kept[DOMAIN_RUNTIME + 1];
    for (size_t i = 0; mock_subscriber && i < sizeof calls / sizeof *calls; i++)
        if (strcmp(calls[i].name, call->name) == 0 && enabled[calls[i].domain][calls[i].id])
            mock_subscriber(NULL, calls[i].domain, calls[i].id,
                            &(cupti_call){*call, .kept = &kept[calls[i].domain], mock_correlation});
}

void mock_announce(const api_call *call)
{
    static _Atomic uint32_t made;
    if (call->site == SITE_ENTER)
        mock_correlation = ++made;
    else
        mock_clock += MOCK_CALL_NS;
    tell(call);
}

/* One that does nothing; mock_replay_work has what it launched. */
void mock_replay_call(const char *name, uint64_t start, uint64_t end, uint32_t correlation)
{
    const int done = 0;
    const driver_launch launch = {"k", .shape = {{1, 1, 1}, {256, 1, 1}}};
    mock_correlation = correlation;
    mock_clock = start;
    tell(&(api_call){SITE_ENTER, name, &launch, &done, "k"});
    mock_clock = end;
    tell(&(api_call){!SITE_ENTER, name, &launch, &done, "k"});
}

static int carry_out(const char *name, const mock_request *r)
{
    if (strstr(name, "StreamBegin") || strstr(name, "EndCapture"))
        return point(&captured_stream, strstr(name, "Begin") ? r->stream : NULL);
    if (strstr(name, "SetAttribute"))
        return r->smem > 163 * 1024 ? INVALID_VALUE : 0;
    if (!strstr(name, "Kernel") && !strstr(name, "Node"))
        return 0;
    if (r->threads > 1024 || r->smem > 48 * 1024 || r->cluster ||
        ((r->cooperative || strstr(name, "Cooperative")) && r->blocks > 32 * MOCK_SMS))
        return INVALID_VALUE;
    /* CUPTI overlooks the attribute. */
    mock_request reported = *r;
    reported.cooperative = strstr(name, "Cooperative") != NULL;
    if (strstr(name, "Node") || (captured_stream && r->stream == captured_stream))
        graph[node_count++ % MOST_NODES] = *r;
    else if (mock_sanitizing)
        mock_sanitize(r);
    else
        mock_record_activity(&reported, false);
    return 0;
}

/* Makes the call that NVIDIA names so. One of the runtime makes the driver's call `inner`. */
int mock_call(const char *name, const char *inner, const mock_request *r) /* NOLINT(*recursion) */
{
    launch_shape shape = {{r->blocks, 1, 1}, {r->threads, 1, 1}};
    const launch_attribute attributes[] = {{LAUNCH_COOPERATIVE, {(int32_t)r->cooperative}},
                                           {LAUNCH_CARVEOUT, {r->carveout}},
                                           {LAUNCH_CLUSTER, {(int32_t)r->cluster, 1, 1}}};
    uint32_t count = r->cluster ? 3 : 2;
    driver_launch launch = {r->symbol, shape, r->smem, .stream = r->stream};
    runtime_launch of_runtime = {r->symbol, shape, NULL, r->smem};
    driver_config config = {shape, r->smem, r->stream, attributes, count};
    runtime_config runtimes_config = {shape, r->smem, r->stream, attributes, count};
    configured_launch configured = {inner ? (void *)&runtimes_config : &config,
                                    .function = r->symbol};
    added_node node = {.node = &launch};
    const any_node general = {(int32_t)r->node_type,
                              .kernel = {.shape = shape, r->smem, .extra = (void **)r->symbol}};
    added_any_node any = strstr(name, "_v") ? (added_any_node){.node_after_edges = &general}
                                            : (added_any_node){.node = &general};
    function_setting of_function = {r->symbol, FUNCTION_MAX_SMEM, (int32_t)r->smem};
    kernel_setting of_kernel = {FUNCTION_MAX_SMEM, (int32_t)r->smem, r->symbol};
    int result = 0;
    api_call call = {SITE_ENTER, name, inner ? (void *)&of_runtime : &launch, &result, r->symbol};
    if (strstr(name, "KernelEx")) {
        call.arguments = &configured;
        call.symbol = mock_sanitizing ? "misnamed" : r->symbol; /* as the real one does */
    } else if (strstr(name, "Node")) {
        call.arguments = strstr(name, "Kernel") ? (void *)&node : &any;
    } else if (strstr(name, "SetAttribute")) {
        call.arguments = strstr(name, "Func") ? (void *)&of_function : &of_kernel;
    }
    device = (int)r->device;
    mock_announce(&call);
    if (!inner)
        result = carry_out(name, r);
    else if (strstr(r->symbol, "imageless"))
        result = NO_IMAGE;
    else
        result = r->blocks ? mock_call(inner, NULL, r) : INVALID_CONFIGURATION;
    call.site = !SITE_ENTER;
    mock_announce(&call);
    return result;
}

void mock_launch_graph(void)
{
    for (size_t i = 0; i < node_count; i++)
        mock_record_activity(&graph[i], true);
}
