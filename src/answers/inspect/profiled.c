/* What a profile says of how a launch ran, as an observation to explain. */
#include "answers/kernels/survey.h"

#include "model/launch.h"

bool occplan_observe_profile(const occplan_kernel *kernel, const occplan_gpu *gpu,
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

occplan_explanation *occplan_explain_profiled_cell(const cell *c)
{
    occplan_observation seen = OCCPLAN_OBSERVATION_INIT;
    occplan_explanation *explanation = NULL;
    const outcome *o = c->outcome;
    if (o && o->residency.launchable &&
        occplan_observe_profile(c->public.kernel, o->gpu, &o->launch, &seen))
        occplan_explain(o->gpu, &o->launch, &seen, &explanation, NULL);
    return explanation;
}
