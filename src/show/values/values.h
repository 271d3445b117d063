/* Each value of a result is declared once, in a file beside this one. These macros make its JSON;
 * tools/build/results.py reads the same text, and makes Python's types and docs/keys.md. */
#ifndef OCCPLAN_SHOW_VALUES_VALUES_H
#define OCCPLAN_SHOW_VALUES_VALUES_H

#include "answers/batch/batch.h"
#include "answers/check/checked.h"
#include "answers/compare/difference.h"
#include "answers/experiments/experiments.h"
#include "answers/inspect/inspection.h"
#include "answers/listing.h"
#include "answers/tune/tuning.h"
#include "show/json.h"

/* A kind of value: its C type, which the body has as `v`, its Python type and its unit. */
#define KIND(name, type, python, unit) void put_##name(json_writer *w, type v)

/* Keys that several records share. The body has what they are read from as `r`. */
#define GROUP(name, type, meaning) void members_##name(json_writer *w, const type *r)

/* An object, whose name is a kind too. */
#define RECORD(name, type, meaning)                                                                \
    GROUP(name, type, meaning);                                                                    \
    void put_##name(json_writer *w, const type *r)                                                 \
    {                                                                                              \
        if (json_open(w, r) && r) {                                                                \
            members_##name(w, r);                                                                  \
            json_close(w);                                                                         \
        }                                                                                          \
    }                                                                                              \
    GROUP(name, type, meaning)

/* The keys that say most, for Python's repr and a notebook's rows. */
#define MAIN(...)

#define VALUE(key, kind, value, meaning) (json_key(w, #key), put_##kind(w, value))

/* `item` uses the index `i`. */
#define LIST(key, kind, count, item, meaning)                                                      \
    json_key(w, #key);                                                                             \
    for (json_list list = json_open_list(w, (int64_t)(count)); json_next(w, &list);)               \
    put_##kind(w, __extension__({                                                                  \
                   G_GNUC_UNUSED size_t i = list.index;                                            \
                   item;                                                                           \
               }))

#define INCLUDE(name, from) members_##name(w, from)

/* The same, written only once for each `identity`. */
#define INCLUDE_SHARED(name, from, identity)                                                       \
    if (!json_recall(w, identity)) {                                                               \
        size_t start = w->text->len;                                                               \
        INCLUDE(name, from);                                                                       \
        json_remember(w, identity, start);                                                         \
    }

/* These may be left out, or null: for NULL, or for a negative number or count. */
#define MAYBE VALUE
#define MAYBE_LIST LIST
#define MAYBE_INCLUDE(name, from)                                                                  \
    for (const void *present = (from); present; present = NULL)                                    \
    INCLUDE(name, present)

/* A record that is written from a table of the library's, and only described here. */
#define KEYWORDS(name, meaning, ...)

KIND(text, const char *, "str", "");
KIND(flag, bool, "bool", "");
KIND(count, int64_t, "int", "");
KIND(real, double, "float", "");
KIND(amount, double, "float", "");

/* Keys that mean the same in many records, which give AS_USUAL in place of a meaning. */
#define USUAL(key, kind, meaning)
USUAL(name, text, "The kernel's name, demangled.")
USUAL(kernel, text, "The kernel's name, demangled.")
USUAL(symbol, text, "Its name as the file has it.")
USUAL(target, text, "The compiler's target, such as 'sm_90a'.")
USUAL(gpu_id, text, "The GPU's short name.")
USUAL(threads, count, "Threads in a block.")
USUAL(threads_chosen, flag, "Whether the block size was searched for.")
USUAL(blocks, count, "Blocks in the grid.")
USUAL(regs, count, "Registers per thread.")
USUAL(smem, bytes, "Dynamic shared memory.")
USUAL(static_smem, bytes, "Static shared memory.")
USUAL(stack, bytes, "Stack for each thread.")
USUAL(spills, bytes, "Spill stores.")
USUAL(barriers, count, "Named barriers.")
USUAL(tmem_columns, count, "Columns of tensor memory.")
USUAL(carveout, count, "The carve-out hint, in percent.")
USUAL(launch_bounds, count, "The kernel's own limit on threads.")
USUAL(min_blocks, count, "The second figure of `__launch_bounds__`.")
USUAL(blocks_per_sm, count, "Blocks at once on one SM.")
USUAL(concurrent_blocks, count, "Blocks at once on the GPU.")
USUAL(occupancy, share, "The share of an SM's warp slots that are filled.")
USUAL(waves, amount, "The grid divided by the blocks at once.")
USUAL(limiters, limiters, "The resources that allow the fewest blocks.")
USUAL(line, text, "The code to write.")
USUAL(findings, findings, "Causes and remarks, the most important first.")

static inline KIND(bytes, int64_t, "int", "bytes")
{
    put_count(w, v);
}

static inline KIND(share, double, "float", "share")
{
    put_amount(w, v);
}

static inline KIND(microseconds, double, "float", "microseconds")
{
    put_amount(w, v);
}

static inline KIND(tree, json_t *, "Record", "")
{
    json_tree(w, v);
}

KIND(planned, const planned *, "PlanRecord", "");
KIND(findings, const occplan_findings *, "list[Finding]", "");
KIND(limiters, uint32_t, "list[str]", "");

/* For figures in which 0 stands for unknown. */
static inline int64_t known(uint64_t count)
{
    return count ? (int64_t)MIN(count, INT64_MAX) : -1;
}

static inline double positive(double amount)
{
    return amount > 0 ? amount : -1;
}

/* A positive figure to six digits, and otherwise -1. */
double rounded(double measured);

/* A row of a batch, with its columns' names. */
typedef struct {
    const batch_row *row;
    GStrv keys;
} json_row;

/* What one file declares and others use. */
#define SHARED(name, type)                                                                         \
    GROUP(name, type, "");                                                                         \
    void put_##name(json_writer *w, const type *r)

SHARED(Versioned, void);
SHARED(Finding, occplan_finding);
SHARED(OnGpu, occplan_gpu);
SHARED(GpuInfo, occplan_gpu_info);
SHARED(Origin, kernel_origin);
SHARED(PlanRecord, planned);
SHARED(Corun, kernel_pair);
SHARED(MatmulPlan, planned);
SHARED(Ranking, ranking);
SHARED(Probe, planned);
SHARED(SlotUse, occplan_explanation);
SHARED(Explanation, planned);
SHARED(Counts, int64_t);
SHARED(Operator, time_part);
SHARED(Time, elapsed);
SHARED(Suggestion, suggestion);
SHARED(Comparison, time_difference);
SHARED(Gates, survey);
SHARED(Inspection, inspection);
SHARED(Check, checked);
SHARED(Plans, plan_list);
SHARED(BatchRow, json_row);
SHARED(ProbedCorun, kernel_pair);
SHARED(GpuList, gpu_listing);
SHARED(Run, inspection);
SHARED(Verification, verification);
SHARED(Sweep, sweep);
SHARED(Pipes, pipes);
SHARED(Tuning, tuning);

/* Those of whichever record fits. */
void members_planned(json_writer *w, const planned *r);

#endif
