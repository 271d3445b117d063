/* What the user says about a kernel: its launch, and its gates. */
#ifndef OCCPLAN_ANSWERS_SETTINGS_H
#define OCCPLAN_ANSWERS_SETTINGS_H

#include "support/error.h"

#include <occplan/plan.h>

/* Each is negative when it was not given. */
typedef struct {
    int64_t min_blocks;
    double min_occupancy;
    int64_t max_spill, max_stack;
} gates;

typedef struct {
    occplan_launch launch;
    bool smem_given, static_smem_given; /* a size of 0 may be either */
    gates gates;
    bool smem_is_total;          /* as PyTorch records it: with the static part */
    uint32_t given;              /* a bit for each of the launch's keys that was set */
    bool own_block, own_cluster; /* they were given for this kernel, and not for all */
    bool accepts_stubs;
} kernel_settings;

#define KERNEL_SETTINGS_INIT                                                                       \
    {                                                                                              \
        .launch = OCCPLAN_LAUNCH_INIT, .gates = { -1, -1, -1, -1 }                                 \
    }

/* The launch's keys the gates' and `stubs`, spelled with '_'; NULL past the last. */
const char *occplan_settings_key(size_t index);

/* `key` may be spelled with '-' too. */
occplan_status occplan_settings_set(kernel_settings *settings, const char *key, const char *value,
                                    occplan_error *error);

/* Past the last key, if it is none of them. */
size_t occplan_settings_index(const char *key);

/* Suggests the nearest of the settings' keys and the caller's own. */
occplan_status occplan_refuse_key(const char *key, const char *const *own_keys,
                                  occplan_error *error);

static inline bool gates_count_blocks(const gates *g)
{
    return g->min_blocks >= 0 || g->min_occupancy >= 0;
}

static inline bool gates_are_given(const gates *g)
{
    return gates_count_blocks(g) || g->max_spill >= 0 || g->max_stack >= 0;
}

static inline bool gates_allow(const gates *g, const occplan_residency *residency)
{
    return !gates_count_blocks(g) ||
           (residency->launchable && residency->blocks_per_sm >= g->min_blocks &&
            residency->occupancy >= g->min_occupancy - 1e-9);
}

/* Whether the launch gives no registers, and the gates would fail at the most that it allows. */
bool occplan_gates_rest_on_regs(const gates *g, const occplan_gpu_info *gpu,
                                const occplan_launch *launch);

#endif
