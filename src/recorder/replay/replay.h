/* Running a captured launch again, in a process of its own: forms fault, and some hang. */
#ifndef OCCPLAN_RECORDER_REPLAY_REPLAY_H
#define OCCPLAN_RECORDER_REPLAY_REPLAY_H

#include "recorder/capture.h"
#include "recorder/injected/nvidia.h"
#include "support/error.h"

#include <signal.h>

/* The command becomes a replay when it is started under this name. */
#define REPLAY_NAME "occplan-replay"

/* capture_file.c */

typedef struct {
    char *path;
    GBytes *content;
    capture_header header;
} capture;

/* NULL for a file that was not finished. */
capture *capture_open(const char *path);
void capture_free(capture *c);

static inline const void *capture_at(const capture *c, capture_part part)
{
    return (const char *)g_bytes_get_data(c->content, NULL) + part.offset;
}

/* The messages between the two processes. */

typedef enum {
    ORDER_START,
    ORDER_CHECK,
    ORDER_TIME
} order_kind;

/* What comes before a launch, after the memory is restored. */
typedef enum {
    AFTER_NOTHING,
    AFTER_REHEARSAL, /* a launch, which is undone */
    AFTER_ITSELF,    /* launches that are not, since that would crowd the cache */
    AFTER_FLUSH      /* a rehearsal, and then the L2 cache is flushed */
} prelude;

typedef struct {
    order_kind kind;
    uint64_t code;      /* names the code; 0 is the program's own */
    uint64_t code_size; /* of what follows, when the replay does not have it yet */
    launch_shape shape;
    uint32_t smem;
    int32_t carveout;
    uint32_t float_bytes; /* of the numbers in which rounding may show; 0: it may not */
    prelude prelude;
} replay_order;

typedef enum {
    MATCH_SAME,
    MATCH_CLOSE,
    MATCH_DIFFERS
} memory_match;

typedef enum {
    REPLAY_DONE,
    REPLAY_FAULTED,
    REPLAY_HUNG,
    REPLAY_INTERRUPTED,
    REPLAY_ADDRESS_TAKEN,
    REPLAY_UNABLE /* to set the launch up */
} replay_ending;

typedef struct {
    replay_ending ending;
    char problem[160];
    memory_match match;  /* with the original's first replay */
    double difference;   /* relative, where it is close */
    double microseconds; /* at the start, of a kernel that does nothing */
    uint64_t written;    /* at the start: the bytes that span what the original changed */
    bool reproduces;     /* at the start: whether that is what the program got */
} replay_reply;

/* client.c */

typedef struct {
    const capture *capture;
    replay_order original;
    const volatile sig_atomic_t *interrupted;
    GPid process; /* 0 while there is none */
    int socket;
    GHashTable *sent;
    replay_reply start;
} replay;

/* Starts the process unless it runs, and gives what it said then. */
replay_reply replay_start(replay *r);

/* `code` is NULL for the program's own, and must outlive the replay. A process that fails, or takes
 * longer than `seconds`, is ended, and the next order starts another. */
replay_reply replay_ask(replay *r, replay_order order, GBytes *code, double seconds);
void replay_stop(replay *r);

/* server.c. Takes orders on standard input. */
int replay_serve(const char *capture_path);

/* rounding.c. The largest relative difference between floats of 4 or 8 bytes; INFINITY when it is
 * more than rounding. */
double rounding_difference(const void *expected, const void *found, size_t size,
                           size_t float_bytes);

#endif
