/* The device library of a build without CUDA. */
#include "device/experiments.h"
#include "support/error.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

static occplan_status no_cuda(occplan_error *error)
{
    return FAIL(error, OCCPLAN_NO_GPU,
                "no GPU: this occplan was built without CUDA; rebuild it with nvcc on the PATH");
}

occplan_status occplan_device_query(const occplan_catalog *catalog, uint32_t index,
                                    occplan_gpu **gpu, occplan_error *error)
{
    return no_cuda(error);
}

occplan_status occplan_device_open(const occplan_catalog *catalog, uint32_t index,
                                   occplan_device **device, occplan_error *error)
{
    return no_cuda(error);
}

void occplan_device_close(occplan_device *device)
{
}

const occplan_gpu *occplan_device_gpu(const occplan_device *device)
{
    return NULL;
}

occplan_status occplan_device_probe(occplan_device *device, const occplan_launch *launch,
                                    occplan_trace **trace, occplan_error *error)
{
    return no_cuda(error);
}

occplan_status occplan_device_probe_pair(occplan_device *device, const occplan_launch *first,
                                         const occplan_launch *second, occplan_trace **first_trace,
                                         occplan_trace **second_trace, occplan_error *error)
{
    return no_cuda(error);
}

int occplan_driver_version(void)
{
    return 0;
}

occplan_status occplan_workload_open(occplan_device *device, const char *name,
                                     occplan_launch *launch, double *inaccuracy,
                                     occplan_workload **workload, occplan_error *error)
{
    return no_cuda(error);
}

void occplan_workload_close(occplan_workload *workload)
{
}

occplan_status occplan_workload_run(occplan_workload *w, uint32_t blocks, uint64_t solo_ns,
                                    occplan_trace **trace, occplan_error *error)
{
    return no_cuda(error);
}

occplan_status occplan_workload_run_on(occplan_workload *w, uint32_t first_sm, uint32_t second_sm,
                                       uint64_t *nanoseconds, occplan_error *error)
{
    return no_cuda(error);
}

occplan_status occplan_measure_pipes(occplan_device *device, occplan_pipe_results *results,
                                     occplan_error *error)
{
    return no_cuda(error);
}

occplan_status occplan_measure_block_start(occplan_device *device, uint32_t *picoseconds,
                                           occplan_error *error)
{
    return no_cuda(error);
}

/* NOLINTEND(misc-unused-parameters) */
