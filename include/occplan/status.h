/* What every part of the API shares: status codes, errors and the version.
 *
 * Conventions:
 * - A call that can fail returns an occplan_status and, when `error` is not NULL, says why there.
 *   Its outputs are set only on OCCPLAN_OK.
 * - A struct that the caller allocates starts with `size` and has an _INIT macro. A struct that the
 *   library allocates is only read through the pointer it came by. Both grow at the end.
 * - A result returned through a pointer to a pointer is the caller's, to be freed with the _free
 *   function of its type, which accepts NULL.
 * - There is no global state, and any number of threads may share a const object.
 */
#ifndef OCCPLAN_STATUS_H
#define OCCPLAN_STATUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define OCCPLAN_API extern "C" __attribute__((visibility("default")))
#else
#define OCCPLAN_API __attribute__((visibility("default")))
#endif

typedef enum occplan_status {
    OCCPLAN_OK = 0,
    OCCPLAN_BAD_INPUT = 1, /* a value, name or file content is wrong */
    OCCPLAN_IO_ERROR = 2,  /* a file could not be read or written */
    OCCPLAN_NO_GPU = 3,    /* no driver, no device, or a build without CUDA */
    OCCPLAN_GPU_ERROR = 4  /* a CUDA call failed */
} occplan_status;

typedef struct occplan_error {
    occplan_status status;
    char message[1020]; /* UTF-8, always terminated */
} occplan_error;

/* The version of the library, as "MAJOR.MINOR.PATCH". */
OCCPLAN_API const char *occplan_version(void);

#endif
