/* A kernel may wait for the host, or for a launch that is yet to come. So another thread does the
 * waiting for the GPU, and is left behind if that takes too long. */
#include "recorder/injected/capturing.h"

#include <pthread.h>
#include <time.h>

enum {
    MOST_TIMEOUTS = 3
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t ended;
    bool waiting;
    int result, timeouts;
} waiter = {.lock = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER};

static void *wait_in(void *context)
{
    unwatch_this_thread();
    int result = copier.cuCtxSetCurrent(context);
    result = result ? result : driver.cuCtxSynchronize();
    pthread_mutex_lock(&waiter.lock);
    waiter.result = result;
    waiter.waiting = false;
    pthread_cond_signal(&waiter.ended);
    pthread_mutex_unlock(&waiter.lock);
    return NULL;
}

capture_state wait_for_gpu(void)
{
    void *context = NULL;
    struct timespec deadline;
    driver.cuCtxGetCurrent(&context);
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += CAPTURE_PATIENCE_SECONDS;
    pthread_mutex_lock(&waiter.lock);
    bool started = !waiter.waiting && waiter.timeouts < MOST_TIMEOUTS &&
                   (waiter.waiting = start_quiet_thread(wait_in, context));
    while (started && waiter.waiting &&
           pthread_cond_timedwait(&waiter.ended, &waiter.lock, &deadline) == 0)
        continue;
    waiter.timeouts += started && waiter.waiting;
    capture_state state = !started || waiter.waiting ? CAPTURE_GPU_BUSY
                          : waiter.result            ? CAPTURE_GPU_ERROR
                                                     : CAPTURE_WHOLE;
    pthread_mutex_unlock(&waiter.lock);
    return state;
}
