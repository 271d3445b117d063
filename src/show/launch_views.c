/* The views of one launch, or of two. */
#include "show/views.h"

#include "show/reports/reports.h"
#include "show/values/values.h"

void members_planned(json_writer *w, const planned *r)
{
    (r->explanation ? members_Explanation
     : r->trace     ? members_Probe
     : r->matmul    ? members_MatmulPlan
                    : members_PlanRecord)(w, r);
}

void put_planned(json_writer *w, const planned *v)
{
    json_open(w, v);
    members_planned(w, v);
    json_close(w);
}

static void report_planned(document *doc, const planned *p)
{
    (p->explanation ? report_explanation
     : p->trace     ? report_probe
     : p->matmul    ? report_matmul
                    : report_plan)(doc, p);
    report_origin(doc, p->origin);
}

VIEW(planned, report_planned, planned, false);
VIEW(ranking, report_ranking, Ranking, false);
VIEW(pair, report_corun, Corun, false);

char *view_json(const view *v, const void *result)
{
    json_writer w = json_begin(NULL, false);
    json_open(&w, result);
    v->members(&w, result);
    json_close(&w);
    return json_end(&w);
}
