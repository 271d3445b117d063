/* What the command and Python ask of a GPU beyond the API. */
#ifndef OCCPLAN_DEVICE_EXPERIMENTS_H
#define OCCPLAN_DEVICE_EXPERIMENTS_H

#include <occplan/device.h>

/* The newest CUDA that the driver supports, as 13000 for 13.0; 0 without a driver. */
int occplan_driver_version(void);

typedef struct occplan_workload occplan_workload;

/* `name` is idle, fp32, tensor, l2-read, l2-write, spill or matmul. `launch` becomes the one that
 * will be made, with the kernel's own register count. `inaccuracy` is the matmul's relative error
 * against the CPU, and negative for the other workloads. */
occplan_status occplan_workload_open(occplan_device *device, const char *name,
                                     occplan_launch *launch, double *inaccuracy,
                                     occplan_workload **workload, occplan_error *error);
void occplan_workload_close(occplan_workload *workload);

/* The run of middling length, out of several. `solo_ns` is passed on to the trace. */
occplan_status occplan_workload_run(occplan_workload *w, uint32_t blocks, uint64_t solo_ns,
                                    occplan_trace **trace, occplan_error *error);

/* How long the slower of two blocks takes on exactly these SMs; one block if they are the same.
 * 0 when no block reached one of them. */
occplan_status occplan_workload_run_on(occplan_workload *w, uint32_t first_sm, uint32_t second_sm,
                                       uint64_t *nanoseconds, occplan_error *error);

typedef enum {
    PIPE_TENSOR,
    PIPE_FP32,
    PIPE_FP16,
    PIPE_WGMMA,
    PIPE_FP32_CHAIN,
    PIPE_COUNT
} occplan_pipe;
typedef enum {
    MIX_INTERLEAVED,
    MIX_BY_WARP,
    MIX_TWO_KERNELS,
    MIX_WAY_COUNT
} occplan_mix_way;

typedef struct {
    occplan_pipe pipes[2];
    uint32_t instructions[2]; /* their ratio */
    double fmas[2];           /* per SM */
    double alone_cycles[2];
    double together_cycles[MIX_WAY_COUNT];
} occplan_pipe_mix;

enum {
    PIPE_MOST_MIXES = 32
};

typedef struct {
    double alone_rate[PIPE_COUNT]; /* multiply-adds per clock per SM */
    occplan_pipe_mix mixes[PIPE_MOST_MIXES];
    size_t mix_count;
} occplan_pipe_results;

occplan_status occplan_measure_pipes(occplan_device *device, occplan_pipe_results *results,
                                     occplan_error *error);

/* The least time from the start of one block to the next. */
occplan_status occplan_measure_block_start(occplan_device *device, uint32_t *picoseconds,
                                           occplan_error *error);

/* occplan_device_query; with `probe_groups`, the cluster groups too, unless the GPU is too busy. */
occplan_status occplan_ask_device(const occplan_catalog *catalog, uint32_t index, bool probe_groups,
                                  occplan_gpu **gpu, occplan_error *error);

#endif
