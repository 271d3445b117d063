#include "answers/gates/comparison.h"

#include "answers/gates/regressions.h"
#include "model/launch.h"
#include "readers/kernel_names.h"
#include "support/arena.h"

static cell earlier_cell(survey *s, const occplan_kernel *kernel, const occplan_gpu *gpu,
                         occplan_state state)
{
    return (cell){.public = {.name = occplan_survey_name(s, kernel->symbol),
                             .file = s->baseline,
                             .kernel = kernel,
                             .gpu = gpu,
                             .state = state}};
}

static void list_difference(survey *s, const cell *before, const cell *after)
{
    occplan_difference difference = {arena_copy(s->arena, &before->public, sizeof before->public),
                                     after ? &after->public : NULL};
    g_array_append_val(s->differences, difference);
}

void occplan_list_removed(survey *s, const occplan_kernel *kernel)
{
    cell before = earlier_cell(s, kernel, NULL, OCCPLAN_STATE_UNKNOWN);
    list_difference(s, &before, NULL);
}

void occplan_compare_states(survey *s, cell *now, const occplan_kernel *kernel,
                            occplan_state before)
{
    cell then = earlier_cell(s, kernel, now->public.gpu, before);
    if (before != now->public.state)
        list_difference(s, &then, now);
}

/* The earlier launch. A size that only the earlier run was told would flatter the present one. */
static occplan_launch earlier_launch(const cell *now, earlier before)
{
    const occplan_kernel *kernel = now->public.kernel;
    occplan_launch launch = now->settings->launch;
    if (!before.record || !before.record->launch) {
        occplan_kernel_apply(before.kernel, &launch);
        return launch;
    }
    launch = *before.record->launch;
    if (kernel && kernel->smem < 0 && before.kernel->smem < 0 && !now->settings->smem_given)
        launch.smem = launch.smem_per_thread = 0;
    return launch;
}

/* Whether the baseline gives the figures, and not just a count of blocks. */
static bool can_be_planned(earlier before)
{
    return !before.record || before.record->launch || before.kernel->regs >= 0;
}

/* Counts at two block sizes say nothing, so both are planned at one: today's, or else the
 * baseline's. If neither was given, the kernel may be launched with any, so one that loses. */
static occplan_dim3 common_block(survey *s, const cell *now, earlier before,
                                 const occplan_launch *then, const occplan_launch *judged)
{
    if (judged && judged->threads.x)
        return judged->threads;
    bool given = then->threads.x && !(before.record && before.record->threads_chosen);
    if (judged && !given && can_be_planned(before)) {
        uint32_t losing =
            occplan_find_losing_size(occplan_gpu_describe(now->public.gpu), then, judged);
        if (losing)
            return line_of(losing);
        /* The baseline's best may be a size that has been given up for fewer spills. */
        if (judged->regs != now->public.launch->regs)
            return line_of(now->public.threads);
    }
    uint32_t threads = before.record && before.record->threads
                           ? before.record->threads
                           : occplan_survey_outcome(s, now->public.gpu, then)->threads;
    return line_of(judged && judged->launch_bounds ? MIN(threads, judged->launch_bounds) : threads);
}

/* Raising the launch bounds must not hide a lost block. Only a cubin shows that it had none. */
static uint32_t earlier_bounds(const cell *now, earlier before, const occplan_launch *then)
{
    if (now->public.state != OCCPLAN_STATE_CANNOT_LAUNCH || !now->public.launch)
        return 0;
    return then->launch_bounds || g_str_equal(before.kernel->format, "cubin")
               ? then->launch_bounds
               : now->public.launch->launch_bounds;
}

/* A count that was written down holds for the launch that it was made for. */
static bool holds_as_recorded(const cell *then, earlier before)
{
    const record *r = before.record;
    const occplan_launch *launch = then->public.launch;
    if (!r || g_strcmp0(r->arch, occplan_gpu_describe(then->public.gpu)->arch->name) != 0)
        return false;
    if (!r->launch)
        return before.kernel->regs < 0;
    return r->threads == then->public.threads && r->launch->smem == launch->smem &&
           r->launch->smem_per_thread == launch->smem_per_thread && !launch->cluster.x;
}

bool occplan_is_same_build(const occplan_kernel *before, const occplan_kernel *after)
{
    return after && g_strcmp0(before->target, after->target) == 0 && before->regs == after->regs &&
           before->static_smem == after->static_smem && before->smem == after->smem &&
           before->launch_bounds == after->launch_bounds;
}

static bool differ_in_bytes(int64_t before, int64_t after)
{
    return before != after && MAX(before, after) > 0 && MIN(before, after) >= 0;
}

static bool differ(const occplan_cell *before, const occplan_cell *after)
{
    const occplan_kernel *kernel = after->kernel;
    /* What is not known of a build today was not known of the same one then. */
    bool unplanned = after->state == OCCPLAN_STATE_UNKNOWN ||
                     (kernel && build_of(kernel)->failure.stated && !after->residency);
    if (unplanned && occplan_is_same_build(before->kernel, kernel))
        return false;
    if (before->state != after->state || !after->residency)
        return true;
    return before->residency->blocks_per_sm != after->residency->blocks_per_sm ||
           before->launch->regs != after->launch->regs ||
           before->launch->static_smem != after->launch->static_smem ||
           before->launch->smem != after->launch->smem ||
           (kernel && (differ_in_bytes(before->kernel->stack_bytes, kernel->stack_bytes) ||
                       differ_in_bytes(before->kernel->spill_bytes, kernel->spill_bytes)));
}

static bool is_renamed(const occplan_cell *before, const occplan_cell *after)
{
    if (!after->kernel || g_str_equal(before->name, after->name) ||
        g_str_equal(before->kernel->symbol, UNNAMED_KERNEL))
        return false;
    g_autofree char *then = occplan_kernel_identity(before->kernel->symbol);
    g_autofree char *now = occplan_kernel_identity(after->kernel->symbol);
    return !g_str_equal(then, now);
}

/* Registers that end spills are well spent, so the blocks that they cost are not held against it.
 */
static occplan_launch launch_to_judge(const occplan_launch *now, const occplan_launch *then,
                                      spill_change spills)
{
    occplan_launch judged = *now;
    if (spills.after < spills.before && then->regs)
        judged.regs = MIN(judged.regs, then->regs);
    return judged;
}

/* A body that was compiled out took nothing, so any real one takes more. */
static bool has_gained_a_body(const occplan_kernel *before, const occplan_kernel *after)
{
    return after && is_hollow(before) && build_of(after)->body == BODY_WORKS;
}

/* `alike` is the cell at the block size of `then`. */
static void judge(survey *s, cell *now, const occplan_cell *then, const occplan_cell *alike,
                  const occplan_launch *judged, spill_change spills)
{
    occplan_launch sized = *judged;
    sized.threads = then->launch->threads;
    uint32_t had = then->residency->blocks_per_sm;
    bool loses = alike->residency->blocks_per_sm < had &&
                 occplan_survey_outcome(s, then->gpu, &sized)->residency.blocks_per_sm < had;
    if (!loses && spills.after <= spills.before)
        return;
    const char *was =
        is_renamed(then, alike) ? occplan_survey_text(s, " It was %s.", then->name) : "";
    if (loses)
        occplan_cell_fails(s, now, "went from %u to %u per SM, at %u threads.%s", had,
                           alike->residency->blocks_per_sm, then->threads, was);
    if (spills.after > spills.before)
        occplan_cell_fails(s, now, "went from %" PRId64 " to %" PRId64 " B of %s.%s", spills.before,
                           spills.after, spills.what, was);
}

occplan_status occplan_compare_builds(survey *s, cell *now, earlier before, occplan_error *error)
{
    bool launch_alone = before.record && !before.kernel->target && before.record->arch;
    if (!launch_alone && !(before.record && before.record->launch && before.record->launch->regs &&
                           before.kernel->static_smem >= 0))
        TRY(occplan_check_figures(before.kernel, now->settings, error));
    occplan_launch launch = earlier_launch(now, before);
    spill_change spills = occplan_spill_change(before.kernel, now->public.kernel);
    occplan_launch judged =
        launch_to_judge(now->public.launch ? now->public.launch : &launch, &launch, spills);
    launch.threads = common_block(s, now, before, &launch, now->public.launch ? &judged : NULL);
    launch.launch_bounds = earlier_bounds(now, before, &launch);
    cell then = earlier_cell(s, before.kernel, now->public.gpu, OCCPLAN_STATE_RUNS);
    occplan_plan_cell(s, &then, &launch);
    occplan_residency recorded = *then.public.residency;
    if (holds_as_recorded(&then, before) &&
        recorded.blocks_per_sm != before.record->blocks_per_sm) {
        recorded.blocks_per_sm = before.record->blocks_per_sm;
        then.public.residency = arena_copy(s->arena, &recorded, sizeof recorded);
    }
    cell alike = *now;
    if (now->public.launch && !now->public.launch->threads.x) {
        occplan_launch sized = *now->public.launch;
        sized.threads = launch.threads;
        occplan_plan_cell(s, &alike, &sized);
    }
    const occplan_kernel *kernel = now->public.kernel;
    bool runs = now->public.state == OCCPLAN_STATE_RUNS && now->public.residency;
    if (runs && kernel && has_gained_a_body(kernel, before.kernel))
        occplan_cell_fails(s, now, "had a body in the baseline, and now does nothing.");
    else if (runs && !has_gained_a_body(before.kernel, kernel))
        judge(s, now, &then.public, &alike.public, &judged, spills);
    alike.public.failed = now->public.failed;
    alike.public.passed = now->public.passed;
    alike.public.assumed = now->public.assumed;
    if (differ(&then.public, &alike.public) || is_renamed(&then.public, &alike.public))
        list_difference(s, &then, arena_copy(s->arena, &alike, sizeof alike));
    return OCCPLAN_OK;
}
