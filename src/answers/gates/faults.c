/* Failures that an input tells of: a build that broke, code that would not load, a refused launch.
 */
#include "answers/time/recording.h"

static void fail_with(survey *s, const char *path, const char *lead, const occplan_finding *cause)
{
    occplan_finding *fault = occplan_findings_copy(s->faults, cause);
    fault->message = occplan_survey_text(s, "%s: %s%s", path, lead, cause->message);
    g_ptr_array_add(s->failures,
                    (void *)occplan_survey_text(s, "%s%s%s", fault->message, fault->fix ? " " : "",
                                                fault->fix ? fault->fix : ""));
}

static void take_refusal(survey *s, const char *path, const occplan_kernel *kernel)
{
    g_autoptr(occplan_findings) causes = occplan_refusal_causes(NULL, kernel);
    const occplan_failure *failure = build_of(kernel)->recorded->refusal;
    if (!occplan_findings_at(causes, 0))
        occplan_findings_add(causes, CODE_UNEXPLAINED, OCCPLAN_CERTAIN,
                             "The error was %" PRId64 ".", failure->error);
    fail_with(s, path,
              occplan_survey_text(s, "CUDA refused %s for %.200s. ", failure->call,
                                  occplan_survey_name(s, kernel->symbol)),
              occplan_findings_at(causes, 0));
}

bool occplan_take_faults(survey *s, const char *path, const occplan_kernels *kernels)
{
    size_t earlier = s->failures->len;
    const occplan_finding *finding = NULL;
    for (size_t i = 0; (finding = occplan_findings_at(kernels->findings, i)); i++)
        if (is_fault(finding))
            fail_with(s, path, "", finding);
    for (size_t i = 0; kernels->refused && i < kernels->refused->len; i++)
        if (occplan_survey_chooses(s, kernels->refused->pdata[i]))
            take_refusal(s, path, kernels->refused->pdata[i]);
    return s->failures->len > earlier;
}
