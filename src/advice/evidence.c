/* How each rule for a try did, and a try in other lengths. */
#include "advice/tries.h"

#include <inttypes.h>

/* tests/core/test_tries.py counts these again from the timings. */
static const struct {
    const char *what, *of;
    uint32_t kernels, faster, slower;
    double mean;
} trials[] = {
    [TRIAL_SMALLER_BLOCKS] = {"smaller blocks", "that left SMs idle", 1, 1, 1, 1},
    [TRIAL_LARGER_BLOCKS] = {"larger blocks", "with many small ones", 1, 1, 1, 1},
    [TRIAL_FREE_REGISTERS] = {"free registers", "that had room for them", 1, 1, 1, 1},
    [TRIAL_ENDED_SPILLS] = {"giving up a block to end spills", "that spilled", 1, 1, 1, 1},
    [TRIAL_FEWER_REGISTERS] = {"a block more by fewer registers", "that did not spill for it", 1, 1, 1, 1},
    [TRIAL_FULL_GRID] = {"a full grid", "with such a loop", 1, 1, 1, 1},
    [TRIAL_LARGER_L1] = {"a larger L1 cache", "that had the largest carve-out", 1, 1, 1, 1},
    [TRIAL_MORE_BLOCKS] = {"twice the blocks", "that shared memory held to half or less", 1, 1, 1, 1},
};

static const char *briefly(const occplan_try *t, occplan_findings *texts)
{
    switch (t->kind) {
    case OCCPLAN_TRY_MORE_REGISTERS:
        return occplan_findings_text(texts, "up to %" PRId64 " regs", t->regs);
    case OCCPLAN_TRY_FEWER_REGISTERS:
        return occplan_findings_text(texts, "only %" PRId64 " regs", t->regs);
    case OCCPLAN_TRY_GRID:
        return occplan_findings_text(texts, "%" PRId64 " blocks", t->blocks);
    case OCCPLAN_TRY_LESS_SMEM:
        return occplan_findings_text(texts, "smem %" PRId64, t->smem);
    case OCCPLAN_TRY_CARVEOUT:
        return occplan_findings_text(texts, "carveout %" PRId64, t->carveout);
    default:
        return occplan_findings_text(texts, "%" PRId64 " threads", t->threads);
    }
}

void occplan_cite_trial(trial which, const occplan_gpu_info *gpu, occplan_try *t,
                        occplan_findings *texts)
{
    uint32_t faster = trials[which].faster;
    /* The trial of more blocks did not pay for the smaller tiles. */
    bool strong = faster >= 3 * trials[which].slower && 2 * faster >= trials[which].kernels &&
                  t->kind != OCCPLAN_TRY_LESS_SMEM;
    t->brief = briefly(t, texts);
    t->confidence = strong && gpu->arch->measured ? OCCPLAN_LIKELY : OCCPLAN_POSSIBLE;
    t->evidence = occplan_findings_text(
        texts, "Of %u kernels %s, %s made %u faster and %u slower on an H100: %.2f times the speed "
        "on average.%s",
        trials[which].kernels, trials[which].of, trials[which].what, faster, trials[which].slower,
        trials[which].mean, gpu->arch->measured ? "" : " This architecture was not measured.");
}

const char *occplan_try_in_words(const occplan_try *t, occplan_findings *texts)
{
    return t->line ? occplan_findings_text(texts, "%s Write `%s`.", t->message, t->line)
                   : occplan_findings_text(texts, "%s", t->message);
}
