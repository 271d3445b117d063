/* Choosing among the kernels of a file: by --kernel, and by what the GPU would run. */
#include "cli.h"

#include <fnmatch.h>

enum {
    NAMES_SHOWN = 6
};

typedef enum {
    NO_MATCH,
    PART_OF_NAME,
    WHOLE_NAME
} match;

static match match_text(const char *pattern, const char *text)
{
    size_t length = strlen(pattern);
    if (strncmp(text, pattern, length) == 0 && (!text[length] || text[length] == '('))
        return WHOLE_NAME;
    return strstr(text, pattern) || fnmatch(pattern, text, 0) == 0 ? PART_OF_NAME : NO_MATCH;
}

static match match_kernel(const char *pattern, const occplan_kernel *kernel)
{
    if (!pattern)
        return WHOLE_NAME;
    g_autofree char *name = occplan_demangle(kernel->symbol);
    match by_name = match_text(pattern, name);
    match by_symbol = match_text(pattern, kernel->symbol);
    return MAX(by_name, by_symbol);
}

static const char *describe(cli *c, const char *list, const occplan_kernel *kernel)
{
    g_autofree char *name = occplan_demangle(kernel->symbol);
    return doc_text(c->doc, "%s%s%.80s%s%s", list, *list ? "; " : "", name,
                    kernel->target ? " for " : "", kernel->target ? kernel->target : "");
}

occplan_status select_kernels(cli *c, const char *path, const occplan_gpu *gpu,
                              occplan_kernels **kernels, GPtrArray *selected)
{
    const occplan_arch *arch = gpu ? occplan_gpu_describe(gpu)->arch : NULL;
    TRY(occplan_kernels_load(path, arch ? arch->name : NULL, kernels, c->error));
    if (arch && !occplan_kernels_keep_runnable(*kernels, gpu))
        warn(
            "%s: nothing was compiled for %s; using the figures of other targets, which may differ",
            path, arch->name);
    const occplan_kernel *kernel = NULL;
    for (size_t i = 0; (kernel = occplan_kernels_at(*kernels, i)); i++)
        if (match_kernel(flag(c, "kernel"), kernel) != NO_MATCH)
            g_ptr_array_add(selected, (void *)kernel);
    return OCCPLAN_OK;
}

static bool are_alike(const occplan_kernel *a, const occplan_kernel *b)
{
    occplan_launch launches[] = {OCCPLAN_LAUNCH_INIT, OCCPLAN_LAUNCH_INIT};
    occplan_kernel_apply(a, &launches[0]);
    occplan_kernel_apply(b, &launches[1]);
    for (size_t i = 0; occplan_launch_key(i); i++) {
        char texts[2][48];
        for (size_t side = 0; side < 2; side++)
            occplan_launch_get(&launches[side], occplan_launch_key(i), texts[side],
                               sizeof texts[side]);
        if (!g_str_equal(texts[0], texts[1]))
            return false;
    }
    return g_str_equal(a->symbol, b->symbol) && g_strcmp0(a->arch, b->arch) == 0;
}

static occplan_status only_kernel(cli *c, const occplan_kernels *all, GPtrArray *selected,
                                  const occplan_kernel **only)
{
    match best = NO_MATCH;
    for (size_t i = 0; i < selected->len; i++)
        best = MAX(best, match_kernel(flag(c, "kernel"), selected->pdata[i]));
    const char *list = "";
    size_t count = 0;
    for (size_t i = 0; i < selected->len; i++) {
        const occplan_kernel *kernel = selected->pdata[i];
        if (match_kernel(flag(c, "kernel"), kernel) != best || (*only && are_alike(*only, kernel)))
            continue;
        *only = *only ? *only : kernel;
        list = count++ < NAMES_SHOWN ? describe(c, list, kernel) : list;
    }
    if (count > 1)
        return BAD_INPUT(c->error,
                         "has %zu kernels (%s); choose one with --kernel and --arch, or see all "
                         "with occplan inspect",
                         count, list);
    if (*only)
        return OCCPLAN_OK;
    for (size_t i = 0; i < NAMES_SHOWN && occplan_kernels_at(all, i); i++)
        list = describe(c, list, occplan_kernels_at(all, i));
    const occplan_finding *why = occplan_findings_at(occplan_kernels_findings(all), 0);
    return *list ? BAD_INPUT(c->error, "no kernel matches --kernel; it has %s", list)
                 : BAD_INPUT(c->error, "%s", why ? why->message : "has no kernels");
}

static occplan_status read_from(cli *c, const char *path, occplan_launch *launch, occplan_gpu **gpu)
{
    gpu_choice choice = gpu_flags(c);
    g_autoptr(occplan_gpu) intended = NULL;
    bool live = c->command->bit & (IN_PROBE | IN_SWEEP);
    if (names_gpu(choice) || live)
        TRY(choose_gpu(c, choice, NULL, false, &intended));
    g_autoptr(occplan_kernels) kernels = NULL;
    g_autoptr(GPtrArray) selected = g_ptr_array_new();
    const occplan_kernel *kernel = NULL;
    TRY_AT(select_kernels(c, path, intended, &kernels, selected), c->error, "--from");
    TRY_AT(only_kernel(c, kernels, selected, &kernel), c->error, "--from: %s", path);
    if (kernel->note)
        warn("%s: %s", path, kernel->note);
    occplan_kernel_apply(kernel, launch);
    return intended ? OCCPLAN_OK : occplan_kernel_gpu(c->catalog, kernel, gpu, c->error);
}

occplan_status read_launch(cli *c, occplan_launch *launch, occplan_gpu **gpu)
{
    if (flag(c, "from"))
        TRY(read_from(c, flag(c, "from"), launch, gpu));
    else if (flag(c, "kernel"))
        return BAD_INPUT(c->error,
                         "--kernel: chooses among the kernels of --from, which is missing");
    return apply_launch_flags(c, launch);
}
