#include "answers/inspect/other_gpu.h"

static bool is_bare_architecture(const occplan_gpu_info *gpu)
{
    return g_str_has_prefix(gpu->id, "sm_");
}

static bool contradict(const occplan_gpu_info *recorded, const occplan_gpu_info *named)
{
    if (!g_str_equal(recorded->arch->name, named->arch->name))
        return true;
    if (!is_bare_architecture(recorded) && !is_bare_architecture(named) &&
        !g_str_equal(recorded->id, named->id))
        return true;
    return recorded->sms && named->sms && recorded->sms != named->sms;
}

static const char *describe(survey *s, const occplan_gpu_info *gpu)
{
    return gpu->sms ? occplan_survey_text(s, "%.80s with %u SMs", gpu->name, gpu->sms) : gpu->name;
}

bool occplan_warn_of_other_gpu(survey *s, const char *path, const occplan_gpu *recorded,
                               const occplan_gpu *named)
{
    if (!recorded || !named ||
        !contradict(occplan_gpu_describe(recorded), occplan_gpu_describe(named)))
        return false;
    SURVEY_WARN(s, "%s was recorded on %s, but the answer is for %s, as asked", path,
                describe(s, occplan_gpu_describe(recorded)),
                describe(s, occplan_gpu_describe(named)));
    return true;
}

bool occplan_check_recorded_gpu(survey *s, const occplan_catalog *catalog, const char *path,
                                const occplan_kernel *kernel, const occplan_gpu *named)
{
    g_autoptr(occplan_gpu) recorded = NULL;
    /* A build has a target, but no GPU of its own. */
    if (named && (kernel->gpu || kernel->sms > 0 || kernel->grid.x))
        occplan_kernel_gpu(catalog, kernel, &recorded, NULL);
    return occplan_warn_of_other_gpu(s, path, recorded, named);
}
