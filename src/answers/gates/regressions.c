#include "answers/gates/regressions.h"

#include "model/search.h"

/* Spills are a part of the stack. */
static int64_t spills_of(const occplan_kernel *kernel)
{
    return kernel->spill_bytes < 0 && kernel->stack_bytes == 0 ? 0 : kernel->spill_bytes;
}

spill_change occplan_spill_change(const occplan_kernel *before, const occplan_kernel *after)
{
    if (after && spills_of(before) >= 0 && spills_of(after) >= 0)
        return (spill_change){"spills", spills_of(before), spills_of(after)};
    if (!after || before->stack_bytes < 0 || after->stack_bytes < 0)
        return (spill_change){"spills", 0, 0};
    /* A stack that is known to hold no spills hides no new ones, and had none to lose. */
    bool hides_nothing = spills_of(after->stack_bytes > before->stack_bytes ? after : before) == 0;
    return (spill_change){"stack", hides_nothing ? 0 : before->stack_bytes,
                          hides_nothing ? 0 : after->stack_bytes};
}

static uint32_t blocks_at(const occplan_gpu_info *gpu, const occplan_launch *launch,
                          uint32_t threads)
{
    occplan_launch sized = occplan_turn_knob(launch, KNOB_THREADS, threads);
    return occplan_residency_of(gpu, &sized).blocks_per_sm;
}

uint32_t occplan_find_losing_size(const occplan_gpu_info *gpu, const occplan_launch *before,
                                  const occplan_launch *after)
{
    /* Raising the bounds must not hide a loss. */
    occplan_launch then = *before;
    then.threads = after->threads;
    then.launch_bounds = after->launch_bounds;
    if (memcmp(&then, after, sizeof then) == 0)
        return 0;
    const uint32_t usual[] = {after->launch_bounds, 128, 256, 512, 1024, 64};
    uint32_t most = gpu->arch->max_threads_per_block;
    most = after->launch_bounds ? MIN(most, after->launch_bounds) : most;
    for (size_t i = 0; i < G_N_ELEMENTS(usual) + most / WARP_SIZE; i++) {
        uint32_t threads = i < G_N_ELEMENTS(usual)
                               ? usual[i]
                               : (uint32_t)(i - G_N_ELEMENTS(usual) + 1) * WARP_SIZE;
        if (threads && threads <= most &&
            blocks_at(gpu, after, threads) < blocks_at(gpu, &then, threads))
            return threads;
    }
    return 0;
}
