/* Whether the targets that a text lists have code for its GPU. */
#include "readers/logs/paste.h"

#include "catalog/catalog.h"

#define CHECK_IT                                                                                   \
    "`occplan check FILE --gpu NAME` shows what a library, wheel or folder has for a GPU."

enum {
    OLDEST_IN_CUDA_13 = 75,
    OLDEST_IN_CUDA_12 = 50
};

static const target *targets_of(const target_list *list)
{
    return (const target *)(void *)list->targets->data;
}

/* What the driver would take: machine code before PTX. Its `sm` is 0 when nothing loads. */
static target best_for(const target_list *list, uint32_t sm)
{
    target best = {0};
    for (const target *t = targets_of(list); t < targets_of(list) + list->targets->len; t++) {
        int fitness = occplan_target_fitness(*t, sm);
        if (fitness && (!best.sm || (t->ptx == best.ptx ? fitness > occplan_target_fitness(best, sm)
                                                        : best.ptx)))
            best = *t;
    }
    return best;
}

static const char *name_of(const paste *p, target t)
{
    return kept(p, occplan_describe_targets(&t, 1));
}

/* The newest, or the oldest. */
static target end_of(const target_list *list, bool newest)
{
    target end = *targets_of(list);
    for (const target *t = targets_of(list); t < targets_of(list) + list->targets->len; t++)
        if (t->sm == end.sm ? end.ptx : (t->sm > end.sm) == newest)
            end = *t;
    return end;
}

static const char *describe_list(const paste *p, const target_list *list)
{
    static const char *const gaps[] = {[LIST_WHOLE] = "",
                                       [LIST_WITHOUT_PTX] = ", and does not show the PTX",
                                       [LIST_OF_PTX] = ", and does not show the machine code",
                                       [LIST_OF_ENDS] = ", and not what is between"};
    const char *names = kept(p, occplan_describe_targets(targets_of(list), list->targets->len));
    if (list->extent == LIST_OF_ENDS && list->targets->len == 1)
        return TEXT("%s gives %s as the oldest", list->source, names);
    return TEXT("%s has %s%s", list->source, names,
                list->extent == LIST_WHOLE && !strstr(names, "compute") ? ", and no PTX"
                                                                        : gaps[list->extent]);
}

static const char *what_to_install(const paste *p)
{
    cuda_support support = occplan_support_of(p->sm);
    bool is_torch = strcasestr(p->text, "PyTorch");
    if (is_torch && p->sm >= OLDEST_IN_CUDA_12 && p->sm < OLDEST_IN_CUDA_13)
        return "Or install a build that still has it, such as a PyTorch wheel for CUDA 12.6 "
               "(cu126).";
    if (support.last_toolkit)
        return "Or install an older release, which still has it.";
    return TEXT("Or install a build that has it, made with CUDA %u.%u or later%s.",
                DOTTED(support.first),
                is_torch ? TEXT(" (for PyTorch, a wheel of cu%u or later)", support.first) : "");
}

static const char *fix_for(const paste *p, const target_list *list)
{
    const char *build = kept(p, occplan_target_fix(list ? targets_of(list) : &(target){0},
                                                   list ? list->targets->len : 0, p->sm));
    if (!strstr(build, "-gencode"))
        return build;
    const char *setting = "";
    if (list && (strstr(list->source, "Torch") || strstr(list->source, "TORCH")))
        setting = TEXT(" In TORCH_CUDA_ARCH_LIST, that is %u.%u.", DOTTED(p->sm));
    else if (list && strstr(list->source, "CMake"))
        setting = TEXT(" In CMAKE_CUDA_ARCHITECTURES, that is %u.", p->sm);
    return TEXT("%s.%s %s", build, strstr(build, "a,code=") ? "" : setting, what_to_install(p));
}

static void report_missing(const paste *p, const target_list *list)
{
    target oldest = end_of(list, false);
    target newest = end_of(list, true);
    FIND(CODE_NO_IMAGE, OCCPLAN_CERTAIN, "The GPU is %u.%u and the build %s: %s.", DOTTED(p->sm),
         p->sm > newest.sm   ? TEXT("stops at %s", name_of(p, newest))
         : p->sm < oldest.sm ? TEXT("starts at %s", name_of(p, oldest))
                             : "has no code that it can load",
         describe_list(p, list))
        ->fix = fix_for(p, list);
}

static const char *describe_cover(const paste *p, const target_list *list, target best)
{
    const occplan_arch *arch = occplan_catalog_arch(NULL, p->sm / 10, p->sm % 10);
    return TEXT("The GPU is %u.%u, and %s covers it: %s", DOTTED(p->sm), list->source,
                best.ptx ? TEXT("the driver compiles the PTX of %s, which takes time at the first "
                                "start.",
                                name_of(p, best))
                : arch && !occplan_target_is_promised(best, arch)
                    ? TEXT("%s may load, though NVIDIA does not promise that across Tegra chips.",
                           name_of(p, best))
                    : TEXT("it loads %s.", name_of(p, best)));
}

/* `failed`: the text says that something did not load on this GPU. */
static bool surely_lacks(const paste *p, const target_list *list, bool failed)
{
    if (best_for(list, p->sm).sm || list->extent == LIST_OF_PTX)
        return false;
    if (list->extent == LIST_OF_ENDS)
        return p->sm < end_of(list, false).sm ||
               (list->targets->len > 1 && p->sm > end_of(list, true).sm);
    return list->extent == LIST_WHOLE || failed;
}

static void report_bare_error(const paste *p)
{
    occplan_finding *finding =
        FIND(CODE_NO_IMAGE, OCCPLAN_LIKELY,
             "The program has neither machine code for %s nor PTX that the driver can compile "
             "for it.",
             p->sm ? TEXT("this GPU, which is %u.%u,", DOTTED(p->sm)) : "this GPU");
    finding->experiment = CHECK_IT;
    finding->fix = p->sm ? fix_for(p, NULL) : "Build for this GPU's compute capability.";
    if (p->toolkit && p->toolkit < occplan_support_of(p->sm / 10 * 10).first)
        finding->evidence = TEXT("The text names CUDA %u.%u, which cannot build for %u.%u.",
                                 DOTTED(p->toolkit), DOTTED(p->sm));
}

static void report_without_gpu(const paste *p, const target_list *list, bool failed)
{
    g_autoptr(GString) lacking = g_string_new(NULL);
    const char *name = NULL;
    for (size_t i = 0; list->extent == LIST_WHOLE && (name = occplan_catalog_arch_name(NULL, i));
         i++) {
        uint32_t major = 0;
        uint32_t minor = 0;
        if (occplan_parse_arch_name(name, &major, &minor) && !best_for(list, 10 * major + minor).sm)
            g_string_append_printf(lacking, "%s%s", lacking->len ? ", " : "", name);
    }
    FIND(failed ? CODE_NO_IMAGE : CODE_LISTED_TARGETS, failed ? OCCPLAN_LIKELY : OCCPLAN_CERTAIN,
         "%s does not say which GPU, but %s.%s",
         failed ? "Something has no code for the GPU. The text" : "The text",
         describe_list(p, list),
         lacking->len ? TEXT(" None of that loads on %s.", lacking->str) : "")
        ->experiment = NAME_THE_GPU;
}

static void report_unblamed(const paste *p, const target_list *list, bool failed)
{
    target best = best_for(list, p->sm);
    if (!best.sm && failed) {
        report_bare_error(p);
    } else if (!best.sm) {
        FIND(CODE_UNKNOWN_IMAGE, OCCPLAN_CERTAIN,
             "The GPU is %u.%u. Nothing that is listed loads on it, but %s.", DOTTED(p->sm),
             describe_list(p, list))
            ->experiment = CHECK_IT;
    } else if (failed && best.ptx) {
        occplan_finding *finding =
            FIND(CODE_NO_IMAGE, OCCPLAN_LIKELY,
                 "The GPU is %u.%u, and the build has no machine code for it: %s. The driver can "
                 "compile that PTX, slowly, but a library that comes with it may have none.",
                 DOTTED(p->sm), describe_list(p, list));
        finding->experiment = CHECK_IT;
        finding->fix = fix_for(p, list);
    } else if (failed) {
        occplan_finding *finding =
            FIND(CODE_NO_IMAGE, OCCPLAN_LIKELY,
                 "%s So the code that is missing belongs to another library or extension, or to a "
                 "part that was built with other targets.",
                 describe_cover(p, list, best));
        finding->experiment = CHECK_IT;
        finding->fix = TEXT("Build that part with %s.", kept(p, occplan_gencode(p->sm, '\0')));
    } else {
        FIND(best.ptx ? CODE_JIT : CODE_LISTED_TARGETS, OCCPLAN_CERTAIN, "%s",
             describe_cover(p, list, best));
    }
}

/* Of several lists, each of which may be another library's, one that lacks the GPU counts. */
static bool judge(paste *p, bool failed)
{
    if (!p->lists->len)
        return false;
    const target_list *first = &g_array_index(p->lists, target_list, 0);
    if (first->extent == LIST_WHOLE && p->lists->len == 1)
        p->kernels->listed_targets = g_array_ref(first->targets);
    if (!p->sm) {
        report_without_gpu(p, first, failed);
        return true;
    }
    for (const target_list *list = first; list < first + p->lists->len; list++)
        if ((list == first || list->extent != LIST_OF_ENDS) && surely_lacks(p, list, failed)) {
            report_missing(p, list);
            return true;
        }
    report_unblamed(p, first, failed);
    return true;
}

void occplan_judge_lists(paste *p)
{
    judge(p, false);
}

/* What failed on one GPU says nothing of another that the user asks about. */
static bool is_own_gpu(const paste *p)
{
    return !p->own_sm || p->own_sm == p->sm;
}

void occplan_explain_no_image(paste *p, G_GNUC_UNUSED const message_figures *f)
{
    if (judge(p, is_own_gpu(p)))
        return;
    p->sm = p->own_sm ? p->own_sm : p->sm;
    report_bare_error(p);
}

/* PyTorch also warns of GPUs that load its machine code, so its list decides. */
void occplan_explain_torch_warning(paste *p, const message_figures *f)
{
    if (occplan_has_message(p, occplan_explain_no_image))
        return;
    if (!p->lists->len) {
        occplan_explain_no_image(p, f);
        return;
    }
    target best = best_for(&g_array_index(p->lists, target_list, 0), p->sm);
    judge(p, is_own_gpu(p) && (!best.sm || best.ptx));
}

void occplan_explain_jit(paste *p, const message_figures *f)
{
    uint32_t sm = f->versions[0].sm;
    FIND(CODE_JIT, OCCPLAN_CERTAIN,
         "The GPU is %u.%u, and the build has no machine code for it. The driver compiles its PTX "
         "instead, which may take long at the first start.",
         DOTTED(sm))
        ->fix = TEXT("Install or make a build with %s.", kept(p, occplan_gencode(sm, '\0')));
}

/* Kokkos runs a kernel to learn what it was built for, and reports 0.0 if that does not load. */
void occplan_explain_kokkos(paste *p, const message_figures *f)
{
    uint32_t built = f->versions[0].sm;
    uint32_t sm = f->versions[1].sm;
    occplan_finding *finding = NULL;
    if (!built || built > sm)
        finding = FIND(CODE_NO_IMAGE, OCCPLAN_LIKELY,
                       "The GPU is %u.%u, and Kokkos was built for %s, which does not load on it.",
                       DOTTED(sm), built ? TEXT("%u.%u", DOTTED(built)) : "another architecture");
    else if (strcasestr(p->text, "initialize ERROR"))
        finding = FIND(CODE_NO_IMAGE, OCCPLAN_CERTAIN,
                       "The GPU is %u.%u, and Kokkos refuses to run code for %u.%u on it.",
                       DOTTED(sm), DOTTED(built));
    else
        finding = FIND(built / 10 == sm / 10 ? CODE_LISTED_TARGETS : CODE_JIT, OCCPLAN_CERTAIN,
                       "The GPU is %u.%u, and Kokkos was built for %u.%u. That runs%s, but may be "
                       "slower.",
                       DOTTED(sm), DOTTED(built), built / 10 == sm / 10 ? "" : " from its PTX");
    finding->fix = TEXT("Configure Kokkos with the Kokkos_ARCH_ option that ends in %u, which "
                        "builds as %s does.",
                        sm, kept(p, occplan_gencode(sm, '\0')));
}
