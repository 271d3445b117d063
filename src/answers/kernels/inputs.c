/* Reading files, and choosing among their kernels. */
#include "answers/kernels/survey.h"

#include "launch/launch.h"
#include "readers/formats.h"
#include "readers/images.h"
#include "readers/kernel_names.h"

enum {
    NAMES_SHOWN = 6
};

/* So that one such file fails alone, and the rest of its package is still judged. */
static void stand_in_for_unread_code(occplan_kernels *kernels)
{
    for (size_t i = 0; kernels->ptx && kernels->files && i < kernels->files->len; i++) {
        const package_file *file = &g_array_index(kernels->files, package_file, i);
        if (file->unread)
            build_of(occplan_kernels_add_to(kernels->ptx, kernels, "unread", "(unread code)"))
                ->file = file->path;
    }
}

survey_input *occplan_survey_add_input(survey *s, const char *path, const occplan_gpu *gpu)
{
    survey_input *input = g_new(survey_input, 1);
    *input = (survey_input){
        .path = occplan_survey_text(s, "%s", path),
        .kernels = occplan_kernels_new(gpu ? occplan_gpu_describe(gpu)->arch->name : NULL)};
    g_ptr_array_add(s->inputs, input);
    if (s->gated || s->wants_ptx)
        occplan_kernels_want_ptx(input->kernels);
    input->kernels->wants_file = s->wants_file;
    input->kernels->keeps_code = s->keeps_code;
    input->kernels->chooser = s->chooser;
    return input;
}

occplan_status occplan_survey_read(survey *s, const char *path, const occplan_gpu *gpu,
                                   const survey_input **input, occplan_error *error)
{
    survey_input *read = occplan_survey_add_input(s, path, gpu);
    *input = read;
    TRY(s->in_memory ? occplan_read_bytes(read->kernels, bytes_of(s->in_memory), path, error)
                     : occplan_read_path(read->kernels, path, error));
    stand_in_for_unread_code(read->kernels);
    occplan_learn_from_ptx(s, read);
    occplan_find_stubs(s, read);
    read->faulty = s->gated && occplan_take_faults(s, read->path, read->kernels);
    return OCCPLAN_OK;
}

static name_match match(survey *s, const occplan_kernel *kernel)
{
    return s->pattern ? occplan_match_kernel(s->pattern, kernel->symbol,
                                             occplan_survey_name(s, kernel->symbol))
                      : WHOLE_NAME;
}

bool occplan_survey_chooses(survey *s, const occplan_kernel *kernel)
{
    return match(s, kernel) != NO_MATCH;
}

GPtrArray *occplan_survey_select(survey *s, const survey_input *input, const occplan_gpu *gpu)
{
    const GPtrArray *all = input->kernels->items;
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (size_t i = 0; i < all->len; i++)
        if (occplan_survey_chooses(s, all->pdata[i]))
            g_ptr_array_add(chosen, all->pdata[i]);
    if (!gpu)
        return g_steal_pointer(&chosen);
    const occplan_arch *arch = occplan_gpu_describe(gpu)->arch;
    GPtrArray *runnable = g_ptr_array_new();
    if (!occplan_list_runnable(chosen, arch, runnable))
        SURVEY_WARN(
            s,
            "%s: nothing was compiled for %s; using the figures of other targets, which may differ",
            input->path, arch->name);
    return runnable;
}

occplan_status occplan_check_whole(const occplan_kernels *kernels, occplan_error *error)
{
    if (occplan_states_failure(kernels))
        return OCCPLAN_OK;
    const occplan_finding *gap = occplan_findings_find(kernels->findings, CODE_INCOMPLETE_INPUT);
    if (gap)
        return BAD_INPUT(error, "%s", gap->message);
    if (occplan_tells_of_error(kernels))
        return BAD_INPUT(error, "it has an error message, but no kernel's figures");
    if (kernels->only_messages && !any_build_at(kernels, 0))
        return BAD_INPUT(error, "it has no kernel's figures. %s",
                         occplan_findings_at(kernels->findings, 0)->message);
    if (kernels->unread)
        return BAD_INPUT(error, "it has device code that is neither a cubin nor PTX, such as "
                                "link-time IR; give the linked program");
    return OCCPLAN_OK;
}

occplan_status occplan_check_figures(const occplan_kernel *kernel, const kernel_settings *settings,
                                     occplan_error *error)
{
    bool known = (kernel->regs >= 0 || settings->launch.regs) &&
                 (kernel->static_smem >= 0 || settings->static_smem_given);
    if (known || g_str_equal(kernel->format, "error"))
        return OCCPLAN_OK;
    if (occplan_is_guesswork(kernel, settings))
        return BAD_INPUT(error, "%.80s: %s", kernel->symbol, kernel->note);
    return BAD_INPUT(
        error, "%.80s lacks its registers or static shared memory; give --regs or --static-smem",
        kernel->symbol);
}

static void describe(survey *s, GString *list, const occplan_kernel *kernel)
{
    g_string_append_printf(list, "%s%.80s%s%s", list->len ? "; " : "",
                           occplan_survey_name(s, kernel->symbol), kernel->target ? " for " : "",
                           kernel->target ? kernel->target : "");
}

static bool are_alike(const occplan_kernel *a, const occplan_kernel *b)
{
    occplan_launch launches[] = {OCCPLAN_LAUNCH_INIT, OCCPLAN_LAUNCH_INIT};
    occplan_kernel_apply(a, &launches[0]);
    occplan_kernel_apply(b, &launches[1]);
    for (size_t i = 0; occplan_launch_key(i); i++)
        if (!occplan_launches_agree(&launches[0], &launches[1], i))
            return false;
    return g_str_equal(a->symbol, b->symbol) && g_strcmp0(a->arch, b->arch) == 0;
}

occplan_status occplan_survey_only_kernel(survey *s, const survey_input *input,
                                          const occplan_gpu *gpu, const occplan_kernel **only,
                                          occplan_error *error)
{
    g_autoptr(GPtrArray) selected = occplan_survey_select(s, input, gpu);
    name_match best = NO_MATCH;
    for (size_t i = 0; i < selected->len; i++)
        best = MAX(best, match(s, selected->pdata[i]));
    g_autoptr(GString) list = g_string_new(NULL);
    size_t count = 0;
    size_t other_sizes = 0;
    for (size_t i = 0; i < selected->len; i++) {
        const occplan_kernel *kernel = selected->pdata[i];
        if (match(s, kernel) != best || (count && are_alike(*only, kernel)))
            continue;
        /* A recording has its launch with the most time first. */
        if (count && kernel->launches > 0 && kernel->symbol == (*only)->symbol) {
            other_sizes++;
            continue;
        }
        *only = count ? *only : kernel;
        if (count++ < NAMES_SHOWN)
            describe(s, list, kernel);
    }
    if (count > 1)
        return BAD_INPUT(error,
                         "has %zu kernels (%s); choose one with --kernel and --arch, or see all "
                         "with occplan inspect",
                         count, list->str);
    if (other_sizes)
        SURVEY_WARN(s,
                    "%s: the kernel was launched in %zu ways; this is the one with the most time",
                    input->path, other_sizes + 1);
    if (count && occplan_is_guesswork(*only, &s->settings))
        return BAD_INPUT(error, "%.80s: %s To plan it all the same, give --regs.",
                         occplan_survey_name(s, (*only)->symbol), (*only)->note);
    if (count)
        return OCCPLAN_OK;
    for (size_t i = 0; i < NAMES_SHOWN && occplan_kernels_at(input->kernels, i); i++)
        describe(s, list, occplan_kernels_at(input->kernels, i));
    const occplan_finding *why = occplan_findings_at(input->kernels->findings, 0);
    return list->len ? BAD_INPUT(error, "no kernel matches --kernel; it has %s", list->str)
                     : BAD_INPUT(error, "%s%s%s", why ? why->message : "has no kernels",
                                 why && why->experiment ? " " : "",
                                 why && why->experiment ? why->experiment : "");
}
