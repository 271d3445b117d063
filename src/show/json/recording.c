/* What a recording adds to a list of kernels. */
#include "show/json/survey.h"

static json_t *json_of_amount(double value)
{
    return value < 0 ? json_null() : json_real(value);
}

json_t *json_of_usage(const occplan_usage *u)
{
    const occplan_kernel *kernel = u->cell->kernel;
    return json_pack(
        "{so so so so so so so so so so}", "launches", json_count(kernel->launches), "microseconds",
        json_of_amount(kernel->microseconds), "untimed",
        json_count(build_of(kernel)->recorded->untimed), "share", json_of_amount(u->share), "waves",
        json_of_amount(u->waves), "idle_sms", json_count(u->idle_sms), "idle_microseconds",
        json_of_amount(u->idle_microseconds), "library", occplan_json_string(u->library), "advice",
        json_of_finding(u->advice), "recorded_gpu", occplan_json_string(kernel->gpu));
}

static json_t *json_of_asked(occplan_dim3 dim, bool given)
{
    return given ? json_pack("[III]", (json_int_t)dim.x, (json_int_t)dim.y, (json_int_t)dim.z)
                 : json_null();
}

static json_t *json_of_refusal(const occplan_refusal *r)
{
    const occplan_kernel *kernel = r->kernel;
    bool is_launch = build_of(kernel)->recorded->refusal->attribute < 0;
    return json_pack("{so so so so so so so so so so so so so}", "name",
                     occplan_json_string(r->name), "symbol", occplan_json_string(kernel->symbol),
                     "call", occplan_json_string(r->call), "error", json_count(r->error),
                     "launches", json_count(kernel->launches), "grid",
                     json_of_asked(kernel->grid, is_launch), "threads",
                     json_of_asked(kernel->threads, is_launch), "cluster",
                     json_of_asked(kernel->cluster, kernel->cluster.x), "regs",
                     json_count(kernel->regs), "static_smem", json_count(kernel->static_smem),
                     "smem", json_count(kernel->smem), "recorded_gpu",
                     occplan_json_string(kernel->gpu), "findings", json_of_findings(r->findings));
}

void json_add_recording(json_t *object, const recording *r)
{
    json_t *leads = json_array();
    const occplan_lead *lead = NULL;
    for (size_t i = 0; (lead = occplan_recording_lead(&r->public, i)); i++)
        json_array_append_new(
            leads, json_pack("{so sI sf sf}", "name", occplan_json_string(lead->usage->cell->name),
                             "index", (json_int_t)((const usage *)lead->usage - usage_at(r, 0)),
                             "idle_microseconds", lead->idle_microseconds, "share", lead->share));
    JSON_SET(object, "launches", json_count(r->public.launches));
    JSON_SET(object, "microseconds",
             json_of_amount(r->public.microseconds > 0 ? r->public.microseconds : -1));
    JSON_SET(object, "leads", leads);
    json_add_findings(object, r->findings, false);
    if (r->is_run)
        JSON_SET(object, "refused", json_array());
    for (size_t i = 0; i < r->refusals->len; i++)
        json_array_append_new(json_object_get(object, "refused"),
                              json_of_refusal(occplan_recording_refusal(&r->public, i)));
}
