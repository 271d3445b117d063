#include "recorder/injected/capturing.h"
#include "support/demangle.h"
#include "support/pattern.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

/* The driver calls this while CUDA starts, in the library that CUDA_INJECTION64_PATH names. */
__attribute__((visibility("default"))) int InitializeInjection(void);

bool symbol_matches(const char *pattern, const char *symbol)
{
    char *name = demangle(symbol);
    bool found = match_name(pattern, symbol) || (name && match_name(pattern, name));
    free(name);
    return found;
}

bool start_quiet_thread(void *(*work)(void *), void *data)
{
    sigset_t all;
    sigset_t before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&thread, NULL, work, data) == 0;
    if (started)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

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
    const char *wanted = getenv(CAPTURE_VARIABLE);
    if (wanted)
        start_capturing(pattern ? strdup(pattern) : NULL, strtoul(wanted, NULL, 10));
    else if (pattern)
        start_tracing(pattern);
    else
        start_timing((call_hooks){0});
    return 1;
}
