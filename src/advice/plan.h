/* The parts that make up a plan. */
#ifndef OCCPLAN_ADVICE_PLAN_H
#define OCCPLAN_ADVICE_PLAN_H

#include "advice/findings.h"
#include "launch/launch.h"
#include "model/search.h"

/* Returns how many there are. They live in `arena`. */
size_t occplan_list_gains(const occplan_gpu_info *gpu, const occplan_plan *plan, GPtrArray *arena,
                          const occplan_gain *gains[MOST_GAINS]);

/* As for occplan_launch_set. */
const char *occplan_knob_key(occplan_knob knob);

/* Every reason why the launch cannot run. */
void occplan_note_refusals(const occplan_gpu_info *gpu, const occplan_plan *plan,
                           occplan_findings *findings);

/* What a user should know about one that can. */
void occplan_note_remarks(const occplan_gpu_info *gpu, const occplan_plan *plan,
                          occplan_findings *findings);

/* Remarks that explanations make too. Each returns its finding, or NULL when it does not apply. */
occplan_finding *occplan_note_cluster_loss(const occplan_gpu_info *gpu,
                                           const occplan_launch *launch,
                                           const occplan_residency *residency,
                                           occplan_findings *findings);
occplan_finding *occplan_note_carveout_loss(const occplan_gpu_info *gpu,
                                            const occplan_launch *launch,
                                            const occplan_residency *residency,
                                            occplan_findings *findings);
occplan_finding *occplan_note_wave_tail(uint64_t grid, uint64_t capacity,
                                        occplan_findings *findings);

/* "shared memory", "warps and registers". It lives as long as `findings`. */
const char *occplan_limiter_phrase(uint32_t limiters, occplan_findings *findings);

#endif
