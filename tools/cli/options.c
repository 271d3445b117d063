/* The flags that several commands take. */
#include "options.h"

/* clang-format off */
const option gpu_options[] = {
    {"Which GPU", "gpu", "NAME|FILE", "a name such as a100, or a file from capture, deviceQuery or nvidia-smi"},
    {NULL, "arch", "CC", "a compute capability instead of a GPU: 7.5, sm_75, sm_90a"},
    {NULL, "device", "N", "the GPU with this number on this machine (the default is 0)"},
    {NULL, "sms", "N", "the number of usable SMs, as under MPS or with --arch"},
    {NULL, "mig", "PROFILE", "a MIG instance, such as 1g.10gb"},
    {NULL, "catalog", "FILE", "add GPUs and architectures from a JSON file"},
    {0},
};

const option launch_options[] = {
    {"The launch", "threads", "N|XxYxZ", "threads per block (the default is the size with the best occupancy)"},
    {NULL, "regs", "N", "registers per thread"},
    {NULL, "smem", "SIZE", "dynamic shared memory per block: 61440, 0xf000 or 60K"},
    {NULL, "static-smem", "SIZE", "static shared memory per block"},
    {NULL, "smem-per-thread", "SIZE", "more dynamic shared memory for each thread of the block"},
    {NULL, "barriers", "N", "barriers that a block uses, as ptxas -v prints (the default is 1)"},
    {NULL, "carveout", "PERCENT", "the kernel's preferred shared memory carve-out; -1 means no hint"},
    {NULL, "grid", "N|XxYxZ", "blocks in the grid"},
    {NULL, "cluster", "N|XxYxZ", "blocks in a cluster"},
    {NULL, "cluster-policy", "POLICY", "how clusters are scheduled: spread (the default) or balance"},
    {NULL, "cooperative", NULL, "launch cooperatively, so that the whole grid must fit at once"},
    {NULL, "tmem-columns", "N", "columns of tensor memory that a block allocates"},
    {NULL, "launch-bounds", "N", "the most threads per block that the kernel's __launch_bounds__ allow"},
    {NULL, "no-opt-in", NULL, "the kernel does not opt in to large shared memory or large clusters"},
    {0},
};

const option from_option[] = {
    {"The launch", "from", "FILE", "read the kernel's figures from a log, profile, recording or binary"},
    {0},
};

const option kernel_option[] = {
    {"The launch", "kernel", "PATTERN", "choose kernels in the file by part of a name, or a pattern with *"},
    {0},
};

const option block_gate_options[] = {
    {"Gates (the exit status is 1 when one fails)", "min-blocks", "N", "fail if fewer than N blocks fit on an SM"},
    {NULL, "min-occupancy", "F", "fail if the occupancy is lower than this: 0.5 or 50%"},
    {0},
};

const option memory_gate_options[] = {
    {"Gates (the exit status is 1 when one fails)", "max-spill", "SIZE", "fail if a kernel has more bytes of spill stores than this"},
    {NULL, "max-stack", "SIZE", "fail if a thread has more bytes of stack than this"},
    {0},
};

const option baseline_option[] = {
    {"Gates (the exit status is 1 when one fails)", "baseline", "FILE", "fail if fewer blocks fit than in this earlier log, binary or JSON"},
    {0},
};

const option output_options[] = {
    {"Output", "json", NULL, "the same as --format json"},
    {NULL, "format", "FORMAT", "text, json, markdown or html"},
    {NULL, "output", "FILE", "write the output to FILE, which is never left half-written"},
    {0},
};

const option about_options[] = {
    {"Output", "help", NULL, "show this help"},
    {NULL, "version", NULL, "show the version"},
    {NULL, "licenses", NULL, "show the licences of occplan and of the libraries in it"},
    {0},
};
/* clang-format on */
