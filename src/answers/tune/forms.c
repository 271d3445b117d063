/* Which forms a kernel has. */
#include "answers/tune/tuning.h"

enum {
    LEAST_REGS = 24, /* ptxas raises a lower limit to this */
    REGS_STEP = 8
};

static char *line_for(kernel_bounds b)
{
    static const char pragma[] = " and, first in the kernel, asm volatile(\".pragma "
                                 "\\\"enable_smem_spilling\\\";\");";
    const char *more = b.smem_spills ? pragma : "";
    if (b.min_blocks)
        return g_strdup_printf("__launch_bounds__(%u, %u)%s", b.threads, b.min_blocks, more);
    return b.regs ? g_strdup_printf("__maxnreg__(%u)%s", b.regs, more) : NULL;
}

form *form_new(const char *kind, const occplan_launch *launch, kernel_bounds bounds)
{
    form *f = g_new(form, 1);
    *f = (form){kind, bounds, *launch, .line = line_for(bounds)};
    if (bounds.min_blocks)
        f->launch.launch_bounds = bounds.threads;
    return f;
}

void form_free(void *data)
{
    form *f = data;
    g_free(f->line);
    g_free(f->refusal);
    g_clear_pointer(&f->cubin, g_bytes_unref);
    spill_sites_clear(&f->sites);
    g_free(f);
}

static void add_form(tuned_kernel *k, int64_t most_regs, kernel_bounds bounds)
{
    const occplan_launch *original = &form_at(k, 0)->launch;
    occplan_try_kind kind =
        most_regs >= original->regs ? OCCPLAN_TRY_MORE_REGISTERS : OCCPLAN_TRY_FEWER_REGISTERS;
    g_ptr_array_add(k->forms, form_new(occplan_try_kind_name(kind), original, bounds));
}

/* Without a block size, the steps are those of warps per SM. */
static void add_register_steps(tuned_kernel *k, const occplan_arch *arch)
{
    uint32_t most_warps = arch->max_threads_per_sm / WARP_SIZE;
    uint32_t bounded = (uint32_t)divide_up(form_at(k, 0)->launch.launch_bounds, WARP_SIZE);
    for (uint32_t regs = arch->max_regs_per_thread, held = 0;
         regs >= LEAST_REGS && held < most_warps; regs = (regs - 1) / REGS_STEP * REGS_STEP) {
        uint32_t warps = occplan_warps_per_sm(arch, regs);
        if (warps > held && warps >= bounded)
            add_form(k, regs, (kernel_bounds){.regs = regs});
        held = warps;
    }
}

void add_bounded_forms(tuned_kernel *k, const occplan_gpu_info *gpu)
{
    occplan_launch launch = form_at(k, 0)->launch;
    if (!launch.threads.x) {
        add_register_steps(k, gpu->arch);
        return;
    }
    launch.regs = launch.launch_bounds = 0;
    uint32_t threads = (uint32_t)MIN(dim_count(launch.threads), INT32_MAX);
    uint32_t most = occplan_residency_of(gpu, &launch).blocks_per_sm;
    for (uint32_t blocks = 1; blocks <= most; blocks++) {
        int64_t regs = occplan_regs_for_blocks(gpu, &launch, blocks);
        bool last_of_step =
            blocks == most || occplan_regs_for_blocks(gpu, &launch, blocks + 1) < regs;
        if (last_of_step && regs >= LEAST_REGS)
            add_form(k, regs,
                     k->ptx->threads.x ? (kernel_bounds){.regs = (uint32_t)regs}
                                       : (kernel_bounds){threads, .min_blocks = blocks});
    }
}

void add_smem_spilling_forms(tuned_kernel *k)
{
    for (size_t i = 1, count = k->forms->len; i < count; i++) {
        kernel_bounds bounds = form_at(k, i)->bounds;
        bounds.smem_spills = true;
        /* Without bounds on the block, ptxas would make room for the largest. */
        if (form_at(k, i)->spill_stores > 0 && bounds.min_blocks)
            g_ptr_array_add(k->forms, form_new("smem_spills", &form_at(k, 0)->launch, bounds));
    }
}

static bool is_futile(const tuned_kernel *k, const form *f)
{
    return !f->cubin ||
           (f->bounds.smem_spills && f->launch.static_smem <= form_at(k, 0)->launch.static_smem);
}

/* The plan's own try, if the compiler takes it up; for spills, the nearest form that ends them. */
static form *first_to_time(const tuned_kernel *k, const occplan_gpu *gpu, const occplan_plan *plan)
{
    const form *original = form_at(k, 0);
    int64_t regs = -1;
    for (size_t i = 0; plan && i < plan->try_count; i++)
        regs = regs < 0 ? plan->tries[i]->regs : regs;
    for (size_t i = k->forms->len; --i;) {
        form *f = form_at(k, i);
        int64_t most = f->bounds.regs ? f->bounds.regs
                                      : occplan_regs_for_blocks(occplan_gpu_describe(gpu),
                                                                &f->launch, f->bounds.min_blocks);
        if (!f->spill_stores && !f->bounds.smem_spills && f->launch.regs != original->launch.regs &&
            (original->spill_stores ? most >= regs : most == regs))
            return f;
    }
    return NULL;
}

void settle_forms(tuned_kernel *k, const occplan_gpu *gpu)
{
    for (guint i = k->forms->len; --i;) {
        const form *f = form_at(k, i);
        if (!is_futile(k, f))
            continue;
        if (f->refusal && !occplan_findings_find(k->findings, CODE_FORM_REFUSED))
            occplan_findings_add(k->findings, CODE_FORM_REFUSED, OCCPLAN_CERTAIN,
                                 "ptxas %s refused %s: %s", k->toolkit,
                                 f->bounds.smem_spills ? "to spill to shared memory" : f->line,
                                 f->refusal);
        g_ptr_array_remove_index(k->forms, i);
    }
    g_autoptr(occplan_plan) plan = NULL;
    occplan_plan_launch(gpu, &form_at(k, 0)->launch, &plan, NULL);
    if (plan && !plan->residency->launchable)
        occplan_findings_extend(k->findings, plan->findings);
    form *first = first_to_time(k, gpu, plan);
    if (first)
        first->suggested = true;
}
