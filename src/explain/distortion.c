/* Whether tracing a program from outside changed how long its kernel takes. */
#include "explain/inquiry.h"

static const double NOTABLE_SLOWDOWN = 1.2;

/* The untraced launch is timed between two events, so it includes getting the kernel started. */
static const double MOST_LAUNCH_MICROSECONDS = 15;

void occplan_judge_distortion(inquiry *q)
{
    const occplan_trace *trace = q->trace;
    const occplan_trace_summary *seen = occplan_trace_summarize(trace);
    if (!trace->untraced_ns && !g_str_equal(trace->source, "run"))
        return;
    double traced = (double)(seen->last_end_ns - seen->first_start_ns) / 1e3;
    double untraced = (double)trace->untraced_ns / 1e3;
    bool whole = trace->block_count == occplan_dim3_count(trace->launch->grid);
    const char *times =
        TEXT(q, "The traced blocks took %.1f us, and the same launch without tracing %.1f us.",
             traced, untraced);
    if (untraced > 0 && traced > NOTABLE_SLOWDOWN * untraced) {
        /* Any other cause may be the tracer's doing, except the size of the grid. */
        for (guint i = q->causes->items->len; i-- > 0;)
            if (occplan_code_of(q->causes->items->pdata[i]) != CODE_SMALL_GRID)
                g_ptr_array_remove_index(q->causes->items, i);
        g_ptr_array_set_size(q->ruled_out->items, 0);
        occplan_finding *finding = CAUSE(q, CODE_TRACE_DISTORTED, OCCPLAN_MEASURED,
                                         "The traced launch took %.1f times as long as usual, so "
                                         "do not trust its blocks' times.",
                                         traced / untraced);
        occplan_put_last_cause_first(q);
        finding->evidence = times;
        finding->experiment =
            "`occplan run --trace-kernel` slows brief blocks most; <occplan/tracer.cuh> costs far "
            "less. If this was the kernel's first launch, which is cold, trace a later one.";
        q->result->limits_explain_it = false;
        q->result->verdict =
            TEXT(q, "Tracing distorted the time: %s, and the trace shows %" PRIu64 " at once.",
                 occplan_what_fits(q), seen->measured_concurrent_blocks);
    } else if (whole && traced <= NOTABLE_SLOWDOWN * (untraced - MOST_LAUNCH_MICROSECONDS)) {
        RULE_OUT(q, CODE_TRACE_DISTORTED, OCCPLAN_MEASURED, "Tracing did not distort the time.")
            ->evidence = times;
    } else {
        CAUSE(q, CODE_TRACE_DISTORTED, OCCPLAN_POSSIBLE,
              "Whether tracing distorted the time is unknown: %s.",
              untraced <= 0 ? "the program made no second launch like it"
              : whole       ? "the kernel is too brief to tell"
                            : "the trace holds only part of the grid")
            ->evidence =
            untraced > 0
                ? times
                : TEXT(
                      q,
                      "The traced blocks took %.1f us; a run without tracing gives the usual time.",
                      traced);
        /* Tracing from outside opens gaps between blocks. */
        finding_code first = occplan_code_of(occplan_findings_at(q->causes, 0));
        if (first == CODE_SHORT_BLOCKS || first == CODE_UNEXPLAINED) {
            occplan_put_last_cause_first(q);
            q->result->verdict =
                TEXT(q, "Tracing may be what left the slots idle. %s", q->result->verdict);
        }
    }
}
