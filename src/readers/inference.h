/* What a profiler leaves out or rounds, worked out from what it shows. */
#ifndef OCCPLAN_READERS_INFERENCE_H
#define OCCPLAN_READERS_INFERENCE_H

#include "readers/kernels.h"

/* The number within `slack` of a rounded size that is roundest in binary. */
int64_t occplan_roundest(int64_t nearest, int64_t slack);

/* Sets the barriers and the carve-out hint from their effects: a limit on blocks that may be the
 * barriers', and the shared memory that the SM had. Each is -1 when unknown. */
void occplan_infer_causes(occplan_kernels *kernels, occplan_kernel *kernel, int64_t block_limit,
                          int64_t configured);

#endif
