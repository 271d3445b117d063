#include "recorder/injected/recorder.h"

#include <stdlib.h>

/* The driver calls this while CUDA starts, in the library that CUDA_INJECTION64_PATH names. */
__attribute__((visibility("default"))) int InitializeInjection(void);

static void finish(void)
{
    if (journal_is_ours())
        journal_clear_gap(GAP_ENDED_ABRUPTLY);
}

int InitializeInjection(void)
{
    if (journal_top() || !journal_open() || !driver_load())
        return 1;
    journal_note_gap(GAP_ENDED_ABRUPTLY, 0);
    atexit(finish);
    const char *pattern = getenv(PATTERN_VARIABLE);
    if (pattern)
        start_tracing(pattern);
    else
        start_timing();
    return 1;
}
