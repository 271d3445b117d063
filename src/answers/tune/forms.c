/* Which forms a kernel has. */
#include "answers/tune/tuning.h"

enum {
    LEAST_REGS = 24, /* ptxas raises a lower limit to this */
    REGS_STEP = 8
};

form *form_new(const char *kind, const occplan_launch *launch, kernel_bounds bounds)
{
    form *f = g_new(form, 1);
    *f = (form){kind, bounds, .launch = *launch};
    if (bounds.min_blocks)
        f->launch.launch_bounds = bounds.threads;
    return f;
}

form *form_from(const form *base, const char *kind, kernel_bounds bounds)
{
    form *f = form_new(kind, &base->launch, bounds);
    f->regridded = base->regridded;
    return f;
}

void form_free(void *data)
{
    form *f = data;
    g_free(f->line);
    g_free(f->condition);
    g_strfreev(f->changes);
    g_free(f->refusal);
    g_clear_pointer(&f->cubin, g_bytes_unref);
    g_clear_pointer(&f->instructions, g_bytes_unref);
    g_clear_pointer(&f->trial.samples, g_array_unref);
    spill_sites_clear(&f->sites);
    g_free(f);
}

static bool launch_alike(const form *a, const form *b)
{
    const occplan_launch *x = &a->launch, *y = &b->launch;
    return same_dims(x->threads, y->threads) && same_dims(x->grid, y->grid) && x->smem == y->smem &&
           x->carveout == y->carveout;
}

static bool are_alike(const form *a, const form *b)
{
    return a->bounds.threads == b->bounds.threads && a->bounds.min_blocks == b->bounds.min_blocks &&
           a->bounds.regs == b->bounds.regs && a->bounds.smem_spills == b->bounds.smem_spills &&
           launch_alike(a, b);
}

void add_form(tuned_kernel *k, form *f)
{
    for (size_t i = 0; i < k->forms->len; i++)
        if (are_alike(form_at(k, i), f)) {
            form_free(f);
            return;
        }
    g_ptr_array_add(k->forms, f);
    f->changes = changes_of(k, f);
    GString *line = g_string_new(NULL);
    for (char **change = f->changes; *change; change++)
        g_string_append_printf(line, "%s%s",
                               !line->len                         ? ""
                               : g_str_has_prefix(*change, "asm") ? " and, first in the kernel, "
                                                                  : " and ",
                               *change);
    f->line = g_string_free(line, !line->len);
    f->condition = condition_of(k, f);
}

static void add_step(tuned_kernel *k, const form *base, int64_t most_regs, kernel_bounds bounds)
{
    occplan_try_kind kind = most_regs >= form_at(k, 0)->launch.regs ? OCCPLAN_TRY_MORE_REGISTERS
                                                                    : OCCPLAN_TRY_FEWER_REGISTERS;
    add_form(k, form_from(base, occplan_try_kind_name(kind), bounds));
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
            add_step(k, form_at(k, 0), regs, (kernel_bounds){.regs = regs});
        held = warps;
    }
}

void add_bounded_forms(tuned_kernel *k, const form *base, const occplan_gpu_info *gpu)
{
    occplan_launch launch = base->launch;
    if (!launch.threads.x) {
        add_register_steps(k, gpu->arch);
        return;
    }
    launch.regs = launch.launch_bounds = 0;
    /* Bounds for this block alone would make the program's other launches fail. */
    if (k->largest_block > dim_count(launch.threads))
        launch.threads = line_of(k->largest_block);
    uint32_t threads = (uint32_t)MIN(dim_count(launch.threads), INT32_MAX);
    uint32_t most = occplan_residency_of(gpu, &launch).blocks_per_sm;
    for (uint32_t blocks = 1; blocks <= most; blocks++) {
        int64_t regs = occplan_regs_for_blocks(gpu, &launch, blocks);
        bool last_of_step =
            blocks == most || occplan_regs_for_blocks(gpu, &launch, blocks + 1) < regs;
        if (last_of_step && regs >= LEAST_REGS)
            add_step(k, base, regs,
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
        if (form_at(k, i)->spill_stores > 0 && bounds.min_blocks && !form_at(k, i)->trial.verdict)
            add_form(k, form_from(form_at(k, i), "smem_spills", bounds));
    }
}

/* Bounds that leave the code as it is would only give noise more chances to win. */
static bool repeats_another(const tuned_kernel *k, const form *f)
{
    for (size_t i = 0; f->instructions && form_at(k, i) != f; i++) {
        const form *other = form_at(k, i);
        if (other->instructions && launch_alike(other, f) && other->launch.regs == f->launch.regs &&
            g_bytes_equal(other->instructions, f->instructions))
            return true;
    }
    return false;
}

static bool is_futile(const tuned_kernel *k, const form *f)
{
    return f->refusal || (k->capture && (!f->launchable || repeats_another(k, f))) ||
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

void drop_futile_forms(tuned_kernel *k)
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
}

void suggest_form(tuned_kernel *k, const occplan_gpu *gpu)
{
    g_autoptr(occplan_plan) plan = NULL;
    occplan_plan_launch(gpu, &form_at(k, 0)->launch, &plan, NULL);
    if (plan && !plan->residency->launchable)
        occplan_findings_extend(k->findings, plan->findings);
    form *first = first_to_time(k, gpu, plan);
    if (first)
        first->suggested = true;
}
