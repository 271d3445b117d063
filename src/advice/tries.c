/* The changes that are worth timing. Each rule says when it applies; `evidence.c` says how it did.
 */
#include "advice/tries.h"

#include "support/arena.h"
#include "support/names.h"

#include <inttypes.h>

enum {
    SMALLEST_BLOCK = 64,
    USUAL_BLOCK = 256,
    REGS_STEP = 8,
    CROWDED_SM = 256, /* blocks of the grid for each SM, from which their start may take the time */
    NOTABLE_L1 = 32 * 1024
};

typedef struct {
    const occplan_gpu_info *gpu;
    const occplan_launch *launch;
    const occplan_residency *fit;
    occplan_findings *texts;
    uint64_t threads, grid; /* the grid is 0 when it is unknown */
    uint32_t needed;        /* blocks per SM that the grid can use */
    bool reshapable;
} subject;

#define TEXT(...) occplan_findings_text(s->texts, __VA_ARGS__)

const char *occplan_try_kind_name(occplan_try_kind kind)
{
    static const char *const names[] = {
        "more_registers", "fewer_registers", "smaller_blocks", "larger_blocks",
        "grid",           "less_smem",       "carveout"};
    return (size_t)kind < G_N_ELEMENTS(names) ? names[kind] : NULL;
}

static occplan_residency fit_with(const subject *s, occplan_knob knob, int64_t value)
{
    occplan_launch turned = occplan_turn_knob(s->launch, knob, value);
    return occplan_residency_of(s->gpu, &turned);
}

static bool leaves_sms_idle(const subject *s)
{
    return s->grid && s->grid < s->gpu->sms;
}

/* Whether more blocks would run if an SM had room for them. */
static bool wants_room(const subject *s)
{
    return !s->grid || !s->gpu->sms || s->grid > s->fit->concurrent_blocks;
}

static void set_bounds(const subject *s, uint32_t blocks, occplan_try *t)
{
    t->min_blocks = blocks;
    t->regs = occplan_regs_for_blocks(s->gpu, s->launch, blocks);
    t->line = TEXT("__launch_bounds__(%" PRIu64 ", %u)", s->threads, blocks);
    t->risk = TEXT("A launch with more than %" PRIu64 " threads then fails.", s->threads);
}

static void set_block(const subject *s, uint64_t threads, occplan_try *t)
{
    t->threads = (int64_t)threads;
    if (s->grid)
        t->blocks = (int64_t)divide_up(capped_product(s->grid, s->threads), threads);
    t->risk = own_smem(s->launch)
                  ? "The kernel has shared memory, so its code may rely on the block size."
                  : "The kernel must work with that block size.";
}

static const char *new_shape(const subject *s, const occplan_try *t)
{
    return s->grid ? TEXT("%" PRId64 " blocks of %" PRId64 " threads", t->blocks, t->threads)
                   : TEXT("blocks of %" PRId64 " threads", t->threads);
}

static bool end_spills(const subject *s, occplan_try *t)
{
    if (!s->launch->spills_known || !s->launch->spill_bytes || !s->launch->regs)
        return false;
    uint32_t blocks = s->needed;
    int64_t now = (int64_t)round_up(s->launch->regs, REGS_STEP);
    while (blocks && occplan_regs_for_blocks(s->gpu, s->launch, blocks) <= now)
        blocks--;
    if (!blocks)
        return false;
    set_bounds(s, blocks, t);
    t->message =
        TEXT("The kernel spills %" PRIu64 " B. Allow up to %" PRId64 " registers, which %s.",
             s->launch->spill_bytes, t->regs,
             blocks == s->needed
                 ? "cost no block"
                 : TEXT("leave %u of the %u blocks per SM", blocks, s->fit->blocks_per_sm));
    return true;
}

/* The compiler holds registers back for the sake of blocks that this launch cannot use. Below the
 * count that fills an SM, it held none back. */
static bool use_free_registers(const subject *s, occplan_try *t)
{
    const occplan_arch *arch = s->gpu->arch;
    uint32_t regs = s->launch->regs;
    bool grid_leaves_room = s->needed < s->fit->blocks_per_sm;
    if (regs < arch->regs_per_sm / arch->max_threads_per_sm / REGS_STEP * REGS_STEP ||
        (!grid_leaves_room && regs % REGS_STEP) ||
        occplan_regs_for_blocks(s->gpu, s->launch, s->needed) <= (int64_t)round_up(regs, REGS_STEP))
        return false;
    set_bounds(s, s->needed, t);
    t->message = TEXT(
        "Allow up to %" PRId64 " registers. They are free, because %s %u block%s per SM.", t->regs,
        grid_leaves_room
            ? "the grid needs only"
            : TEXT("the limit of %s is", occplan_limiter_phrase(s->fit->limiters, s->texts)),
        s->needed, occplan_plural(s->needed));
    return true;
}

static bool shrink_blocks(const subject *s, occplan_try *t)
{
    if (!s->reshapable || !leaves_sms_idle(s) || s->threads <= SMALLEST_BLOCK)
        return false;
    uint64_t threads = s->gpu->arch->max_threads_per_block;
    while (threads > SMALLEST_BLOCK &&
           (threads >= s->threads || s->grid * s->threads < threads * s->gpu->sms))
        threads /= 2;
    set_block(s, threads, t);
    t->message = TEXT("Launch %s. The grid now leaves %" PRIu64 " of %u SMs idle.", new_shape(s, t),
                      s->gpu->sms - s->grid, s->gpu->sms);
    return true;
}

static bool shrink_plain_blocks(const subject *s, occplan_try *t)
{
    return !own_smem(s->launch) && shrink_blocks(s, t);
}

static bool shrink_sharing_blocks(const subject *s, occplan_try *t)
{
    return own_smem(s->launch) && shrink_blocks(s, t);
}

static bool enlarge_blocks(const subject *s, occplan_try *t)
{
    bool lacks_slots = s->fit->limiters & RESOURCE_BIT(OCCPLAN_BLOCKS) && s->fit->occupancy < 1;
    bool crowded = s->gpu->sms && s->grid >= (uint64_t)CROWDED_SM * s->gpu->sms *
                                                 (s->threads > SMALLEST_BLOCK ? 2 : 1);
    if (!s->reshapable || !wants_room(s) || s->threads > USUAL_BLOCK / 2 ||
        !(lacks_slots || crowded))
        return false;
    uint64_t threads = USUAL_BLOCK;
    while (threads > s->threads &&
           fit_with(s, KNOB_THREADS, (int64_t)threads).occupancy < s->fit->occupancy)
        threads /= 2;
    if (threads <= round_up(s->threads, WARP_SIZE))
        return false;
    set_block(s, threads, t);
    t->message = TEXT("Launch %s. %s", new_shape(s, t),
                      crowded ? "Starting so many small blocks may take longer than their work."
                              : "An SM runs out of block slots before it runs out of warps.");
    return true;
}

static bool fill_grid(const subject *s, occplan_try *t)
{
    if (!s->grid || 2 * s->grid > s->fit->concurrent_blocks)
        return false;
    t->blocks = (int64_t)s->fit->concurrent_blocks;
    t->message = TEXT("If the blocks share the work in a loop, launch %" PRId64
                      ", which is as many as run at once.",
                      t->blocks);
    t->risk = "A kernel without such a loop does its work twice, or goes out of bounds.";
    return true;
}

static bool hint_matters(const subject *s)
{
    return s->launch->carveout != OCCPLAN_NO_CARVEOUT &&
           s->gpu->arch->carveout_rule != OCCPLAN_CARVEOUT_IGNORED;
}

/* The least hint that holds so many blocks. */
static occplan_residency set_hint(const subject *s, uint32_t blocks, occplan_try *t)
{
    t->carveout = 0;
    while (t->carveout < 100 && fit_with(s, KNOB_CARVEOUT, t->carveout).blocks_per_sm < blocks)
        t->carveout++;
    t->line = TEXT("cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, "
                   "%" PRId64 ")",
                   t->carveout);
    return fit_with(s, KNOB_CARVEOUT, t->carveout);
}

static bool feed_l1(const subject *s, occplan_try *t)
{
    if (!hint_matters(s))
        return false;
    uint32_t least = set_hint(s, s->needed, t).carveout_bytes;
    if (least + NOTABLE_L1 > s->fit->carveout_bytes)
        return false;
    t->message = TEXT("Lower the carve-out hint to %" PRId64 "%%. That gives the L1 cache %u KiB "
                      "which no block uses.",
                      t->carveout, (s->fit->carveout_bytes - least) / 1024);
    return true;
}

static bool raise_hint(const subject *s, occplan_try *t)
{
    if (!hint_matters(s) || !wants_room(s))
        return false;
    occplan_launch unhinted = occplan_turn_knob(s->launch, KNOB_CARVEOUT, OCCPLAN_NO_CARVEOUT);
    occplan_residency possible = occplan_residency_of(s->gpu, &unhinted);
    uint32_t blocks = occplan_blocks_needed(s->gpu, &unhinted, &possible);
    if (blocks <= s->fit->blocks_per_sm)
        return false;
    set_hint(s, blocks, t);
    t->message =
        TEXT("Raise the carve-out hint to %" PRId64 "%%, for %u blocks per SM instead of %u.",
             t->carveout, blocks, s->fit->blocks_per_sm);
    t->risk = "The L1 cache shrinks by as much as shared memory grows.";
    return true;
}

/* The most of one knob that gives another block, if few warps run and nothing else is in the way.
 */
static int64_t for_another_block(const subject *s, occplan_knob knob)
{
    if (!wants_room(s) || s->fit->occupancy > 0.75)
        return -1;
    return occplan_largest_keeping(s->gpu, s->launch, knob, occplan_knob_value(s->launch, knob),
                                   ALL_RESOURCES, s->fit->blocks_per_sm + 1);
}

static bool cut_smem(const subject *s, occplan_try *t)
{
    bool dynamic = s->launch->smem >= s->launch->static_smem;
    occplan_knob knob = dynamic ? KNOB_SMEM : KNOB_STATIC_SMEM;
    int64_t now = occplan_knob_value(s->launch, knob);
    t->smem = for_another_block(s, knob);
    /* A deeper cut is another kernel, unless this one has hardly any warps. */
    if (t->smem <= 0 || s->fit->occupancy > 0.5 ||
        t->smem < (s->fit->occupancy > 0.25 ? now - now / 4 : now / 2 - now / 16))
        return false;
    t->message = TEXT(
        "Cut %s shared memory from %" PRId64 " B to %" PRId64 " B, for %u blocks per SM.",
        dynamic ? "dynamic" : "static", now, t->smem, fit_with(s, knob, t->smem).blocks_per_sm);
    t->risk = "Smaller tiles or fewer stages reuse less data.";
    return true;
}

/* Deeper cuts mostly spill, and then do harm. */
static bool shed_registers(const subject *s, occplan_try *t)
{
    int64_t regs = s->launch->spill_bytes ? -1 : for_another_block(s, KNOB_REGS);
    if (regs <= 0 || s->launch->regs - regs > 2)
        return false;
    set_bounds(s, s->fit->blocks_per_sm + 1, t);
    t->message = TEXT("Go from %u to %" PRId64 " registers, for %u blocks per SM.", s->launch->regs,
                      t->regs, fit_with(s, KNOB_REGS, regs).blocks_per_sm);
    t->risk = TEXT("If that spills, it mostly does harm; `occplan tune` shows whether it does. %s",
                   t->risk);
    return true;
}

/* By how much they gained. Those that few kernels can follow come after the others. */
static const struct {
    bool (*applies)(const subject *s, occplan_try *t);
    occplan_try_kind kind;
    trial trial;
} rules[] = {{shrink_plain_blocks, OCCPLAN_TRY_SMALLER_BLOCKS, TRIAL_SMALLER_BLOCKS},
             {end_spills, OCCPLAN_TRY_MORE_REGISTERS, TRIAL_ENDED_SPILLS},
             {enlarge_blocks, OCCPLAN_TRY_LARGER_BLOCKS, TRIAL_LARGER_BLOCKS},
             {use_free_registers, OCCPLAN_TRY_MORE_REGISTERS, TRIAL_FREE_REGISTERS},
             {raise_hint, OCCPLAN_TRY_CARVEOUT, TRIAL_MORE_BLOCKS},
             {feed_l1, OCCPLAN_TRY_CARVEOUT, TRIAL_LARGER_L1},
             {shrink_sharing_blocks, OCCPLAN_TRY_SMALLER_BLOCKS, TRIAL_SMALLER_BLOCKS},
             {fill_grid, OCCPLAN_TRY_GRID, TRIAL_FULL_GRID},
             {cut_smem, OCCPLAN_TRY_LESS_SMEM, TRIAL_MORE_BLOCKS},
             {shed_registers, OCCPLAN_TRY_FEWER_REGISTERS, TRIAL_FEWER_REGISTERS}};

size_t occplan_list_tries(const occplan_gpu_info *gpu, const occplan_plan *plan,
                          occplan_findings *texts, const occplan_try *tries[MOST_TRIES])
{
    const occplan_launch *launch = plan->launch;
    if (!plan->residency->launchable || plan->threads_chosen)
        return 0;
    const subject s = {gpu,
                       launch,
                       plan->residency,
                       texts,
                       dim_count(launch->threads),
                       dim_count(launch->grid),
                       occplan_blocks_needed(gpu, launch, plan->residency),
                       !launch->cluster.x && !launch->cooperative && !launch->tmem_columns};
    size_t count = 0;
    uint32_t kinds = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        occplan_try t = {rules[i].kind, .threads = -1, .blocks = -1,  .min_blocks = -1,
                         .regs = -1,    .smem = -1,    .carveout = -1};
        if (kinds >> t.kind & 1 || !rules[i].applies(&s, &t))
            continue;
        kinds |= 1U << t.kind;
        occplan_cite_trial(rules[i].trial, gpu, &t, texts);
        tries[count++] = arena_copy(texts->arena, &t, sizeof t);
    }
    return count;
}
