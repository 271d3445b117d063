/* The device library of a build without CUDA. */
#include "support/error.h"

#include <occplan/device.h>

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

/* NOLINTEND(misc-unused-parameters) */
