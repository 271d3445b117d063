/* What a message about threads, registers or the grid means. */
#include "readers/logs/diagnosis.h"

#include "model/residency.h"

enum {
    MOST_THREADS = 1024,
    SMEM_WITHOUT_OPT_IN = 48 << 10
};

/* The vector length is not given, so the block size stays unknown. */
void occplan_diagnose_team(occplan_kernels *kernels, const message_figures *f)
{
    occplan_kernel *kernel = occplan_diagnosed_kernel(kernels, f);
    occplan_kernel_fails(kernel, CODE_BLOCK_SIZE);
    NOTE("It asks for a team of %" PRId64 ", and the most is %" PRId64
         ". A block has the team size times the vector length in threads, and its registers or "
         "scratch memory usually set the limit. Use Kokkos::AUTO.",
         f->asked, f->limit);
}

/* Since 7.0, every chip has the same register file. */
static uint32_t threads_allowed(const occplan_kernels *kernels, int64_t regs)
{
    g_autoptr(occplan_gpu) gpu = occplan_named_gpu(kernels);
    occplan_launch launch = OCCPLAN_LAUNCH_INIT;
    occplan_residency residency = OCCPLAN_RESIDENCY_INIT;
    launch.threads = line_of(WARP_SIZE);
    launch.regs = (uint32_t)CLAMP(regs, 1, INT32_MAX);
    if (gpu || occplan_gpu_for_arch(NULL, "9.0", &gpu, NULL) == OCCPLAN_OK)
        occplan_compute_residency(gpu, &launch, &residency, NULL);
    return residency.launchable ? residency.max_threads_per_block : 0;
}

/* The most with which a block of this size launches. */
static int64_t regs_allowed(const occplan_kernels *kernels, int64_t threads)
{
    int64_t regs = MOST_REGS;
    while (regs > 8 && threads_allowed(kernels, regs) < threads)
        regs = (regs - 1) / 8 * 8;
    return regs;
}

static uint32_t side_of(int64_t count)
{
    return (uint32_t)CLAMP(count, 1, INT32_MAX);
}

static void note_large_block(occplan_kernels *kernels, occplan_kernel *kernel, uint64_t threads)
{
    occplan_kernel_fails(kernel, CODE_BLOCK_SIZE);
    NOTE("It asks for %" PRIu64 " threads, and no GPU allows a block more than %d. Use smaller "
         "blocks and a larger grid.",
         threads, MOST_THREADS);
}

void occplan_diagnose_threads(occplan_kernels *kernels, const message_figures *f)
{
    if (f->asked <= f->limit)
        return;
    occplan_kernel *kernel = occplan_diagnosed_kernel(kernels, f);
    kernel->threads = line_of(side_of(f->asked));
    kernel->launch_bounds = f->limit;
    if (f->limit >= MOST_THREADS) {
        note_large_block(kernels, kernel, (uint64_t)f->asked);
        return;
    }
    bool by_registers = threads_allowed(kernels, regs_allowed(kernels, f->limit)) == f->limit;
    occplan_kernel_fails(kernel, by_registers ? CODE_REGISTERS : CODE_BLOCK_SIZE);
    NOTE("It asks for %" PRId64 " threads, but its %s allow %" PRId64 " threads.", f->asked,
         by_registers ? "registers" : "launch bounds", f->limit);
    if (by_registers && f->asked <= MOST_THREADS)
        NOTE("Use fewer warps, or cap it at %" PRId64
             " registers, which may spill. If it has launch bounds, they could be the cause "
             "instead, because they give the same error.",
             regs_allowed(kernels, f->asked));
    else
        NOTE("Use fewer warps.");
}

void occplan_diagnose_block_registers(occplan_kernels *kernels, const message_figures *f)
{
    occplan_kernel *kernel = occplan_diagnosed_kernel(kernels, f);
    kernel->threads = line_of(side_of(f->asked));
    kernel->regs = f->regs;
    occplan_kernel_fails(kernel, CODE_REGISTERS);
    NOTE("It asks for %" PRId64 " threads, but its %" PRId64 " registers allow %u threads.",
         f->asked, f->regs, threads_allowed(kernels, f->regs));
}

void occplan_diagnose_register_cap(occplan_kernels *kernels, const message_figures *f)
{
    occplan_kernel *kernel = occplan_diagnosed_kernel(kernels, f);
    uint32_t threads = threads_allowed(kernels, f->regs);
    kernel->regs = f->regs;
    occplan_kernel_fails(kernel, CODE_REGISTERS);
    NOTE("One instruction needs %" PRId64 " registers, but its launch bounds or -maxrregcount cap "
         "it at %" PRId64 ".",
         f->regs, f->limit);
    if (threads)
        NOTE("That many allow at most %u threads per block, so lower the launch bounds to that, "
             "with one block per SM, or use a smaller tile.",
             threads);
    else
        NOTE("No GPU gives a thread that many, so use a smaller tile.");
}

static occplan_dim3 along(const message_figures *f)
{
    uint32_t side = (uint32_t)CLAMP(f->asked, 1, UINT32_MAX);
    return (occplan_dim3){f->axis == 'x' ? side : 1, f->axis == 'y' ? side : 1,
                          f->axis == 'z' ? side : 1};
}

static void note_long_side(occplan_kernels *kernels, occplan_kernel *kernel, finding_code code,
                           char axis, int64_t side, int64_t limit)
{
    bool grid = code == CODE_GRID_SIZE;
    int64_t most_in_x = grid ? INT32_MAX : MOST_THREADS;
    occplan_kernel_fails(kernel, code);
    NOTE("Its %s has %" PRId64 " %s in %c, but every GPU allows at most %" PRId64 ".",
         grid ? "grid" : "block", side, grid ? "blocks" : "threads", axis, limit);
    if (side <= most_in_x)
        NOTE("The long side belongs in x, which allows %" PRId64 ".", most_in_x);
    else
        NOTE("%s", grid ? "Loop inside the kernel." : "Use smaller blocks and a larger grid.");
}

void occplan_diagnose_block_side(occplan_kernels *kernels, const message_figures *f)
{
    occplan_kernel *kernel = occplan_diagnosed_kernel(kernels, f);
    kernel->threads = along(f);
    note_long_side(kernels, kernel, CODE_BLOCK_SIZE, f->axis, f->asked, f->limit);
}

void occplan_diagnose_grid_side(occplan_kernels *kernels, const message_figures *f)
{
    occplan_kernel *kernel = occplan_diagnosed_kernel(kernels, f);
    kernel->grid = along(f);
    note_long_side(kernels, kernel, CODE_GRID_SIZE, f->axis, f->asked, f->limit);
}

static occplan_kernel *add_launch(occplan_kernels *kernels, const message_figures *f)
{
    occplan_kernel *kernel = occplan_diagnosed_kernel(kernels, f);
    if (f->block.y && f->block.z)
        kernel->threads = f->block;
    if (f->grid.y && f->grid.z)
        kernel->grid = f->grid;
    kernel->smem = f->asked;
    return kernel;
}

void occplan_diagnose_invalid_launch(occplan_kernels *kernels, const message_figures *f)
{
    occplan_kernel *kernel = add_launch(kernels, f);
    uint32_t tallest = MAX(f->grid.y, f->grid.z);
    if (!kernel->threads.x || !kernel->grid.x) {
        occplan_kernel_fails(kernel, kernel->grid.x ? CODE_BLOCK_SIZE : CODE_GRID_SIZE);
        NOTE("Its %s has a dimension of 0. Skip the launch when there is no work.",
             kernel->grid.x ? "block" : "grid");
    } else if (occplan_dim3_count(f->block) > MOST_THREADS) {
        note_large_block(kernels, kernel, occplan_dim3_count(f->block));
    } else if (f->block.z > MOST_BLOCK_Z) {
        note_long_side(kernels, kernel, CODE_BLOCK_SIZE, 'z', f->block.z, MOST_BLOCK_Z);
    } else if (tallest > MOST_GRID_YZ) {
        note_long_side(kernels, kernel, CODE_GRID_SIZE, tallest == f->grid.y ? 'y' : 'z', tallest,
                       MOST_GRID_YZ);
    } else if (f->grid.x > INT32_MAX) {
        note_long_side(kernels, kernel, CODE_GRID_SIZE, 'x', f->grid.x, INT32_MAX);
    } else {
        occplan_kernel_fails(kernel, CODE_UNEXPLAINED);
        NOTE("Every GPU allows its grid and block, so the likely cause is its shared memory or "
             "its launch bounds. `occplan run -- PROGRAM` tells which.");
        if (f->asked > SMEM_WITHOUT_OPT_IN)
            occplan_note_smem_holders(kernels, kernel, f->asked);
    }
}

void occplan_diagnose_starved_launch(occplan_kernels *kernels, const message_figures *f)
{
    occplan_kernel *kernel = add_launch(kernels, f);
    uint64_t threads = occplan_dim3_count(f->block);
    if (threads > MOST_THREADS) {
        note_large_block(kernels, kernel, threads);
        return;
    }
    int64_t regs = regs_allowed(kernels, (int64_t)threads);
    occplan_kernel_fails(kernel, regs < MOST_REGS ? CODE_REGISTERS : CODE_UNEXPLAINED);
    if (regs < MOST_REGS)
        NOTE("A block of %" PRIu64 " threads allows %" PRId64
             " registers, and the kernel likely has more. Use smaller blocks.",
             threads, regs);
    else
        NOTE("A block of %" PRIu64 " threads allows any count of registers, so the likely cause "
             "is its launch bounds or its arguments.",
             threads);
    NOTE("`occplan run -- PROGRAM` shows its figures.");
}
