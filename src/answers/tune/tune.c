/* `tune FILE`: each kernel rebuilt in its forms. */
#include "answers/answers.h"

#include "answers/launch/one_launch.h"
#include "answers/tune/tuning.h"

/* Its own bound on the block is the one size that a binary knows of. */
static occplan_launch launch_of(const survey *s, const tuned_kernel *k)
{
    occplan_launch launch = s->settings.launch;
    occplan_kernel_apply(k->ptx, &launch);
    if (!launch.threads.x && launch.launch_bounds) {
        launch.threads = line_of(launch.launch_bounds);
        occplan_findings_add(k->findings, CODE_BLOCK_SIZE_ASSUMED, OCCPLAN_CERTAIN,
                             "Blocks are taken to have the %u threads of its launch bounds.",
                             launch.launch_bounds)
            ->fix = "If they have fewer, give --threads.";
    }
    if (build_of(k->ptx)->dynamic_smem && !s->settings.smem_given)
        occplan_findings_add(k->findings, CODE_SMEM_ASSUMED, OCCPLAN_CERTAIN,
                             "It uses dynamic shared memory, and none is counted.")
            ->fix = "Give its size as --smem.";
    return filled_launch(launch);
}

static void note_missing_sites(const tuned_kernel *k)
{
    for (size_t i = 0; i < k->forms->len; i++)
        if (form_at(k, i)->spill_stores > 0 && !form_at(k, i)->sites.stores &&
            !form_at(k, i)->bounds.smem_spills) {
            occplan_findings_add(k->findings, CODE_UNKNOWN_FIGURES, OCCPLAN_CERTAIN,
                                 "The source lines that spill are unknown.")
                ->fix = k->call.lines ? "They need the ptxas of CUDA 12.8 or later."
                                      : "Build with -lineinfo.";
            return;
        }
}

occplan_status ask_tune(question *q, answer *a)
{
    tuning *t = KEEP_NEW(q, tuning, 1);
    TRY(refuse_flags(q, NAMES("regs", "static-smem", "barriers", "launch-bounds"),
                     "tune takes this from the compiler"));
    TRY(refuse_flags(q, NAMES("budget", "tolerance"), "needs a program, after --"));
    t->findings = KEEP(q, occplan_findings_new(), occplan_findings_free);
    TRY(start_survey(q));
    TRY(choose_kernels(q, t));
    EACH_KERNEL(k, t)
    {
        occplan_launch launch = k->skipped ? (occplan_launch){0} : launch_of(q->survey, k);
        if (!k->skipped)
            add_form(k, form_new("original", &launch, (kernel_bounds){0}));
    }
    TRY(build_originals(q, t));
    EACH_KERNEL(k, t)
    {
        if (k->skipped || (k->skipped = why_not_built(k)))
            g_ptr_array_set_size(k->forms, 0);
        else
            add_bounded_forms(k, form_at(k, 0), occplan_gpu_describe(t->gpu));
    }
    build_forms(q, t, "compiling forms");
    EACH_KERNEL(k, t)
    {
        add_smem_spilling_forms(k);
    }
    build_forms(q, t, "spilling to shared memory");
    EACH_KERNEL(k, t)
    {
        if (k->skipped)
            continue;
        compare_with_shipped(k);
        drop_futile_forms(k);
        suggest_form(k, t->gpu);
        note_missing_sites(k);
        t->rebuilt++;
        t->form_count += k->forms->len;
    }
    *a = (answer){t, .no = !t->rebuilt};
    return OCCPLAN_OK;
}
