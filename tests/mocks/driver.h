/* A synthetic driver, CUPTI and Compute Sanitizer, for the recorder to be tested against where
 * there is no GPU. tests/gather/conftest.py builds them as one library, under all three names. */
#ifndef OCCPLAN_TESTS_MOCKS_DRIVER_H
#define OCCPLAN_TESTS_MOCKS_DRIVER_H

#include "recorder/injected/nvidia.h"

#include <stdbool.h>

enum {
    MOCK_REGS = 40,
    MOCK_SMS = 108,
    MOCK_L2_BYTES = 4100,
    MOCK_CALL_NS = 5000,
    MOCK_LAUNCH_NS = 10000
};

#define SUCCEEDS(name)                                                                             \
    int name(void)                                                                                 \
    {                                                                                              \
        return 0;                                                                                  \
    }

/* A kernel's handle is its symbol. A setting's value is `smem`. */
typedef struct {
    char *symbol;
    void *stream;
    uint32_t device, blocks, threads, smem, cluster, cooperative, node_type;
    int32_t carveout;
} mock_request;

extern api_callback mock_subscriber;
extern bool mock_sanitizing;
/* Events, allocations and patched modules that were not given back. */
extern int mock_held;

int mock_enable(uint32_t on, void *subscriber, uint32_t domain, uint32_t id);

/* The host's, which only calls move on; and the number of the latest call. */
extern _Atomic uint64_t mock_clock;
extern _Thread_local uint32_t mock_correlation;

/* Tells the subscriber, as the driver does before and after each call. */
void mock_announce(const api_call *call);

/* kernel.c. NULL for a function that is no more than its symbol. */
void *mock_module_of(const void *handle);
bool mock_time_events(float *milliseconds);
extern uint64_t mock_launch_ns;
extern bool mock_flushed; /* the L2 cache, since the last launch */

/* What each tool does when a kernel runs. */
void mock_record_activity(const mock_request *request, bool in_graph);
void mock_sanitize(const mock_request *request);

#endif
