/* Handing the flags to a survey: --from, --kernel and the gates. */
#include "cli.h"

#include "answers/launch/one_launch.h"

occplan_status start_survey(cli *c)
{
    kernel_settings settings = KERNEL_SETTINGS_INIT;
    TRY(apply_flags(c, &settings));
    c->survey = occplan_survey_new(&settings, flag(c, "kernel"), flag(c, "baseline"));
    return OCCPLAN_OK;
}

occplan_status read_launch(cli *c, bool live, occplan_launch *launch, occplan_gpu **gpu)
{
    TRY(start_survey(c));
    if (!flag(c, "from") && !flag(c, "kernel"))
        TRY(refuse_flags(c, (const char *[]){"max-spill", "max-stack", NULL},
                         "judges the kernel of --from, which is missing"));
    launch_request request = {&c->source, gpu_flags(c), NULL, flag(c, "from"), live};
    launch_origin origin = {0};
    TRY(occplan_survey_one_launch(c->survey, &request, launch, &origin, gpu, c->error));
    c->from = origin.input;
    c->kernel = origin.kernel;
    return OCCPLAN_OK;
}

void gate_launch(cli *c, const occplan_gpu *gpu, const occplan_launch *launch,
                 const occplan_finding *refusal)
{
    if (c->survey->gated)
        occplan_survey_add_launch(c->survey, c->from, c->kernel, gpu, launch, refusal);
}

occplan_status finish_gates(cli *c, result *r)
{
    if (!c->survey->gated)
        return OCCPLAN_OK;
    TRY(occplan_survey_judge(c->survey, SUBJECT_LAUNCH, c->error));
    r->no = r->no || !c->survey->public.passed;
    return OCCPLAN_OK;
}
