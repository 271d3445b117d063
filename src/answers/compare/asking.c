#include "answers/answers.h"

#include "answers/compare/difference.h"
#include "answers/launch/one_launch.h"
#include "answers/time/recording.h"
#include "support/file.h"
#include "support/number.h"

static occplan_status read_limit(question *q, double *percent)
{
    const char *given = flag(q, "max-slowdown");
    if (!given)
        return OCCPLAN_OK;
    g_autofree char *bare = g_strndup(given, strlen(given) - g_str_has_suffix(given, "%"));
    TRY_AT(occplan_parse_real(bare, false, percent, q->error), q->error, "--max-slowdown");
    return *percent >= 0 ? OCCPLAN_OK : BAD_INPUT(q->error, "--max-slowdown: must not be negative");
}

occplan_status ask_compare(question *q, answer *a)
{
    double percent = -1;
    if (g_strv_length(q->operands) != 2)
        return BAD_INPUT(q->error, "give two runs or timelines: the older, and then the newer");
    TRY(read_limit(q, &percent));
    TRY(start_survey(q));
    survey *s = q->survey;
    TRY(occplan_survey_inspect(s, (const char *const *)q->operands, &q->source, gpu_flags(q),
                               gpu_at_hand(q), q->error));
    const survey_input *const *inputs = (const survey_input *const *)s->inputs->pdata;
    for (size_t i = 0; i < 2; i++)
        if (!inputs[i]->is_recording)
            return BAD_INPUT(
                q->error,
                "%s: is no saved run or timeline; to compare builds, use check --baseline",
                occplan_path_name(q->operands[i]));
    time_difference *d = KEEP(q, occplan_compare_times(s, inputs[0]->kernels, inputs[1]->kernels),
                              occplan_time_difference_free);
    d->max_slowdown = percent;
    d->failure = percent < 0 ? NULL : occplan_slowdown_failure(s, d, percent);
    *a = (answer){d, .no = d->failure};
    return OCCPLAN_OK;
}
