/* Which driver reads what, by NVIDIA's release notes and its guide to compatibility. A version is a
 * number, as 128 for CUDA 12.8 or 87 for PTX 8.7, and 0 when it is unknown. */
#ifndef OCCPLAN_READERS_DRIVERS_H
#define OCCPLAN_READERS_DRIVERS_H

#include "readers/kernels.h"

/* For "%u.%u". */
#define DOTTED(version) (unsigned)(version) / 10, (unsigned)(version) % 10

/* "12.8", or a driver's own "570.133" or "R570". */
occplan_status occplan_parse_driver(const char *text, uint32_t *cuda, occplan_error *error);

/* The driver that nvidia-smi, deviceQuery or PyTorch's collect_env names in a text. */
uint32_t occplan_driver_in_text(const char *text);

/* The first CUDA whose driver compiles this PTX. */
uint32_t occplan_cuda_of_ptx(uint32_t ptx_version);

/* "CUDA 12.8 (driver 570)". Free it with g_free. */
char *occplan_describe_driver(uint32_t cuda);

/* The releases that know a compute capability, given as 90. A last of 0: none has dropped it. */
typedef struct {
    uint32_t first, last_toolkit, last_driver;
} cuda_support;

cuda_support occplan_support_of(uint32_t sm);

typedef enum {
    NEED_UNKNOWN, /* the input does not say what built it */
    NEED_TOOLKIT,
    NEED_PTX,
    NEED_TILE_IR,
    NEED_COMPRESSION,
    NEED_GPU
} driver_cause;

typedef struct {
    uint32_t cuda;
    driver_cause cause;
} driver_need;

/* The oldest driver that loads this build, whatever the GPU. */
driver_need occplan_driver_needed(const occplan_kernel *build);

#endif
