/* What keeps two kernels apart, and the changes that the model says would bring them together. */
#include "model/corun.h"
#include "advice/plan.h"

#include "autoptr.h"
#include "support/names.h"

#include <inttypes.h>

typedef struct {
    const occplan_gpu_info *gpu;
    occplan_launch launches[2];
    occplan_corun *result;
    occplan_findings *findings;
} pair;

static const char *const ordinals[] = {"first", "second"};

static occplan_corun after_change(const pair *p, size_t which, occplan_knob knob, int64_t value)
{
    occplan_launch changed = occplan_turn_knob(&p->launches[which], knob, value);
    return occplan_corun_of(p->gpu, which ? &p->launches[0] : &changed,
                            which ? &changed : &p->launches[1]);
}

static bool is_blocked_by(const occplan_corun *result, occplan_resource resource)
{
    return result->limits[resource] == 0;
}

/* The nearest smaller value, in either kernel, that clears this resource. A smaller block can move
 * the carve-out either way, so each value is tried. */
static const char *find_fix(const pair *p, occplan_resource resource, occplan_knob knob,
                            int64_t step)
{
    g_autoptr(GString) fix = g_string_new(NULL);
    for (size_t which = 0; which < 2; which++) {
        if (knob == KNOB_REGS && p->launches[which].spill_bytes)
            continue;
        int64_t value = (occplan_knob_value(&p->launches[which], knob) - 1) / step * step;
        for (; value >= (knob == KNOB_SMEM ? 0 : step); value -= step) {
            occplan_corun changed = after_change(p, which, knob, value);
            /* Smaller blocks of a large grid only fill the SM in another way. */
            if (is_blocked_by(&changed, resource) ||
                (!changed.corun && changed.limiters & ~p->result->limiters))
                continue;
            g_string_append_printf(fix, "%s the %s kernel %s=%" PRId64, fix->len ? ", or" : "Give",
                                   ordinals[which], occplan_knob_key(knob), value);
            break;
        }
    }
    bool cuts_registers = knob == KNOB_REGS && fix->len;
    if (p->result->first_blocks_per_sm > 1)
        g_string_append(fix, fix->len ? ", or launch fewer blocks of the first"
                                      : "Launch fewer blocks of the first kernel");
    return fix->len ? occplan_findings_text(p->findings, "%s.%s", fix->str,
                                            cuts_registers ? " " SPILL_RISK : "")
                    : "Both kernels must use less of this resource.";
}

static occplan_confidence sureness(const pair *p)
{
    return p->gpu->arch->measured ? OCCPLAN_MEASURED : OCCPLAN_LIKELY;
}

/* False when the bytes would not fit under any carve-out. */
static bool note_carveout(const pair *p)
{
    pair hinted = *p;
    hinted.launches[1].carveout = OCCPLAN_NO_CARVEOUT;
    occplan_corun second_unhinted = after_change(p, 1, KNOB_CARVEOUT, OCCPLAN_NO_CARVEOUT);
    occplan_corun first_hinted = after_change(p, 0, KNOB_CARVEOUT, 100);
    occplan_corun both = after_change(&hinted, 0, KNOB_CARVEOUT, 100);
    if (is_blocked_by(&both, OCCPLAN_SHARED_MEMORY))
        return false;
    const occplan_corun *result = p->result;
    occplan_finding *finding =
        occplan_findings_add(p->findings, CODE_CARVEOUT, sureness(p),
                             "The second kernel waits, although the SM has enough shared memory "
                             "for both. The first kernel sets the SM's shared memory carve-out to "
                             "%u KiB, which cannot change while it runs, and the second %s.",
                             result->first_carveout_bytes / 1024,
                             result->second_carveout_bytes > result->first_carveout_bytes ||
                                     (p->launches[1].carveout >= 0 &&
                                      result->second_carveout_bytes < result->first_carveout_bytes)
                                 ? occplan_findings_text(p->findings, "asks for %u KiB",
                                                         result->second_carveout_bytes / 1024)
                                 : "finds too little of it free");
    if (!is_blocked_by(&first_hinted, OCCPLAN_SHARED_MEMORY))
        finding->fix = "Give the first kernel carveout=100: cudaFuncSetAttribute(first, "
                       "cudaFuncAttributePreferredSharedMemoryCarveout, 100).";
    else if (!is_blocked_by(&second_unhinted, OCCPLAN_SHARED_MEMORY))
        finding->fix = "Drop the second kernel's carve-out hint.";
    else
        finding->fix = "Give the first kernel carveout=100, and drop the second kernel's hint.";
    return true;
}

static void note_blockers(const pair *p)
{
    const occplan_arch *arch = p->gpu->arch;
    const struct {
        occplan_resource resource;
        finding_code code;
        occplan_knob knob;
        int64_t step;
    } remedies[] = {
        {OCCPLAN_WARPS, CODE_WARPS, KNOB_THREADS, WARP_SIZE},
        {OCCPLAN_REGISTERS, CODE_REGISTERS, KNOB_REGS, 8},
        {OCCPLAN_SHARED_MEMORY, CODE_SHARED_MEMORY, KNOB_SMEM, arch->smem_allocation_unit},
        {OCCPLAN_BARRIERS, CODE_BARRIERS, KNOB_BARRIERS, 1},
        {OCCPLAN_TENSOR_MEMORY, CODE_TENSOR_MEMORY, KNOB_TMEM_COLUMNS, LEAST_TMEM_COLUMNS},
        {OCCPLAN_BLOCKS, CODE_BLOCK_SLOTS, KNOB_THREADS, 0}};
    uint32_t resident = p->result->first_blocks_per_sm;
    for (size_t i = 0; i < G_N_ELEMENTS(remedies); i++) {
        occplan_resource resource = remedies[i].resource;
        if (!is_blocked_by(p->result, resource) ||
            (resource == OCCPLAN_SHARED_MEMORY && note_carveout(p)))
            continue;
        occplan_finding *finding = occplan_findings_add(
            p->findings, remedies[i].code, OCCPLAN_CERTAIN,
            "Beside %u block%s of the first kernel, an SM lacks the %s for a block of the second.",
            resident, occplan_plural(resident),
            occplan_limiter_phrase(RESOURCE_BIT(resource), p->findings));
        finding->fix = remedies[i].step ? find_fix(p, resource, remedies[i].knob, remedies[i].step)
                                        : "Launch fewer blocks of the first kernel.";
    }
}

static void note_grid(const pair *p)
{
    const occplan_corun *result = p->result;
    uint64_t grid = dim_count(p->launches[0].grid);
    uint64_t capacity = occplan_residency_of(p->gpu, &p->launches[0]).concurrent_blocks;
    if (result->free_sms)
        occplan_findings_add(
            p->findings, CODE_SMALL_GRID, OCCPLAN_CERTAIN,
            "The first kernel leaves %u SM%s empty, where the second runs in any case.",
            result->free_sms, occplan_plural(result->free_sms));
    if (capacity && grid > capacity)
        occplan_findings_add(p->findings, CODE_FIRST_KERNEL_QUEUES, OCCPLAN_LIKELY,
                             "The first kernel has more blocks than run at once (%" PRIu64
                             "). At equal stream priority its waiting blocks go first, so the two "
                             "kernels overlap only during its last wave.",
                             capacity);
    if (grid && !p->gpu->sms)
        occplan_findings_add(
            p->findings, CODE_GRID_SIZE, OCCPLAN_POSSIBLE,
            "Without an SM count, one block of the first kernel per SM is assumed.");
}

static void note_pair(const pair *p)
{
    const occplan_corun *result = p->result;
    if (result->corun)
        occplan_findings_add(p->findings, CODE_CORUN, sureness(p),
                             "The %s leave%s room for %u block%s of the second kernel.",
                             occplan_limiter_phrase(result->limiters, p->findings),
                             result->limiters == RESOURCE_BIT(OCCPLAN_SHARED_MEMORY) ? "s" : "",
                             result->second_blocks_per_sm,
                             occplan_plural(result->second_blocks_per_sm));
    else
        note_blockers(p);
    occplan_findings_rank(p->findings);
    note_grid(p);
    if (!p->launches[0].regs || !p->launches[1].regs)
        occplan_findings_add(p->findings, CODE_REGISTERS_ASSUMED, OCCPLAN_POSSIBLE,
                             "A register count is missing, so registers are assumed not to be a "
                             "limit. Give regs= for both kernels, because the count also affects "
                             "the shared memory carve-out that a kernel gets.");
    if (!p->gpu->arch->measured || p->launches[0].cluster.x || p->launches[1].cluster.x)
        occplan_findings_add(
            p->findings, CODE_UNMEASURED, OCCPLAN_POSSIBLE,
            "This case is unmeasured: the rule was checked only on Hopper, and without clusters.")
            ->experiment = "Add --probe on this GPU.";
}

static occplan_status note_refusal(const pair *p, const occplan_gpu *gpu, size_t which,
                                   occplan_error *error)
{
    g_autoptr(occplan_plan) plan = NULL;
    TRY(occplan_plan_launch(gpu, &p->launches[which], &plan, error));
    if (plan->residency->launchable)
        return OCCPLAN_OK;
    occplan_finding *reason =
        occplan_findings_copy(p->findings, occplan_findings_at(plan->findings, 0));
    reason->message = occplan_findings_text(p->findings, "The %s kernel cannot launch. %s",
                                            ordinals[which], reason->message);
    return OCCPLAN_OK;
}

occplan_status occplan_plan_corun(const occplan_gpu *gpu, const occplan_launch *first,
                                  const occplan_launch *second, occplan_corun **corun,
                                  occplan_error *error)
{
    if (!gpu || !corun)
        return BAD_INPUT(error, "the GPU or the output is NULL");
    pair p = {.gpu = &gpu->info};
    TRY_AT(occplan_read_sized_launch(first, &p.launches[0], error), error, "first");
    TRY_AT(occplan_read_sized_launch(second, &p.launches[1], error), error, "second");
    g_autoptr(occplan_corun) result = p.result = g_new(occplan_corun, 1);
    *result = occplan_corun_of(p.gpu, &p.launches[0], &p.launches[1]);
    result->findings = p.findings = occplan_findings_new();
    TRY(note_refusal(&p, gpu, 0, error));
    TRY(note_refusal(&p, gpu, 1, error));
    if (result->first_blocks_per_sm)
        note_pair(&p);
    *corun = g_steal_pointer(&result);
    return OCCPLAN_OK;
}

void occplan_corun_free(occplan_corun *corun)
{
    if (corun)
        occplan_findings_free((occplan_findings *)corun->findings);
    g_free(corun);
}
