/* What one process of a recorded program tells the command. The journal is a mapped file, so it is
 * up to date however the process ends. Both sides come from one build, and it is no stored format.
 */
#ifndef OCCPLAN_RECORDER_JOURNAL_H
#define OCCPLAN_RECORDER_JOURNAL_H

#include "readers/timelines/gaps.h"

#include <stdint.h>

/* The command tells the library what to do through these variables. */
#define FOLDER_VARIABLE "OCCPLAN_RUN_FOLDER"
#define PREFIX_VARIABLE "OCCPLAN_RUN_PREFIX"
#define PATTERN_VARIABLE "OCCPLAN_RUN_PATTERN"
#define SKIP_VARIABLE "OCCPLAN_RUN_SKIP"

/* Files in that folder. */
#define JOURNAL_PREFIX "journal-"
#define BATCH_PREFIX "batch-" /* of journal_event; the time and its journal's name follow */
#define PATCHES_FILE "patches"
#define BLOCKS_FILE "blocks" /* of occplan_block_record */

enum {
    JOURNAL_MOST_DEVICES = 64,
    STAMP_DIGITS = 19
};

typedef struct {
    char name[256];
    uint8_t uuid[16];
    int32_t major, minor, sms;
} journal_device;

typedef struct {
    uint64_t used;             /* bytes, with this header; entries follow it */
    uint64_t gaps;             /* a bit for each run_gap */
    int32_t errors[GAP_COUNT]; /* the NVIDIA library's status behind each, or 0 */
    int32_t driver_version;
    journal_device devices[JOURNAL_MOST_DEVICES];
} journal_header;

typedef enum {
    ENTRY_TEXT,    /* a terminated text follows the head */
    ENTRY_ISSUED,  /* launches as the program made them */
    ENTRY_TIMED,   /* launches as CUPTI reported them, later */
    ENTRY_REFUSED, /* launches, or attributes, that CUDA refused */
    ENTRY_TRACED   /* the launch whose blocks are in BLOCKS_FILE */
} entry_kind;

typedef struct {
    uint32_t kind;
    uint32_t size; /* with this head; a multiple of 8 */
} entry_head;

/* What the program asked for. A text is the offset of its entry, and 0 for none. It is compared as
 * bytes, so it has no padding. */
typedef struct {
    uint64_t function; /* a handle; without a symbol, the offset of the host stub in `object` */
    uint32_t symbol, object, call;
    int32_t device, error;
    uint32_t grid[3], threads[3], cluster[3];
    uint32_t smem;
    int32_t carveout, cluster_policy; /* CUDA's values; -1 and 0 when not set */
    int32_t cooperative;
    int32_t attribute, value; /* of a refused attribute; otherwise `attribute` is -1 */
} journal_request;

/* What the driver says of the kernel. Each is -1 when it is unknown. */
typedef struct {
    int32_t regs, static_smem, local_bytes;
    int32_t max_threads, max_smem, large_clusters;
    int32_t cluster[3];      /* that it was compiled for */
    int32_t one_warp_blocks; /* that fit on an SM; the only sign of its barriers */
    int32_t carveout, cluster_policy;
    int32_t executed_carveout, active_clusters;
} journal_facts;

typedef struct {
    entry_head head;
    journal_request request;
    journal_facts facts;
    uint64_t count;       /* traced: 1 for a cold launch, 2 once a later one has taken its place */
    uint64_t direct;      /* timed: those that were not part of a graph */
    uint64_t nanoseconds; /* traced: the shortest untraced launch like it, or 0 */
} journal_entry;

typedef enum {
    EVENT_KERNEL,
    EVENT_COPY, /* or a memset */
    EVENT_READBACK,
    EVENT_CALL,     /* from here on, they are the host's */
    EVENT_RECORDING /* the recorder held a call up */
} event_kind;

typedef struct {
    uint64_t start, end; /* by CUPTI's clock, which all processes share */
    uint32_t kind;
    uint32_t subject; /* the offset of a kernel's timed entry, or of a call's name */
    uint32_t correlation;
    uint32_t place; /* a device, or a thread */
} journal_event;

#endif
