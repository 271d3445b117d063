/* The times of the driver's calls that give the GPU work, wait for it, or may keep it waiting. The
 * runtime's calls end in these. */
#include "recorder/injected/recorder.h"

#include <errno.h>
#include <string.h>

enum {
    MOST_IDS = 2048,
    NOTABLE_DELAY_NS = 20000
};

/* Each has dozens of variants, and each release of CUDA adds some, so they go by name. */
static const char *const beginnings[] = {
    "cuLaunch",           "cuGraphLaunch",      "cuMemcpy",
    "cuMemset",           "cuCtxSynchronize",   "cuStreamSynchronize",
    "cuEventSynchronize", "cuMemAlloc",         "cuMemHostAlloc",
    "cuMemHostRegister",  "cuMemFree",          "cuModuleLoad",
    "cuLibraryLoad",      "cuLibraryGetModule", "cuKernelGetFunction",
    "cuGraphInstantiate"};

static int (*read_clock)(uint64_t *);
static bool is_timed[MOST_IDS];
static uint32_t names[MOST_IDS]; /* in the journal, once they were called */
static uint32_t threads;
static _Thread_local uint32_t thread;

void time_calls(call_timer timer)
{
    read_clock = timer.read_clock;
    for (uint32_t id = 1; id < MOST_IDS; id++) {
        const char *name = NULL;
        if (timer.name_of(DOMAIN_DRIVER, id, &name) != 0 || !name)
            continue;
        for (size_t i = 0; i < COUNT_OF(beginnings); i++)
            is_timed[id] |= strncmp(name, beginnings[i], strlen(beginnings[i])) == 0;
        if (is_timed[id])
            timer.enable(1, timer.subscriber, DOMAIN_DRIVER, id);
    }
}

static uint64_t clock_ns(void)
{
    uint64_t now = 0;
    read_clock(&now);
    return now;
}

static uint32_t name_of(uint32_t id, const char *name)
{
    uint32_t text = __atomic_load_n(&names[id], __ATOMIC_RELAXED);
    if (!text)
        __atomic_store_n(&names[id], text = journal_text(name), __ATOMIC_RELAXED);
    return text;
}

void on_timed_call(void *user, uint32_t domain, uint32_t id, const void *data)
{
    const cupti_call *call = data;
    if (domain != DOMAIN_DRIVER || id >= MOST_IDS || !is_timed[id] || !is_programs_call()) {
        on_call(user, domain, id, data);
        return;
    }
    int programs_errno = errno;
    uint64_t reached = clock_ns();
    thread = thread ? thread : JOURNAL_ADD(threads, 1) + 1;
    driver_describe_devices();
    if (call->api.site == SITE_ENTER)
        *call->kept = reached;
    else
        add_event((journal_event){*call->kept, reached, EVENT_CALL, name_of(id, call->api.name),
                                  call->correlation, thread});
    on_call(user, domain, id, data);
    uint64_t resumed = clock_ns();
    if (resumed > reached + NOTABLE_DELAY_NS)
        add_event((journal_event){reached, resumed, EVENT_RECORDING, .place = thread});
    errno = programs_errno;
}
