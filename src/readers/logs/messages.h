/* The messages of compilers, runtimes and profilers that we know, and what each means. */
#ifndef OCCPLAN_READERS_LOGS_MESSAGES_H
#define OCCPLAN_READERS_LOGS_MESSAGES_H

#include "readers/targets.h"

/* What a message says. A number is -1, and a dimension's x 0, when it does not. */
typedef struct {
    int64_t asked, limit, regs;
    occplan_dim3 grid, block;
    char axis;
    const char *name; /* of the kernel; not terminated */
    size_t name_length;
    target versions[3]; /* in their order */
    size_t version_count;
} message_figures;

/* Matches a pattern at `*at`, and moves past it. Letter case and white space do not count.
 *   {asked} {limit} {regs}  a number, perhaps with KiB or MiB
 *   {grid} {block}          three numbers
 *   {version}               a target or a version: sm_90a, 9.0, or 900 as in __CUDA_ARCH__
 *   {axis}                  x, y or z
 *   {name} {...}            the kernel's name, or anything, up to the words that follow */
bool occplan_match_message(const char **at, const char *pattern, message_figures *figures);

/* For a message without figures. */
typedef struct {
    finding_code code;
    occplan_confidence
        confidence; /* a merely possible one is kept for when nothing else is found */
    const char *cause, *experiment, *fix;
} likely_cause;

/* For a message that the rest of the text helps to explain; see paste.h. Only the first message
 * that has this function is given to it. */
typedef struct paste paste;
typedef void explainer(paste *p, const message_figures *figures);

typedef struct {
    explainer *explain;
    message_figures figures;
} found_message;

/* One of the last four is set. */
typedef struct {
    const char *pattern;
    void (*diagnose)(occplan_kernels *kernels, const message_figures *figures);
    explainer *explain;
    const likely_cause *cause;
    const char *refusal; /* why a text with this and no kernels is of no use */
} known_message;

/* Ends with a row of zeros. Of those that match at one place, the first counts. */
extern const known_message occplan_known_messages[];

/* Each diagnosis adds the kernel that a message with figures is about. */

void occplan_diagnose_smem(occplan_kernels *kernels, const message_figures *figures);
void occplan_diagnose_smem_opt_in(occplan_kernels *kernels, const message_figures *figures);
void occplan_diagnose_smem_allowance(occplan_kernels *kernels, const message_figures *figures);
void occplan_diagnose_scratch(occplan_kernels *kernels, const message_figures *figures);
void occplan_diagnose_team(occplan_kernels *kernels, const message_figures *figures);
void occplan_diagnose_tensor_memory(occplan_kernels *kernels, const message_figures *figures);
void occplan_diagnose_threads(occplan_kernels *kernels, const message_figures *figures);
void occplan_diagnose_block_registers(occplan_kernels *kernels, const message_figures *figures);
void occplan_diagnose_register_cap(occplan_kernels *kernels, const message_figures *figures);
void occplan_diagnose_block_side(occplan_kernels *kernels, const message_figures *figures);
void occplan_diagnose_grid_side(occplan_kernels *kernels, const message_figures *figures);
void occplan_diagnose_invalid_launch(occplan_kernels *kernels, const message_figures *figures);
void occplan_diagnose_starved_launch(occplan_kernels *kernels, const message_figures *figures);

explainer occplan_explain_no_image, occplan_explain_torch_warning, occplan_explain_jit,
    occplan_explain_kokkos;
explainer occplan_explain_ggml_stub, occplan_explain_attention_stub, occplan_explain_cutlass_stub;
explainer occplan_explain_new_ptx, occplan_explain_ptx_version, occplan_explain_old_driver,
    occplan_explain_container;
explainer occplan_explain_missing_instruction, occplan_explain_later_instruction,
    occplan_explain_unknown_target, occplan_explain_no_target;

/* Notes which GPUs allow a block this much shared memory. */
void occplan_note_smem_holders(occplan_kernels *kernels, occplan_kernel *kernel, int64_t bytes);

#endif
