#include "show/views.h"

#include "show/document/posting.h"
#include "show/reports/kernels.h"
#include "show/values/values.h"

static void report_one_or_many(document *doc, const plan_list *list)
{
    if (list->count == 1)
        planned_view.report(doc, list->items[0]);
    else
        report_plans(doc, list);
}

static void members_one_or_many(json_writer *w, const plan_list *list)
{
    if (list->count == 1)
        members_planned(w, list->items[0]);
    else
        members_Plans(w, list);
}

VIEW(plans, report_one_or_many, one_or_many, false);
VIEW(inspection, report_inspection, Inspection, true);
VIEW(run, report_run, Run, true);
VIEW(check, report_check, Check, true);
VIEW(difference, report_difference, Comparison, true);
VIEW(tuning, report_tuning, Tuning, true);
VIEW(probed_pair, report_corun, ProbedCorun, false);
VIEW(gpus, report_gpus, GpuList, false);
VIEW(sweep, report_sweep, Sweep, false);
VIEW(verification, report_verification, Verification, false);
VIEW(pipes, report_pipes, Pipes, false);

void show_report(document *doc, const view *v, const answer *a)
{
    v->report(doc, a->result);
    if (a->gates)
        report_gates(doc, a->gates);
}

void show_json(FILE *out, bool on_terminal, const view *v, const answer *a)
{
    json_writer w = json_begin(v->has_rows ? out : NULL, on_terminal);
    json_open(&w, a);
    v->members(&w, a->result);
    if (a->gates)
        members_Gates(&w, a->gates);
    json_close(&w);
    g_autofree char *text = json_end(&w);
    if (v->has_rows)
        return;
    g_autoptr(json_t) tree = json_loads(text, 0, NULL);
    g_autofree char *indented =
        json_dumps(tree, JSON_INDENT(2) | (on_terminal ? JSON_ENSURE_ASCII : 0));
    g_autoptr(GString) safe = g_string_new(indented);
    disarm_json(safe);
    fprintf(out, "%s\n", safe->str);
}
