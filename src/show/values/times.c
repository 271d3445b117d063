/* Where the time went, and how it changed. */
#include "show/values/values.h"

/* From "64x8,8,". */
static KIND(shapes, const char *, "list[list[int]]", "")
{
    int64_t count = v ? 0 : -1;
    for (const char *c = v; c && *c; c++)
        count += *c == ',';
    for (json_list list = json_open_list(w, count); json_next(w, &list) && v;
         v += strcspn(v, ",") + 1) {
        g_autofree char *shape = g_strndup(v, strcspn(v, ","));
        g_auto(GStrv) sizes = g_strsplit(shape, "x", -1);
        for (json_list axes = json_open_list(w, g_strv_length(sizes)); json_next(w, &axes);)
            put_count(w, MAX(g_ascii_strtoll(sizes[axes.index], NULL, 10), 0));
    }
}

RECORD(Operator, time_part, "An operator that launched a kernel.")
{
    VALUE(name, text, r->operator_name, "Such as 'aten::softmax'.");
    MAYBE(input_shapes, shapes, r->shapes, "Of its tensors.");
    VALUE(launches, count, (int64_t)r->launches, "How often.");
    VALUE(microseconds, microseconds, r->microseconds, "Their time.");
}

typedef struct {
    time_use use;
    double share;
} used_share;

RECORD(TimeShare, used_share, "One [use](time.md) of a GPU's time.")
{
    VALUE(code, text, time_use_name(r->use), "Which.");
    VALUE(share, share, r->share, "How much.");
}

static const used_share *ranked(const time_split *split, size_t rank, used_share *place)
{
    *place = (used_share){ranked_use(split, rank), share_in(split, ranked_use(split, rank))};
    return place;
}

static int64_t uses_in(const time_split *split)
{
    int64_t count = 0;
    for (time_use use = 0; use < TIME_USES; use++)
        count += split->spent[use] > 0;
    return count;
}

typedef struct {
    double microseconds;
    const time_split *all, *steady;
} span;

static span span_of(const gpu_time *gpu)
{
    return (span){gpu->all.whole, &gpu->all, &gpu->steady};
}

GROUP(Elapsed, span, "The time from the first GPU work to the last.")
{
    used_share one;
    VALUE(microseconds, microseconds, r->microseconds, "Its length.");
    LIST(shares, TimeShare, uses_in(r->all), ranked(r->all, i, &one), "The largest first.");
    VALUE(start_up, share, 1 - r->steady->whole / r->all->whole, "The start-up's share.");
    LIST(steady_shares, TimeShare, uses_in(r->steady), ranked(r->steady, i, &one), "Of the rest.");
}

RECORD(GpuTime, gpu_time, "One GPU.")
{
    MAYBE(device, count, r->device, "Its number.");
    MAYBE(gpu, text, r->name, "Its name.");
    INCLUDE(Elapsed, (span[]){span_of(r)});
}

RECORD(Wait, long_wait, "A long wait.")
{
    VALUE(code, text, time_use_name(r->cause), "Its reason.");
    VALUE(microseconds, microseconds, r->microseconds, "Its length.");
    VALUE(at, microseconds, r->at, "Its start.");
    MAYBE(device, count, r->device, "Its GPU.");
    MAYBE(host, text, r->host, "What the host was in.");
    MAYBE(next, text, r->next, "What ended it.");
}

RECORD(Time, elapsed, "All GPUs together.")
{
    MAIN(microseconds, shares);
    INCLUDE(Elapsed, (&(span){r->microseconds, &r->all, &r->steady}));
    LIST(gpus, GpuTime, r->gpus->len, gpu_time_at(r, i), "Each alone.");
    LIST(waits, Wait, r->waits->len, &g_array_index(r->waits, long_wait, i), "The longest.");
    VALUE(profiler_share, share, r->with_recording / r->all.whole,
          "A guess at the idle time that profiling caused.");
}

RECORD(Suggestion, suggestion, "What to do about a recording.")
{
    MAIN(code, share, kernel);
    INCLUDE(Finding, r->finding);
    MAYBE(share, share, r->share, "The most time at stake.");
    MAYBE(kernel, text, r->usage ? r->usage->public.cell->name : NULL, AS_USUAL);
}

static int64_t size_of(occplan_dim3 dims)
{
    return known(occplan_dim3_count(dims));
}

RECORD(Launched, change_side, "The kernel that stands for one side of a change.")
{
    const occplan_kernel *k = r->kernel;
    VALUE(kernel, text, r->name, AS_USUAL);
    MAYBE(regs, count, k->regs, AS_USUAL);
    MAYBE(static_smem, bytes, k->static_smem, AS_USUAL);
    MAYBE(smem, bytes, k->smem, AS_USUAL);
    MAYBE(stack, bytes, k->stack_bytes, AS_USUAL);
    MAYBE(threads, count, size_of(k->threads), AS_USUAL);
    MAYBE(blocks, count, size_of(k->grid), AS_USUAL);
    MAYBE(blocks_per_sm, count, r->blocks_per_sm, AS_USUAL);
    MAYBE(input_shapes, shapes, r->shapes, "Of its operator.");
    VALUE(launches, amount, r->launches, "Of that whole side, scaled.");
}

RECORD(TimePair, time_pair, "A time in two recordings.")
{
    MAYBE(before, microseconds, r->before, "In the older.");
    MAYBE(after, microseconds, r->after, "In the newer, for as much work.");
    VALUE(noise, microseconds, r->noise, "Of their difference.");
    VALUE(verdict, text, change_verdict_name(r->verdict),
          "'slower', 'faster', 'same', 'unclear', 'added' or 'removed'.");
}

RECORD(TimeChange, time_change, "An operator or a kernel.")
{
    MAIN(name, before, after, verdict);
    VALUE(name, text, r->name, "Its name.");
    INCLUDE(TimePair, &r->time);
    MAYBE(old, Launched, r->sides[0].kernel ? &r->sides[0] : NULL, "Before.");
    MAYBE(new, Launched, r->sides[1].kernel ? &r->sides[1] : NULL, "After.");
    LIST(differences, text, r->with->len, r->with->pdata[i], "What else changed.");
}

RECORD(Comparison, time_difference, "What `compare` gives.")
{
    MAIN(passed, changes);
    INCLUDE(Versioned, r);
    VALUE(passed, flag, !r->failure, "Whether no gate fails.");
    LIST(gate_failures, text, r->failure != NULL, r->failure, "Why one does.");
    VALUE(length, amount, r->length, "How often the newer repeats the older's work.");
    VALUE(total, TimePair, &r->kernels, "Of all kernels but NCCL's.");
    MAYBE(elapsed, TimePair, r->whole.before < 0 ? NULL : &r->whole, "With waits.");
    LIST(changes, TimeChange, r->changes->len, change_at(r, i), "The largest first.");
    VALUE(findings, findings, r->findings, AS_USUAL);
}
