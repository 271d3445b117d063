/* The synthetic driver's modules. Whatever their code is, a launch does what `scale` of
 * tests/mocks/scale.cu does. MOCK_FORMS says how long each form takes, and what else it does:
 * rows of "threads blocks smem carveout rebuilt microseconds cold-microseconds deed", of which the
 * first that fits counts, and in which -2 fits all. */
#include "driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_FUNCTIONS = 256,
    ANY = -2,
    NOT_FOUND = 500,
    ILLEGAL_ADDRESS = 700,
    FATBIN_FIRST_BYTE = 0x50
};

typedef struct {
    float factor;
    bool rebuilt;
} module;

typedef struct {
    char symbol[128];
    module *module;
    int carveout;
} function;

bool mock_flushed, mock_cooperative;
uint64_t mock_launch_ns = MOCK_LAUNCH_NS;

static module modules[MOST_FUNCTIONS];
static function functions[MOST_FUNCTIONS];
static size_t module_count, function_count, launches;
static double clock_us, recorded_us[2];
static volatile bool released = true;
static int sticky_error;

SUCCEEDS(cuInit)
SUCCEEDS(cuCtxSetCurrent)
SUCCEEDS(cuCtxSetLimit)
SUCCEEDS(cuCtxGetLimit)
SUCCEEDS(cuDevicePrimaryCtxRetain)
SUCCEEDS(cuKernelGetLibrary)

int cuCtxSynchronize(void)
{
    while (!released)
        usleep(1000);
    return sticky_error;
}

void mock_release(void)
{
    released = true;
}

int cuGetErrorString(int error, const char **text)
{
    *text = error == ILLEGAL_ADDRESS ? "an illegal memory access was encountered" : "refused";
    return 0;
}

int cuEventRecord(void)
{
    recorded_us[0] = recorded_us[1];
    recorded_us[1] = clock_us;
    return 0;
}

bool mock_time_events(float *milliseconds)
{
    *milliseconds = (float)((recorded_us[1] - recorded_us[0]) / 1e3);
    return module_count;
}

int cuModuleLoadData(module **loaded, const char *image)
{
    *(*loaded = &modules[module_count++]) = (module){0, *image != FATBIN_FIRST_BYTE};
    return 0;
}

int cuModuleGetFunction(function **found, module *owner, const char *symbol)
{
    *(*found = &functions[function_count++]) = (function){.module = owner, .carveout = -1};
    snprintf((*found)->symbol, sizeof(*found)->symbol, "%s", symbol);
    return 0;
}

void *mock_module_of(const void *handle)
{
    for (size_t i = 0; i < function_count; i++)
        if (handle == &functions[i])
            return functions[i].module;
    return NULL;
}

int cuModuleGetGlobal_v2(float **address, size_t *size, module *owner, const char *name)
{
    *address = &owner->factor;
    *size = sizeof owner->factor;
    return strcmp(name, "factor") ? NOT_FOUND : 0;
}

int cuFuncGetParamInfo(const function *f, size_t index, size_t *offset, size_t *size)
{
    (void)f;
    *offset = index * sizeof(void *);
    *size = index < 2 ? sizeof(void *) : sizeof(int);
    return index > 2;
}

int cuFuncSetAttribute(function *f, int attribute, int value)
{
    f->carveout = attribute == FUNCTION_CARVEOUT ? value : f->carveout;
    return 0;
}

static void compare(void *const *arguments)
{
    const char *left = *(char **)arguments[0], *right = *(char **)arguments[1];
    uint64_t from = 0, to = *(uint64_t *)arguments[2], *result = *(uint64_t **)arguments[4];
    if (memcmp(left, right, to) == 0)
        return;
    while (left[from] == right[from])
        from++;
    while (to - from > 4096 && memcmp(left + to - 4096, right + to - 4096, 4096) == 0)
        to -= 4096;
    while (left[to - 1] == right[to - 1])
        to--;
    result[0] = from, result[1] = to;
}

static double look_up(const driver_config *config, const function *f, char deed[32])
{
    const double actual[] = {config->shape.threads[0], config->shape.grid[0], config->smem,
                             f->carveout, f->module->rebuilt};
    for (char *at = getenv("MOCK_FORMS"); at && *at;) {
        double row[7];
        bool fits = true;
        int length = 0;
        for (size_t i = 0; i < 7; i++) {
            row[i] = strtod(at, &at);
            fits &= i >= 5 || row[i] == ANY || row[i] == actual[i];
        }
        sscanf(at, "%31s %n", deed, &length);
        at += length;
        if (fits)
            return row[5 + mock_flushed];
    }
    abort();
}

static void scale(const float *in, float *out, size_t count, float factor, const char *deed)
{
    for (size_t i = 0; i < count && strcmp(deed, "idles") != 0; i++)
        out[i] = in[i] * factor + (strcmp(deed, "accumulates") ? 0 : out[i]);
    launches++;
    if (!strcmp(deed, "differs") || (!strcmp(deed, "races") && launches % 2))
        out[count / 2] = -1;
    if (!strcmp(deed, "rounds") || (!strcmp(deed, "reorders") && launches % 2))
        out[count / 2] *= 1.000001F;
    if (!strcmp(deed, "overruns"))
        out[count] = 0;
    if (!strcmp(deed, "spoils"))
        *(float *)in = 0.5F;
    if (!strcmp(deed, "peeks"))
        out[0] = (float)getpid();
    if (!strcmp(deed, "faults"))
        sticky_error = ILLEGAL_ADDRESS;
    if (!strcmp(deed, "crashes"))
        _exit(1);
    released &= strcmp(deed, "hangs") != 0;
}

int cuLaunchKernelEx(const driver_config *config, const function *f, void *const *arguments)
{
    if (!strcmp(f->symbol, "occplan_compare"))
        compare(arguments);
    if (!strncmp(f->symbol, "occplan_", strlen("occplan_"))) {
        clock_us += 1;
        return 0;
    }
    char deed[32] = "";
    double microseconds = look_up(config, f, deed);
    const char *noise = getenv("MOCK_NOISE");
    size_t threads = (size_t)config->shape.threads[0] * config->shape.grid[0];
    size_t count = *(unsigned *)arguments[2];
    if (!strcmp(deed, "remembers") && **(float **)arguments[1] != 0)
        microseconds = 1;
    scale(**(const float ***)arguments[0], *(float **)arguments[1],
          threads < count && !strstr(f->symbol, "stride") ? threads : count, f->module->factor,
          deed);
    clock_us += microseconds * (1 + (noise ? strtod(noise, NULL) : 0) * drand48());
    mock_launch_ns = (uint64_t)(1e3 * microseconds);
    mock_flushed = false;
    return 0;
}

/* The program's own calls, which the recorder is told of. */

void *mock_load(void *fatbin, const char *cubin, size_t cubin_size, float factor)
{
    module *loaded = NULL;
    const int done = cuModuleLoadData(&loaded, fatbin);
    loaded->factor = factor;
    mock_announce(&(api_call){!SITE_ENTER, "cuModuleLoadData",
                              &(loading_call){(void **)&loaded, fatbin}, &done, NULL});
    mock_subscriber(NULL, DOMAIN_RESOURCE, MODULE_LOADED,
                    &(resource_event){.module = &(module_resource){1, cubin_size, cubin}});
    return loaded;
}

void mock_run(function *f, uint32_t blocks, uint32_t threads, void *in, void *out, int count)
{
    const int done = 0;
    void *arguments[] = {&in, &out, &count};
    driver_launch launch = {f, {{blocks, 1, 1}, {threads, 1, 1}}, .arguments = arguments};
    api_call call = {SITE_ENTER, mock_cooperative ? "cuLaunchCooperativeKernel" : "cuLaunchKernel",
                     &launch, &done, f->symbol};
    mock_announce(&call);
    cuLaunchKernelEx(&(driver_config){.shape = launch.shape}, f, arguments);
    mock_record_activity(
        &(mock_request){f->symbol, .blocks = blocks, .threads = threads, .carveout = -1}, false);
    call.site = !SITE_ENTER;
    mock_announce(&call);
}
