/* How each rule for a try did, and a try in other lengths. */
#include "advice/tries.h"

#include <inttypes.h>

/* tests/core/test_tries.py counts these again from the timings. */
static const struct {
    const char *what, *of;
    uint32_t launches, faster, slower;
    double mean;
} trials[] = {
    [TRIAL_SMALLER_BLOCKS] = {"smaller blocks", "that left SMs idle", 17, 12, 1, 1.25},
    [TRIAL_LARGER_BLOCKS] = {"larger blocks", "of many small blocks", 110, 60, 9, 1.39},
    [TRIAL_FREE_REGISTERS] = {"free registers", "with room to spare", 50, 15, 4, 1.06},
    [TRIAL_ENDED_SPILLS] = {"giving up a block", "that spilled", 20, 6, 3, 1.04},
    [TRIAL_FEWER_REGISTERS] = {"a block more", "that did not spill for it", 6, 3, 0, 1.15},
    [TRIAL_FULL_GRID] = {"a full grid", "with such a loop", 7, 4, 1, 1.26},
    [TRIAL_LARGER_L1] = {"a larger L1 cache", "with the largest carve-out", 266, 72, 6, 1.07},
    [TRIAL_MORE_BLOCKS] = {"twice the blocks", "held back by shared memory", 177, 125, 8, 1.25},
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
    bool mostly_helped = faster >= 3 * trials[which].slower && faster >= 10 &&
                         2 * faster >= trials[which].launches && t->kind != OCCPLAN_TRY_LESS_SMEM;
    t->brief = briefly(t, texts);
    t->confidence = mostly_helped && gpu->arch->measured ? OCCPLAN_LIKELY : OCCPLAN_POSSIBLE;
    t->evidence = occplan_findings_text(
        texts,
        "Of %u launches %s, %s made %u faster and %u slower on Hopper, for %.2f times the speed "
        "on average.%s",
        trials[which].launches, trials[which].of, trials[which].what, faster, trials[which].slower,
        trials[which].mean, gpu->arch->measured ? "" : " This architecture was not measured.");
}

const char *occplan_try_in_words(const occplan_try *t, occplan_findings *texts)
{
    return t->line ? occplan_findings_text(texts, "%s Write `%s`.", t->message, t->line)
                   : occplan_findings_text(texts, "%s", t->message);
}
