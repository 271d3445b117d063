#include "answers/launch/one_launch.h"

#include "answers/inspect/other_gpu.h"
#include "launch/launch.h"
#include "support/names.h"

occplan_status start_survey(question *q)
{
    kernel_settings settings = KERNEL_SETTINGS_INIT;
    TRY(apply_flags(q, &settings));
    q->survey = KEEP(q, occplan_survey_new(&settings, flag(q, "kernel"), flag(q, "baseline")),
                     occplan_survey_free);
    return OCCPLAN_OK;
}

static occplan_status read_from(question *q, bool live, const occplan_gpu **gpu)
{
    survey *s = q->survey;
    const char *path = flag(q, "from");
    g_autoptr(occplan_gpu) chosen = NULL;
    if (!gpu_at_hand(q) && (names_gpu(gpu_flags(q)) || live))
        TRY(occplan_choose_gpu(&q->source, gpu_flags(q), NULL, false, &chosen, q->error));
    const occplan_gpu *intended = chosen ? chosen : gpu_at_hand(q);
    TRY_AT(occplan_survey_read(s, path, intended, &q->from, q->error), q->error, "--from");
    TRY_AT(occplan_survey_only_kernel(s, q->from, intended, &q->kernel, q->error), q->error,
           "--from: %s", path);
    if (s->gated) {
        TRY_AT(occplan_check_whole(q->from->kernels, q->error), q->error,
               "--from: %s: the gate cannot judge it", path);
        TRY_AT(occplan_check_figures(q->kernel, &s->settings, q->error), q->error,
               "--from: %s: the gate cannot judge it", path);
    }
    if (!live)
        occplan_check_recorded_gpu(s, q->source.catalog, path, q->kernel, intended);
    if (q->kernel->note)
        SURVEY_WARN(s, "%s: %s", path, q->kernel->note);
    q->origin = kernel_origin_of(occplan_survey_name(s, q->kernel->symbol), q->kernel);
    occplan_gpu *own = NULL;
    if (!intended)
        TRY(occplan_kernel_gpu(q->source.catalog, q->kernel, &own, q->error));
    *gpu = KEEP(q, own, occplan_gpu_free);
    return OCCPLAN_OK;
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

/* A flag that replaces a figure of the message asks "what if". */
static bool is_as_stated(const occplan_kernel *kernel, const occplan_launch *used)
{
    occplan_launch in_file = *used;
    occplan_kernel_apply(kernel, &in_file);
    return kernel && build_of(kernel)->failure.stated && in_file.smem == used->smem &&
           in_file.static_smem == used->static_smem && in_file.regs == used->regs &&
           occplan_dim3_count(in_file.threads) == occplan_dim3_count(used->threads) &&
           occplan_dim3_count(in_file.grid) == occplan_dim3_count(used->grid);
}

occplan_status read_launch(question *q, bool live, occplan_launch *launch, const occplan_gpu **gpu)
{
    if (!q->survey)
        TRY(start_survey(q));
    survey *s = q->survey;
    if (flag(q, "from"))
        TRY(read_from(q, live, gpu));
    else if (s->pattern)
        return BAD_INPUT(q->error,
                         "--kernel: chooses among the kernels of --from, which is missing");
    else
        TRY(refuse_flags(q, NAMES("max-spill", "max-stack"),
                         "judges the kernel of --from, which is missing"));
    occplan_launch used = *launch;
    occplan_kernel_apply(q->kernel, &used);
    bool policy_given = false;
    for (size_t i = 0; occplan_launch_key(i); i++) {
        char text[48];
        if (!(s->settings.given >> i & 1))
            continue;
        occplan_launch_get(&s->settings.launch, occplan_launch_key(i), text, sizeof text);
        TRY(occplan_launch_set(&used, occplan_launch_key(i), text, q->error));
        policy_given |= g_str_equal(occplan_launch_key(i), "cluster_policy");
    }
    /* A size from a file has been compiled, whatever the GPU is called. */
    used.plain_target |= s->settings.static_smem_given && occplan_is_plain_target(flag(q, "arch"));
    warn_of_replaced_figures(s, flag(q, "from"), q->kernel, launch, &used);
    if (policy_given && !used.cluster.x)
        SURVEY_WARN(s, "--cluster-policy is ignored: the launch has no --cluster");
    q->as_stated = is_as_stated(q->kernel, &used);
    *launch = used;
    return OCCPLAN_OK;
}

void gate_launch(question *q, const occplan_gpu *gpu, const occplan_launch *launch,
                 const occplan_finding *refusal)
{
    if (q->survey->gated)
        occplan_survey_add_launch(q->survey, q->from, q->kernel, gpu, launch, refusal);
}

occplan_status finish_gates(question *q, answer *a)
{
    if (!q->survey->gated)
        return OCCPLAN_OK;
    TRY(occplan_survey_judge(q->survey, SUBJECT_LAUNCH, q->error));
    a->gates = q->survey;
    a->no = a->no || !q->survey->public.passed;
    return OCCPLAN_OK;
}

occplan_status list_plans(question *q, char *subject, answer *a)
{
    plan_list list = {(const planned *const *)q->plans->pdata, q->plans->len,
                      KEEP(q, subject, g_free)};
    *a = (answer){KEEP_COPY(q, list), .no = true};
    for (size_t i = 0; i < list.count; i++)
        a->no = a->no && !list.items[i]->plan->residency->launchable;
    return finish_gates(q, a);
}
