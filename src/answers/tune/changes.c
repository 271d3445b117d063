/* A form in words: what to write, what must hold, and why it is faster. */
#include "answers/tune/tuning.h"

#include "advice/tries.h"
#include "support/names.h"

static const double NOTABLE = 1.1;

static char *dims_as_code(occplan_dim3 d)
{
    return d.z > 1   ? g_strdup_printf("dim3(%u, %u, %u)", d.x, d.y, d.z)
           : d.y > 1 ? g_strdup_printf("dim3(%u, %u)", d.x, d.y)
                     : g_strdup_printf("%u", d.x);
}

GStrv changes_of(const tuned_kernel *k, const form *f)
{
    const occplan_launch *old = &form_at(k, 0)->launch, *new = &f->launch;
    GPtrArray *lines = g_ptr_array_new();
#define ADD(...) g_ptr_array_add(lines, g_strdup_printf(__VA_ARGS__))
    if (f->bounds.min_blocks)
        ADD("__launch_bounds__(%u, %u)", f->bounds.threads, f->bounds.min_blocks);
    else if (f->bounds.regs)
        ADD("__maxnreg__(%u)", f->bounds.regs);
    if (f->bounds.smem_spills)
        ADD("asm volatile(\".pragma \\\"enable_smem_spilling\\\";\");");
    g_autofree char *grid = dims_as_code(new->grid);
    g_autofree char *threads = dims_as_code(new->threads);
    if (new->smem != old->smem || (new->smem && !same_dims(new->grid, old->grid)))
        ADD("<<<%s, %s, %" PRIu64 ">>>", grid, threads, new->smem);
    else if (!same_dims(new->threads, old->threads) || !same_dims(new->grid, old->grid))
        ADD("<<<%s, %s>>>", grid, threads);
    if (new->carveout != old->carveout)
        ADD("cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, %d);",
            new->carveout);
    if (new->smem > old->smem && own_smem(new) > 48 << 10)
        ADD("cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, %" PRIu64
            ");",
            new->smem);
#undef ADD
    g_ptr_array_add(lines, NULL);
    return (GStrv)g_ptr_array_free(lines, FALSE);
}

G_GNUC_PRINTF(2, 3) static void add_sentence(GString *text, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_string_append(text, text->len ? " " : "");
    g_string_append_vprintf(text, format, values);
    va_end(values);
}

char *condition_of(const tuned_kernel *k, const form *f)
{
    const occplan_launch *old = &form_at(k, 0)->launch;
    const uint32_t before[] = {old->threads.x, old->threads.y, old->threads.z};
    const uint32_t after[] = {f->launch.threads.x, f->launch.threads.y, f->launch.threads.z};
    GString *text = g_string_new(NULL);
    for (size_t axis = 0; axis < 3; axis++) {
        if (before[axis] == after[axis] || (!axis && k->freedom.any_grid))
            continue;
        if (k->freedom.sees_total[axis])
            add_sentence(text,
                         "The kernel reads the grid's size along %c, so the threads along it must "
                         "stay as many, and be a multiple of %u.",
                         "xyz"[axis], after[axis]);
        else if (!k->freedom.guarded[axis] && before[axis] % after[axis])
            add_sentence(text,
                         "No check of bounds was found along %c, so for other sizes the threads "
                         "along it must be a multiple of %u.",
                         "xyz"[axis], after[axis]);
    }
    if (k->freedom.may_wait && (!same_dims(old->grid, f->launch.grid) || has_bounds(f)))
        add_sentence(text, "Its blocks may wait for each other, so on another GPU keep the grid to "
                           "what runs at once.");
    if (k->freedom.adds_reals && f != form_at(k, 0))
        add_sentence(text,
                     "It adds real numbers atomically, so other inputs may round differently.");
    if (f->bounds.min_blocks && strchr(k->name, '<'))
        add_sentence(text, "The bounds also apply to the template's other instances.");
    return g_string_free(text, !text->len);
}

/* Those that the grid puts on an SM, if it were spread evenly. */
static double busy_warps(const occplan_gpu_info *gpu, const occplan_launch *launch,
                         occplan_residency fit)
{
    return (double)fit.warps_per_block *
           MIN(fit.blocks_per_sm, (double)dim_count(launch->grid) / MAX(gpu->sms, 1));
}

static void explain_grid(GString *text, const tuned_kernel *k, const form *f,
                         const occplan_gpu_info *gpu)
{
    const occplan_launch *old = &form_at(k, 0)->launch;
    occplan_residency was = occplan_residency_of(gpu, old),
                      is = occplan_residency_of(gpu, &f->launch);
    uint64_t before = dim_count(old->grid), after = dim_count(f->launch.grid);
    double warps[] = {busy_warps(gpu, old, was), busy_warps(gpu, &f->launch, is)};
    g_autoptr(occplan_findings) scratch = occplan_findings_new();
    if (before < gpu->sms && after > before)
        add_sentence(text,
                     "Its %" PRIu64 " block%s left %" PRIu64 " of the %u SMs idle, and %" PRIu64
                     " blocks leave %" PRIu64 ".",
                     before, occplan_plural(before), gpu->sms - before, gpu->sms, after,
                     gpu->sms - MIN(after, gpu->sms));
    else if (after < before && occplan_note_block_rate(gpu, old, 1e3 * k->microseconds, scratch))
        add_sentence(text,
                     "Starting its %" PRIu64
                     " blocks took most of its time, and it now has %" PRIu64 ".",
                     before, after);
    else if (warps[1] > NOTABLE * warps[0])
        add_sentence(text, "An SM runs %.3g warps at once instead of %.3g.", warps[1], warps[0]);
    else if (warps[0] > NOTABLE * warps[1])
        add_sentence(text,
                     "An SM runs only %.3g warps at once instead of %.3g, so occupancy is not "
                     "what holds it back.",
                     warps[1], warps[0]);
    else if (after != before)
        add_sentence(text,
                     "Occupancy stays, but the work is dealt out as %" PRIu64 " blocks in %.3g "
                     "waves, instead of %" PRIu64 " in %.3g.",
                     after, is.waves, before, was.waves);
    if (old->carveout != f->launch.carveout && was.carveout_bytes != is.carveout_bytes)
        add_sentence(text, "The carve-out, which the L1 cache loses, is %u KiB instead of %u.",
                     is.carveout_bytes >> 10, was.carveout_bytes >> 10);
}

char *reason_for(const tuned_kernel *k, const form *f, const occplan_gpu_info *gpu)
{
    const form *original = form_at(k, 0);
    const occplan_launch *old = &original->launch;
    GString *text = g_string_new(NULL);
    if (f->launch.regs != old->regs)
        add_sentence(text, "The compiler uses %u registers instead of %u%s.", f->launch.regs,
                     old->regs,
                     f->spill_stores < original->spill_stores      ? ", and spills less"
                     : f->launch.regs < old->regs                  ? ""
                     : f->blocks_per_sm >= original->blocks_per_sm ? ", and no block is lost"
                     : occplan_residency_of(gpu, &f->launch).waves <= 1
                         ? ", and the whole grid still runs at once"
                         : "");
    else if (has_bounds(f))
        add_sentence(text, "The compiler orders the code differently, with as many registers.");
    explain_grid(text, k, f, gpu);
    if (MIN(old->threads.x, WARP_SIZE) != MIN(f->launch.threads.x, WARP_SIZE))
        add_sentence(text, "A warp takes %u neighbours along x instead of %u.",
                     MIN(f->launch.threads.x, WARP_SIZE), MIN(old->threads.x, WARP_SIZE));
    if (!text->len)
        add_sentence(text, "The planner sees no difference, so the cause is unknown.");
    return g_string_free(text, FALSE);
}
