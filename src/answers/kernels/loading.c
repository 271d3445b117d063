/* Which build of a kernel a GPU gets, as far as the input shows. */
#include "answers/kernels/survey.h"

#include "readers/images.h"

enum {
    OLDEST_SM_OF_CUDA_13 = 75,
    TARGETS_SHOWN = 12
};

/* How much of a program's code an input shows. */
typedef enum {
    SHOWS_ALL,          /* a binary */
    SHOWS_MACHINE_CODE, /* a build log, which is silent about PTX */
    SHOWS_ONE_GPU,      /* a profile, or code that is compiled for the GPU at hand */
    SHOWS_PTX
} evidence;

static evidence evidence_of(const occplan_kernel *kernel)
{
    static const struct {
        const char *format;
        evidence shows;
    } formats[] = {{"cubin", SHOWS_ALL},
                   {"ptx", SHOWS_PTX},
                   {"ptxas", SHOWS_MACHINE_CODE},
                   {"nvlink", SHOWS_MACHINE_CODE},
                   {"cuobjdump", SHOWS_MACHINE_CODE}};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_str_equal(kernel->format, formats[i].format))
            return formats[i].shows;
    return SHOWS_ONE_GPU;
}

static int fitness_of(const occplan_kernel *kernel, const occplan_arch *arch)
{
    evidence shows = evidence_of(kernel);
    if (shows == SHOWS_PTX || (shows == SHOWS_ONE_GPU && g_strcmp0(kernel->arch, arch->name) != 0))
        return 0;
    return occplan_code_fitness(kernel, arch);
}

bool occplan_image_is(loading found, const occplan_kernel *build, const occplan_arch *arch)
{
    return !build->target || (found.fitness && fitness_of(build, arch) == found.fitness);
}

/* "sm_80, sm_90a, compute_90" */
static char *list_targets(const occplan_kernel *const *builds, size_t count)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < count && names->len < TARGETS_SHOWN; i++) {
        bool ptx = evidence_of(builds[i]) == SHOWS_PTX;
        g_autofree char *name =
            g_strconcat(ptx ? "compute_" : "sm_", builds[i]->target + strlen("sm_"), NULL);
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
    g_ptr_array_add(names, NULL);
    return g_strjoinv(", ", (char **)names->pdata);
}

static char *gencode_for(const occplan_arch *arch, const char *lead)
{
    bool dropped = 10 * arch->major + arch->minor < OLDEST_SM_OF_CUDA_13;
    return g_strdup_printf("%s -gencode arch=compute_%u%u,code=sm_%u%u%s", lead, arch->major,
                           arch->minor, arch->major, arch->minor,
                           dropped ? " (CUDA 13 no longer builds it)" : "");
}

static loading without_code(survey *s, const occplan_kernel *kernel, occplan_state state,
                            char *message, char *fix)
{
    finding_code code = state == OCCPLAN_STATE_JIT        ? CODE_JIT
                        : state == OCCPLAN_STATE_NO_IMAGE ? CODE_NO_IMAGE
                                                          : CODE_UNKNOWN_IMAGE;
    loading found = {state, 0, kernel, occplan_survey_reason(s, code, message, fix)};
    g_free(message);
    g_free(fix);
    return found;
}

static loading fall_back(survey *s, const occplan_kernel *const *builds, size_t count,
                         const occplan_arch *arch)
{
    const occplan_kernel *ptx = NULL;
    const occplan_kernel *unseen_ptx = NULL;
    for (size_t i = 0; i < count; i++) {
        const occplan_kernel *kernel = builds[i];
        if (evidence_of(kernel) == SHOWS_ONE_GPU)
            return without_code(s, kernel, OCCPLAN_STATE_UNKNOWN,
                                g_strdup_printf("The input is from compute capability %s, and does "
                                                "not show what would run on %s.",
                                                kernel->arch, arch->name),
                                g_strdup("Give the binary, or the same input from such a GPU."));
        int fitness = occplan_ptx_fitness(kernel, arch);
        if (!fitness)
            continue;
        if (evidence_of(kernel) == SHOWS_PTX && (!ptx || fitness > occplan_ptx_fitness(ptx, arch)))
            ptx = kernel;
        else if (evidence_of(kernel) == SHOWS_MACHINE_CODE)
            unseen_ptx = kernel;
    }
    if (ptx)
        return without_code(
            s, ptx, OCCPLAN_STATE_JIT,
            g_strdup_printf("There is no machine code for %s, so the driver would compile the PTX "
                            "for compute_%s, and the registers are not known yet.",
                            arch->name, ptx->target + strlen("sm_")),
            gencode_for(arch, "To know them, add"));
    g_autofree char *targets = list_targets(builds, count);
    if (unseen_ptx)
        return without_code(s, unseen_ptx, OCCPLAN_STATE_UNKNOWN,
                            g_strdup_printf("The log has no image for %s, only %s, and does not "
                                            "show whether there is PTX to compile.",
                                            arch->name, targets),
                            gencode_for(arch, "Give the binary, or add"));
    return without_code(s, builds[0], OCCPLAN_STATE_NO_IMAGE,
                        g_strdup_printf("There is no image for %s, only %s.", arch->name, targets),
                        gencode_for(arch, "Add"));
}

loading occplan_find_image(survey *s, const occplan_kernel *const *builds, size_t count,
                           const occplan_arch *arch)
{
    loading found = {OCCPLAN_STATE_RUNS, 0, NULL, NULL};
    bool loads = false;
    for (size_t i = 0; i < count; i++) {
        int fitness = fitness_of(builds[i], arch);
        if (fitness > found.fitness || (!loads && !builds[i]->target)) {
            found = (loading){OCCPLAN_STATE_RUNS, fitness, builds[i], NULL};
            loads = true;
        }
    }
    if (!loads)
        return fall_back(s, builds, count, arch);
    if (found.fitness && !occplan_code_is_promised(found.kernel, arch))
        return without_code(s, found.kernel, OCCPLAN_STATE_UNKNOWN,
                            g_strdup_printf("The nearest code is %s, which may load on %s, but "
                                            "NVIDIA does not promise that across Tegra chips.",
                                            found.kernel->target, arch->name),
                            gencode_for(arch, "Add"));
    return found;
}
