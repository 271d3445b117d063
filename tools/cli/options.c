/* The flags that several commands take. */
#include "options.h"

/* clang-format off */
const option gpu_options[] = {
    {"Which GPU", "gpu", "NAME|FILE", "a100, a captured file, deviceQuery or nvidia-smi output"},
    {NULL, "arch", "CC", "an architecture alone: 7.5, sm_75, sm_90a"},
    {NULL, "device", "N", "a GPU of this machine (the default is 0)"},
    {NULL, "sms", "N", "only so many SMs are usable"},
    {NULL, "mig", "PROFILE", "a MIG instance, such as 1g.10gb"},
    {NULL, "catalog", "FILE", "add GPUs and architectures from a JSON file"},
    {0},
};

const option launch_options[] = {
    {"The launch", "threads", "N|XxYxZ", "block size; without it, the best one is found"},
    {NULL, "regs", "N", "registers per thread"},
    {NULL, "smem", "SIZE", "dynamic shared memory: 61440, 0xf000, 60K"},
    {NULL, "static-smem", "SIZE", "static shared memory"},
    {NULL, "smem-per-thread", "SIZE", "dynamic shared memory that grows with the block"},
    {NULL, "barriers", "N", "named barriers (the default is 1)"},
    {NULL, "carveout", "PERCENT", "the shared memory carve-out hint; -1 is none"},
    {NULL, "grid", "N|XxYxZ", "blocks in the grid"},
    {NULL, "cluster", "N|XxYxZ", "blocks in a cluster"},
    {NULL, "cluster-policy", "POLICY", "spread (the default) or balance"},
    {NULL, "cooperative", NULL, "a cooperative launch"},
    {NULL, "tmem-columns", "N", "tensor memory"},
    {NULL, "launch-bounds", "N", "the kernel's own limit on threads"},
    {NULL, "no-opt-in", NULL, "without the opt-ins for large memory and clusters"},
    {0},
};

const option from_option[] = {
    {"The launch", "from", "FILE", "take the launch from a log, profile, recording or binary"},
    {0},
};

const option kernel_option[] = {
    {"The launch", "kernel", "PATTERN", "which of its kernels: part of a name, or a * pattern"},
    {0},
};

const option block_gate_options[] = {
    {"Gates, which exit 1", "min-blocks", "N", "fail below N blocks per SM"},
    {NULL, "min-occupancy", "F", "fail below this occupancy: 0.5 or 50%"},
    {0},
};

const option memory_gate_options[] = {
    {"Gates, which exit 1", "max-spill", "SIZE", "fail above so many bytes of spill stores"},
    {NULL, "max-stack", "SIZE", "fail above so many bytes of stack for a thread"},
    {0},
};

const option baseline_option[] = {
    {"Gates, which exit 1", "baseline", "FILE", "fail on a block lost since an earlier log, binary or --json"},
    {0},
};

const option output_options[] = {
    {"Output", "json", NULL, "the same as --format json"},
    {NULL, "format", "FORMAT", "text, json, markdown or html"},
    {NULL, "output", "FILE", "write there, whole or not at all"},
    {NULL, "help", NULL, "this text"},
    {NULL, "version", NULL, "the version"},
    {NULL, "licenses", NULL, "the licences of occplan and of the libraries in it"},
    {0},
};
/* clang-format on */
