/* What to do about a recording, by the share of its time that is at stake. */
#include "answers/time/recording.h"
#include "model/arithmetic.h"

static const double LEAST_KERNEL_SHARE = 0.01;
static const double LEAST_WAIT_SHARE = 0.05;

static const struct {
    finding_code code;
    occplan_confidence confidence;
    const char *message, *fix;
} cures[TIME_USES] = {
    [TIME_COPIES] = {CODE_COPIES, OCCPLAN_MEASURED, "The GPU only copies or clears memory.",
                     "Keep data on the GPU, or copy from pinned memory in a stream of its own."},
    [TIME_LAUNCH_BOUND] = {CODE_LAUNCH_BOUND, OCCPLAN_LIKELY,
                           "The host cannot launch as fast as the GPU finishes.",
                           "Launch less often: use CUDA graphs, fused kernels or larger batches."},
    [TIME_ROUND_TRIPS] = {CODE_ROUND_TRIPS, OCCPLAN_LIKELY,
                          "The host waits for the GPU before it goes on, so the queue runs dry.",
                          "Wait less often. Look for synchronize, .item(), .cpu(), printed tensors "
                          "and blocking copies."},
    [TIME_HOST_WORK] = {CODE_HOST_WORK, OCCPLAN_LIKELY,
                        "The GPU waits while the host does something else.",
                        "Overlap that work with the GPU's, as by loading data ahead in other "
                        "processes. A CPU profiler shows what it is."},
    [TIME_UNKNOWN_WAIT] = {CODE_UNKNOWN_WAIT, OCCPLAN_MEASURED,
                           "The GPU waits, and the input does not show why.",
                           "Record the host's CUDA calls too, as `occplan run` does."},
};

static occplan_finding *suggest(recording *r, finding_code code, occplan_confidence confidence,
                                const char *message, double share)
{
    occplan_finding *finding = occplan_findings_add(r->advice, code, confidence, "%s", message);
    g_array_append_val(r->suggestions, ((suggestion){finding, .share = share}));
    return finding;
}

static void suggest_for_waits(recording *r, const elapsed *e)
{
    for (time_use use = TIME_COPIES; use < TIME_USES; use++) {
        double spent = e->steady.spent[use] - (use == TIME_HOST_WORK ? e->profiler : 0);
        if (spent < LEAST_WAIT_SHARE * e->steady.whole)
            continue;
        bool is_queued = use == TIME_UNKNOWN_WAIT && e->queued > e->steady.spent[use] / 2;
        suggest(r, cures[use].code, cures[use].confidence,
                is_queued ? "The GPU is idle although its next work was launched long before."
                          : cures[use].message,
                spent / e->all.whole)
            ->fix =
            is_queued ? "About a microsecond between kernels is usual, and fusing them saves "
                        "it. For longer gaps, look in Nsight Systems for other GPUs and processes."
                      : cures[use].fix;
    }
    if (start_up_of(e) > 0)
        suggest(r, CODE_START_UP, OCCPLAN_LIKELY,
                e->autotunes ? "The program starts up, and XLA autotunes."
                             : "The program starts up: the host stalls before new kernels, as when "
                               "it loads, compiles or autotunes them.",
                start_up_of(e) / e->all.whole)
            ->fix =
            "A long run pays this once. Keep the compilers' caches, or record after a warm-up.";
}

/* Without an account, only the autotuner's own kernels can be told apart. */
static void suggest_for_autotuning(recording *r)
{
    double share = 0;
    for (size_t i = 0; i < r->usages->len; i++)
        share += usage_at(r, i)->autotunes ? MAX(usage_at(r, i)->public.share, 0) : 0;
    if (share >= LEAST_KERNEL_SHARE)
        suggest(r, CODE_START_UP, OCCPLAN_CERTAIN,
                "These are the kernels of XLA's autotuning. Its trials are among the others.",
                share)
            ->fix = "A long run pays this once. JAX's compilation cache saves it the next time.";
}

static bool is_worth_timing(const occplan_finding *advice)
{
    finding_code code = occplan_code_of(advice);
    return code == CODE_BLOCK_RATE || code == CODE_WORTH_TIMING || code == CODE_MORE_WARPS;
}

/* One for each kernel and kind of advice, since its many launch sizes may each cost little. */
static void suggest_for_kernels(recording *r)
{
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) all = g_array_new(FALSE, TRUE, sizeof(suggestion));
    for (size_t i = 0; i < r->usages->len; i++) {
        const usage *u = usage_at(r, i);
        const occplan_finding *advice = u->public.advice;
        if (!advice || !(is_worth_timing(advice) || is_about_idle_sms(u)))
            continue;
        g_autofree char *key =
            g_strdup_printf("%d %s", is_worth_timing(advice), u->public.cell->name);
        size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(places, key));
        if (!place) {
            g_array_set_size(all, (guint)(place = all->len + 1));
            g_hash_table_insert(places, g_steal_pointer(&key), GSIZE_TO_POINTER(place));
        }
        suggestion *sum = &g_array_index(all, suggestion, place - 1);
        double share = u->at_stake * (is_worth_timing(advice) ? 1 : u->idle_share);
        if (!sum->usage || share > sum->largest)
            *sum = (suggestion){advice, sum->share, u, sum->sizes, share};
        sum->share += share;
        sum->sizes++;
    }
    double steady = r->time ? r->time->steady.whole / r->time->all.whole : 1;
    for (size_t i = 0; i < all->len; i++) {
        suggestion *found = &g_array_index(all, suggestion, i);
        if (r->public.microseconds <= 0 && is_worth_timing(found->finding))
            found->share = -1;
        if (found->share < 0 || found->share >= LEAST_KERNEL_SHARE * steady)
            g_array_append_val(r->suggestions, *found);
    }
}

static int largest_first(const void *left, const void *right)
{
    return THREE_WAY(((const suggestion *)right)->share, ((const suggestion *)left)->share);
}

void occplan_list_suggestions(recording *r)
{
    if (r->time)
        suggest_for_waits(r, r->time);
    else
        suggest_for_autotuning(r);
    suggest_for_kernels(r);
    g_array_sort(r->suggestions, largest_first);
}
