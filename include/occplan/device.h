/* The live GPU (pkg-config: occplan-device).
 *
 * Without a driver, or in a build without CUDA, the calls return OCCPLAN_NO_GPU. Probes run in a
 * context of their own, so the caller's current device, context and streams stay as they were.
 * One thread at a time may use an occplan_device.
 */
#ifndef OCCPLAN_DEVICE_H
#define OCCPLAN_DEVICE_H

#include <occplan/occplan.h>

typedef struct occplan_device occplan_device;

/* Describes device `index` from the driver's figures. Makes no context and launches nothing. */
OCCPLAN_API occplan_status occplan_device_query(const occplan_catalog *catalog, uint32_t index,
                                                occplan_gpu **gpu, occplan_error *error);

OCCPLAN_API occplan_status occplan_device_open(const occplan_catalog *catalog, uint32_t index,
                                               occplan_device **device, occplan_error *error);
OCCPLAN_API void occplan_device_close(occplan_device *device);

/* The GPU, with its cluster groups found by probing. Valid until the device is closed. */
OCCPLAN_API const occplan_gpu *occplan_device_gpu(const occplan_device *device);

/* Launches a kernel with these resources and records its blocks, in bounded time.
 *
 * A launch that CUDA refuses is an answer: the trace has a launch_error. The trace's launch is the
 * one that was made: it has the kernel's real register count (any from 24 to 255 is met exactly),
 * and a grid that overfills the GPU in place of a missing one, or of one over 262144 blocks. */
OCCPLAN_API occplan_status occplan_device_probe(occplan_device *device,
                                                const occplan_launch *launch, occplan_trace **trace,
                                                occplan_error *error);

/* Starts `second` in another stream while `first` holds the GPU; see occplan_measured_corun. */
OCCPLAN_API occplan_status occplan_device_probe_pair(
    occplan_device *device, const occplan_launch *first, const occplan_launch *second,
    occplan_trace **first_trace, occplan_trace **second_trace, occplan_error *error);

#endif
