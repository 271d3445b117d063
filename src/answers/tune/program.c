/* `tune -- PROGRAM`: the program runs once, and then its costliest kernels are tried in their
 * forms. */
#include "answers/answers.h"

#include "answers/inspect/inspection.h"
#include "answers/launch/one_launch.h"
#include "answers/tune/trial.h"
#include "recorder/run.h"
#include "support/number.h"

#include <sys/wait.h>

enum {
    USUAL_KERNELS = 5,
    USUAL_BUDGET_SECONDS = 60,
    MOST_BUDGET_SECONDS = 1000000
};

static const int stopping_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
static volatile sig_atomic_t interrupted;

static void on_interrupt(int signal)
{
    interrupted = signal;
}

/* So that the captures are always removed. A signal that was ignored stays so, for the program too.
 */
static void catch_signals(bool catching)
{
    for (size_t i = 0; i < G_N_ELEMENTS(stopping_signals); i++) {
        struct sigaction before;
        sigaction(stopping_signals[i], NULL, &before);
        if (before.sa_handler != SIG_IGN)
            sigaction(stopping_signals[i],
                      &(struct sigaction){.sa_handler = catching ? on_interrupt : SIG_DFL,
                                          .sa_flags = SA_RESTART},
                      NULL);
    }
}

typedef struct {
    uint64_t kernels;
    double seconds;
} limits;

static occplan_status read_amount(question *q, const char *name, double most, double *value)
{
    if (!flag(q, name))
        return OCCPLAN_OK;
    TRY_AT(occplan_parse_real(flag(q, name), false, value, q->error), q->error, "--%s", name);
    return *value > 0 && *value <= most
               ? OCCPLAN_OK
               : BAD_INPUT(q->error, "--%s: must be above 0, and at most %.0f", name, most);
}

static occplan_status read_flags(question *q, tuning *t, limits *l)
{
    TRY(refuse_flags(q, NAMES("threads", "smem", "grid", "gpu", "arch", "sms", "device", "mig"),
                     "tune takes this from the program"));
    TRY(flag_count(q, "top", 1, INT32_MAX, &l->kernels));
    TRY(read_amount(q, "budget", MOST_BUDGET_SECONDS, &l->seconds));
    TRY(read_amount(q, "tolerance", 1, &t->tolerance));
    g_autofree char *version = flag(q, "ptxas") ? assembler_version(flag(q, "ptxas")) : NULL;
    return flag(q, "ptxas") && !version
               ? BAD_INPUT(q->error, "--ptxas: %s does not run as a ptxas", flag(q, "ptxas"))
               : OCCPLAN_OK;
}

/* The rebuilt original only shows whether the forms are to be trusted: it is the shipped one that
 * runs, and that they are measured against. */
static void rebuild_originals(question *q, const tuning *t)
{
    g_autoptr(GArray) as_run = g_array_new(FALSE, FALSE, sizeof(occplan_launch));
    EACH_KERNEL(k, t)
    {
        if (!k->skipped)
            g_array_append_val(as_run, form_at(k, 0)->launch);
    }
    const char *lacking = build_originals(q, t) == OCCPLAN_OK
                              ? NULL
                              : occplan_survey_text(q->survey, "T%s.", q->error->message + 1);
    size_t index = 0;
    EACH_KERNEL(k, t)
    {
        if (k->skipped)
            continue;
        form *original = form_at(k, 0);
        if (k->ptx)
            k->without_ptx = lacking ? lacking
                             : original->unlinked
                                 ? "It is compiled separately, so a form would have to be linked."
                                 : why_not_built(k);
        if (!k->without_ptx)
            compare_with_shipped(k);
        original->launch = g_array_index(as_run, occplan_launch, index++);
        const occplan_gpu_info *gpu = occplan_gpu_describe(t->gpu);
        occplan_residency fit = occplan_residency_of(gpu, &original->launch);
        count_blocks(gpu, original);
        k->blocks_needed = occplan_blocks_needed(gpu, &original->launch, &fit);
    }
}

static void try_kernels(question *q, tuning *t, double seconds)
{
    gint64 end = g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC);
    gint64 left = 0;
    rebuild_originals(q, t);
    EACH_KERNEL(k, t)
    {
        left += !k->skipped;
    }
    EACH_KERNEL(k, t)
    {
        gint64 now = g_get_monotonic_time();
        if (!k->skipped && (interrupted || now > end))
            k->skipped = interrupted ? "It was interrupted." : "The time ran out. Raise --budget.";
        if (k->skipped) {
            g_ptr_array_set_size(k->forms, 0);
            continue;
        }
        try_kernel(q, t, k, now + (end - now) / MAX(left, 1), &interrupted);
        left--;
        g_autofree char *reason =
            k->best ? reason_for(k, k->best, occplan_gpu_describe(t->gpu)) : NULL;
        k->reason = reason ? occplan_findings_text(k->findings, "%s", reason) : NULL;
        t->rebuilt += !k->skipped;
        t->form_count += k->forms->len;
    }
}

static occplan_status tune_run(question *q, program_run *run, tuning *t, limits l, answer *a)
{
    TRY(host_program(q, run, a));
    /* Ctrl-C is a way to cut a long program short. The other signals are meant for us too. */
    int signal = WIFSIGNALED(run->ending) ? WTERMSIG(run->ending) : 0;
    if (signal == SIGINT)
        warn(q, "tuning what was captured so far; Ctrl-C stops that too");
    else if (signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT)
        interrupted = signal;
    inspection *recorded = NULL;
    TRY(inspect_run(q, run, &recorded));
    occplan_findings_extend(t->findings, recorded->findings);
    choose_captures(q, t, run->folder, l.kernels);
    try_kernels(q, t, l.seconds);
    t->interrupted = interrupted;
    *a = (answer){t, .blank = !t->kernels->len, .ending = a->ending ? a->ending : interrupted};
    return OCCPLAN_OK;
}

occplan_status ask_tune_program(question *q, answer *a)
{
    tuning *t = KEEP_NEW(q, tuning, 1);
    *t = (tuning){.kernels =
                      KEEP(q, g_ptr_array_new_with_free_func(tuned_kernel_free), g_ptr_array_unref),
                  .findings = KEEP(q, occplan_findings_new(), occplan_findings_free),
                  .of_program = true};
    limits l = {USUAL_KERNELS, USUAL_BUDGET_SECONDS};
    TRY(read_flags(q, t, &l));
    char wanted[24];
    g_snprintf(wanted, sizeof wanted, "%" PRIu64, l.kernels);
    program_run run = {flag(q, "kernel"), wanted, .has_gpu = machine_has_gpu};
    catch_signals(true);
    occplan_status status = tune_run(q, &run, t, l, a);
    occplan_run_clear(&run);
    catch_signals(false);
    return status;
}
