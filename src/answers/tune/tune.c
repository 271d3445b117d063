/* `tune FILE`: each kernel rebuilt in its forms. */
#include "answers/answers.h"

#include "answers/launch/one_launch.h"
#include "answers/tune/tuning.h"

#define EACH_KERNEL(k, t)                                                                          \
    for (tuned_kernel **each = (tuned_kernel **)(t)->kernels->pdata, *(k) = NULL;                  \
         each < (tuned_kernel **)(t)->kernels->pdata + (t)->kernels->len && ((k) = *each); each++)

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

static bool lacks_original(const tuned_kernel *k)
{
    return !k->skipped && (!k->forms->len || !form_at(k, 0)->cubin);
}

/* An assembler that is too old for some PTX gives way to the next. */
static void build_originals(question *q, const tuning *t, const char *path, const char *version)
{
    EACH_KERNEL(k, t)
    {
        if (!lacks_original(k))
            continue;
        if (!k->forms->len) {
            occplan_launch launch = launch_of(q->survey, k);
            g_ptr_array_add(k->forms, form_new("original", &launch, (kernel_bounds){0}));
        }
        g_clear_pointer(&form_at(k, 0)->refusal, g_free);
        k->call.path = path;
        k->toolkit = version;
    }
    build_forms(q, t, "rebuilding");
}

static occplan_status find_and_build_originals(question *q, const tuning *t)
{
    GPtrArray *paths = KEEP(q, find_assemblers(flag(q, "python-prefix")), g_ptr_array_unref);
    if (flag(q, "ptxas")) {
        g_ptr_array_set_size(paths, 0);
        g_ptr_array_add(paths, g_canonicalize_filename(flag(q, "ptxas"), NULL));
    }
    bool lacking = !((const tuned_kernel *)t->kernels->pdata[0])->skipped;
    bool found = !lacking;
    for (size_t i = 0; lacking && i < paths->len; i++) {
        const char *version = KEEP(q, assembler_version(paths->pdata[i]), g_free);
        if (!version)
            continue;
        found = true;
        build_originals(q, t, paths->pdata[i], version);
        lacking = false;
        EACH_KERNEL(k, t)
        {
            lacking |= lacks_original(k);
        }
    }
    if (!found && flag(q, "ptxas"))
        return BAD_INPUT(q->error, "--ptxas: %s does not run as a ptxas", flag(q, "ptxas"));
    return found
               ? OCCPLAN_OK
               : BAD_INPUT(q->error, "there is no ptxas to compile with. Install the CUDA toolkit "
                                     "or `pip install nvidia-cuda-nvcc`, or give --ptxas");
}

static void compare_with_shipped(const tuned_kernel *k)
{
    const occplan_kernel *shipped = k->shipped;
    const form *original = form_at(k, 0);
    if (original->unlinked)
        occplan_findings_add(k->findings, CODE_NOT_LINKED, OCCPLAN_CERTAIN,
                             "It is compiled separately, so the functions that the linker adds may "
                             "raise these figures.");
    if (!shipped || (shipped->regs == original->launch.regs &&
                     (shipped->spill_bytes < 0 || shipped->spill_bytes == original->spill_stores) &&
                     build_of(shipped)->code_bytes == original->code_bytes))
        return;
    uint32_t toolkit = build_of(shipped)->image.toolkit;
    occplan_finding *differs = occplan_findings_add(
        k->findings, CODE_REBUILD_DIFFERS, OCCPLAN_CERTAIN,
        "The rebuilt original differs from the shipped code, so your build's forms may differ too. "
        "That has %" PRId64 " registers%s and %" PRId64 " B of code; this has %u, %" PRId64
        " B of spills and %" PRId64 " B of code.",
        shipped->regs,
        shipped->spill_bytes < 0
            ? ""
            : occplan_findings_text(k->findings, ", %" PRId64 " B of spills", shipped->spill_bytes),
        build_of(shipped)->code_bytes, original->launch.regs, original->spill_stores,
        original->code_bytes);
    const char *made_by = occplan_findings_text(k->findings, "%u.%u", toolkit / 10, toolkit % 10);
    if (toolkit && !g_str_equal(made_by, k->toolkit))
        differs->fix = occplan_findings_text(
            k->findings, "It was built with CUDA %s, so give that toolkit's assembler as --ptxas.",
            made_by);
    else if (!g_str_equal(shipped->target, k->call.target) ||
             strcmp(k->ptx->target + strlen("compute"), shipped->target + strlen("sm")) != 0)
        differs->evidence =
            occplan_findings_text(k->findings, "The code is for %s, and the PTX for %s.",
                                  shipped->target, k->ptx->target);
    else
        differs->evidence = "It was probably built with other flags.";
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
    TRY(start_survey(q));
    TRY(choose_kernels(q, t));
    TRY(find_and_build_originals(q, t));
    EACH_KERNEL(k, t)
    {
        if (lacks_original(k)) {
            k->skipped = occplan_findings_text(
                k->findings, "ptxas %s refused its PTX: %s.%s", k->toolkit, form_at(k, 0)->refusal,
                strstr(form_at(k, 0)->refusal, "version") ||
                        strstr(form_at(k, 0)->refusal, "gpu-name")
                    ? " Give that of the toolkit which built it as --ptxas."
                    : "");
            g_ptr_array_set_size(k->forms, 0);
        } else if (!k->skipped) {
            add_bounded_forms(k, occplan_gpu_describe(t->gpu));
        }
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
        settle_forms(k, t->gpu);
        note_missing_sites(k);
        t->rebuilt++;
        t->form_count += k->forms->len;
    }
    *a = (answer){t, .no = !t->rebuilt};
    return OCCPLAN_OK;
}
