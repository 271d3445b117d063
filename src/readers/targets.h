/* The compiler's targets: where their code loads, by the CUDA Programming Guide, and lists of them.
 */
#ifndef OCCPLAN_READERS_TARGETS_H
#define OCCPLAN_READERS_TARGETS_H

#include "readers/kernels.h"

typedef struct {
    uint32_t sm; /* 90 for sm_90; 0: unknown */
    char suffix; /* 'a' for one chip, 'f' for one family */
    bool ptx;    /* code that the driver compiles */
} target;

static inline uint32_t sm_of(const occplan_arch *arch)
{
    return 10 * arch->major + arch->minor;
}

target occplan_target_of(const occplan_kernel *build);

/* 0 when it cannot load on `sm`. Of the machine code that can, and else of the PTX, the driver
 * takes the highest. */
int occplan_target_fitness(target built, uint32_t sm);

/* False where machine code of another version would meet a Tegra chip, or a Tegra's another chip.
 */
bool occplan_target_is_promised(target built, const occplan_arch *arch);

/* These give text to free with g_free. */

/* "sm_80, sm_90a, compute_90", in that order and each once. */
char *occplan_describe_targets(const target *targets, size_t count);

/* "-gencode arch=compute_90a,code=sm_90a", and which toolkits take it unless all usual ones do. */
char *occplan_gencode(uint32_t sm, char suffix);

/* What to add to a build with these targets, of which there may be none, so that it runs on `sm`.
 */
char *occplan_target_fix(const target *targets, size_t count, uint32_t sm);

/* target_lists.c */

/* Appends to an array of `target`. It reads PyTorch's "7.5;9.0a+PTX", CMake's "80-real;90", names
 * such as "sm_80 compute_90", and nvcc's flags. */
occplan_status occplan_parse_targets(const char *list, GArray *targets, occplan_error *error);

/* Adds a build without figures for each, of one kernel that stands for the whole program. */
void occplan_add_targets(occplan_kernels *kernels, const GArray *targets);

static inline bool is_only_a_target(const occplan_kernel *build)
{
    return g_str_has_prefix(build->format, "target");
}

#endif
