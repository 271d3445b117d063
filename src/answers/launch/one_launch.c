#include "answers/launch/one_launch.h"

#include "launch/launch.h"
#include "support/names.h"

static occplan_status read_from(survey *s, const launch_request *r, launch_origin *origin,
                                occplan_gpu **gpu, occplan_error *error)
{
    g_autoptr(occplan_gpu) chosen = NULL;
    if (!r->named && (names_gpu(r->choice) || r->live))
        TRY(occplan_choose_gpu(r->source, r->choice, NULL, false, &chosen, error));
    const occplan_gpu *intended = r->named ? r->named : chosen;
    TRY_AT(occplan_survey_read(s, r->path, intended, &origin->input, error), error, "--from");
    TRY_AT(occplan_survey_only_kernel(s, origin->input, intended, &origin->kernel, error), error,
           "--from: %s", r->path);
    if (s->gated) {
        TRY_AT(occplan_check_whole(origin->input->kernels, error), error,
               "--from: %s: the gate cannot judge it", r->path);
        TRY_AT(occplan_check_figures(origin->kernel, &s->settings, error), error,
               "--from: %s: the gate cannot judge it", r->path);
    }
    if (origin->kernel->note)
        SURVEY_WARN(s, "%s: %s", r->path, origin->kernel->note);
    return intended ? OCCPLAN_OK
                    : occplan_kernel_gpu(r->source->catalog, origin->kernel, gpu, error);
}

/* `traced` is the launch before the file and the settings. */
static void warn_of_replaced_figures(survey *s, const char *path, const occplan_kernel *kernel,
                                     const occplan_launch *traced, const occplan_launch *used)
{
    occplan_launch in_file = *used;
    occplan_kernel_apply(kernel, &in_file);
    for (size_t i = 0; occplan_launch_key(i); i++) {
        const char *key = occplan_launch_key(i);
        bool of_kernel = !occplan_launches_agree(&in_file, used, i);
        bool of_trace =
            occplan_launch_get(traced, key, NULL, 0) && !occplan_launches_agree(traced, used, i);
        if (!of_kernel && !of_trace)
            continue;
        char texts[2][48];
        occplan_launch_get(used, key, texts[0], sizeof *texts);
        occplan_launch_get(of_kernel ? &in_file : traced, key, texts[1], sizeof *texts);
        g_autofree char *name = occplan_flag_name(key);
        SURVEY_WARN(s, "--%s %s%s is used, not the %s of %s", name, texts[0],
                    s->settings.given >> i & 1 ? "" : ", as --from has it,", texts[1],
                    of_kernel ? path : "the trace");
    }
}

occplan_status occplan_survey_one_launch(survey *s, const launch_request *request,
                                         occplan_launch *launch, launch_origin *origin,
                                         occplan_gpu **gpu, occplan_error *error)
{
    if (request->path)
        TRY(read_from(s, request, origin, gpu, error));
    else if (s->pattern)
        return BAD_INPUT(error, "--kernel: chooses among the kernels of --from, which is missing");
    occplan_launch used = *launch;
    occplan_kernel_apply(origin->kernel, &used);
    bool policy_given = false;
    for (size_t i = 0; occplan_launch_key(i); i++) {
        char text[48];
        if (!(s->settings.given >> i & 1))
            continue;
        occplan_launch_get(&s->settings.launch, occplan_launch_key(i), text, sizeof text);
        TRY(occplan_launch_set(&used, occplan_launch_key(i), text, error));
        policy_given |= g_str_equal(occplan_launch_key(i), "cluster_policy");
    }
    warn_of_replaced_figures(s, request->path, origin->kernel, launch, &used);
    if (policy_given && !used.cluster.x)
        SURVEY_WARN(s, "--cluster-policy is ignored: the launch has no --cluster");
    *launch = used;
    return OCCPLAN_OK;
}
