#include "answers/inspect/inspection.h"

#include "advice/tries.h"
#include "answers/answers.h"
#include "answers/launch/one_launch.h"
#include "model/launch.h"

bool observe_profile(const occplan_kernel *kernel, const occplan_gpu *gpu,
                     const occplan_launch *launch, occplan_observation *seen)
{
    if (kernel->achieved_occupancy <= 0 || !launch->threads.x)
        return false;
    const occplan_gpu_info *info = occplan_gpu_describe(gpu);
    occplan_launch profiled = *launch;
    occplan_kernel_apply(kernel, &profiled);
    bool same_gpu = (!kernel->arch || g_str_equal(kernel->arch, info->arch->name)) &&
                    (kernel->sms <= 0 || !info->sms || kernel->sms == info->sms);
    bool same_launch =
        occplan_dim3_count(profiled.threads) == occplan_dim3_count(launch->threads) &&
        occplan_dim3_count(profiled.grid) == occplan_dim3_count(launch->grid) &&
        profiled.regs == launch->regs && own_smem(&profiled) == own_smem(launch);
    if (!same_gpu || !same_launch)
        return false;
    seen->achieved_occupancy = kernel->achieved_occupancy;
    seen->sm_activity = MAX(kernel->sm_activity, 0);
    seen->waves = MAX(kernel->waves, 0);
    seen->kernel_ns = (uint64_t)MAX(kernel->duration_ns, 0);
    return true;
}

static occplan_explanation *explain_profiled(const cell *c)
{
    occplan_observation seen = OCCPLAN_OBSERVATION_INIT;
    occplan_explanation *explanation = NULL;
    const outcome *o = c->outcome;
    if (o && o->residency.launchable &&
        observe_profile(c->public.kernel, o->gpu, &o->launch, &seen))
        occplan_explain(o->gpu, &o->launch, &seen, &explanation, NULL);
    return explanation;
}

/* For a profile that has a duration, but no achieved occupancy to explain. */
static void note_block_rate(const cell *c, occplan_findings *findings)
{
    const occplan_kernel *kernel = c->public.kernel;
    const occplan_gpu_info *gpu = occplan_gpu_describe(c->public.gpu);
    if (!c->outcome || is_recorded(c) || kernel->note || g_strcmp0(kernel->arch, gpu->arch->name))
        return;
    const occplan_finding *found =
        occplan_note_block_rate(gpu, &c->outcome->launch, (double)kernel->duration_ns, findings);
    if (found)
        ((occplan_kernel *)kernel)->note =
            occplan_findings_text(findings, "%s %s", found->message, found->fix);
}

occplan_status inspect_files(question *q, const char *const *paths, inspection **result)
{
    survey *s = q->survey;
    TRY(occplan_survey_inspect(s, paths, &q->source, gpu_flags(q), gpu_at_hand(q), q->error));
    /* A report shows the first try of each build; the rows of a recording have their own advice. */
    bool shows_tries =
        q->for_report && (!s->recording || s->recording->usages->len < s->listed->len);
    if (q->for_json || shows_tries)
        occplan_survey_plan_outcomes(s, false);
    GPtrArray *explanations =
        g_ptr_array_new_full(s->listed->len, (GDestroyNotify)occplan_explanation_free);
    occplan_findings *findings = occplan_findings_new();
    for (size_t i = 0; i < s->listed->len; i++) {
        g_ptr_array_add(explanations, explain_profiled(cell_at(s->listed, i)));
        if (!explanations->pdata[i])
            note_block_rate(cell_at(s->listed, i), findings);
    }
    if (s->recording)
        occplan_findings_extend(findings, s->recording->findings);
    for (size_t i = 0; i < s->inputs->len; i++) {
        const survey_input *input = s->inputs->pdata[i];
        if (!input->is_recording)
            occplan_findings_extend(findings, input->kernels->findings);
    }
    *result = KEEP_NEW(q, inspection, 1);
    **result = (inspection){s, KEEP(q, explanations, g_ptr_array_unref),
                            .findings = KEEP(q, findings, occplan_findings_free)};
    return OCCPLAN_OK;
}

occplan_status ask_inspect(question *q, answer *a)
{
    inspection *result = NULL;
    TRY(start_survey(q));
    TRY(inspect_files(q, (const char *const *)q->operands, &result));
    const survey *s = q->survey;
    a->result = result;
    a->no = (s->gated && !s->public.passed) || (s->recording && s->recording->refusals->len);
    for (size_t i = 0; i < s->listed->len; i++) {
        const cell *listed = cell_at(s->listed, i);
        a->no |= listed->outcome ? !listed->outcome->residency.launchable
                                 : listed->public.state == OCCPLAN_STATE_CANNOT_LAUNCH ||
                                       g_str_equal(listed->public.kernel->format, "error");
    }
    for (size_t i = 0; i < s->inputs->len; i++)
        a->no |= occplan_tells_of_error(((const survey_input *)s->inputs->pdata[i])->kernels);
    return OCCPLAN_OK;
}
