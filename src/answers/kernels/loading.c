/* Which build of a kernel a GPU gets, as far as the input shows. */
#include "answers/kernels/survey.h"

#include "readers/targets.h"

/* How much of a program's code an input shows. */
typedef enum {
    SHOWS_ALL,          /* a binary */
    SHOWS_MACHINE_CODE, /* a build log, which is silent about PTX */
    SHOWS_ONE_GPU,      /* a profile, or code that is compiled for the GPU at hand */
    SHOWS_NOTHING       /* code that cannot be read */
} evidence;

static evidence evidence_of(const occplan_kernel *kernel)
{
    static const struct {
        const char *format;
        evidence shows;
    } formats[] = {{"cubin", SHOWS_ALL},
                   {"ptx", SHOWS_ALL},
                   {"tile", SHOWS_ALL},
                   {"target", SHOWS_ALL},
                   {"target_ptx", SHOWS_ALL},
                   {"unread", SHOWS_NOTHING},
                   {"ptxas", SHOWS_MACHINE_CODE},
                   {"nvlink", SHOWS_MACHINE_CODE},
                   {"cuobjdump", SHOWS_MACHINE_CODE}};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_str_equal(kernel->format, formats[i].format))
            return formats[i].shows;
    return SHOWS_ONE_GPU;
}

/* Of machine code. */
static int fitness_of(const occplan_kernel *kernel, const occplan_arch *arch)
{
    target built = occplan_target_of(kernel);
    if (built.ptx || (evidence_of(kernel) == SHOWS_ONE_GPU && built.sm != sm_of(arch)))
        return 0;
    return occplan_target_fitness(built, sm_of(arch));
}

bool occplan_image_is(loading found, const occplan_kernel *build, const occplan_arch *arch)
{
    return !build->target || (found.fitness && fitness_of(build, arch) == found.fitness);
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
    g_autofree target *targets = g_new(target, count);
    const occplan_kernel *ptx = NULL;
    int best = 0;
    bool may_have_ptx = false;
    for (size_t i = 0; i < count; i++) {
        const occplan_kernel *kernel = builds[i];
        g_assert(kernel);
        evidence shows = evidence_of(kernel);
        if (shows == SHOWS_ONE_GPU)
            return without_code(s, kernel, OCCPLAN_STATE_UNKNOWN,
                                g_strdup_printf("The input is from compute capability %s, and does "
                                                "not show what would run on %s.",
                                                kernel->arch, arch->name),
                                g_strdup("Give the binary, or the same input from such a GPU."));
        targets[i] = occplan_target_of(kernel);
        int fitness =
            occplan_target_fitness((target){targets[i].sm, targets[i].suffix, true}, sm_of(arch));
        may_have_ptx |= fitness && shows == SHOWS_MACHINE_CODE;
        if (targets[i].ptx && fitness > best) {
            ptx = kernel;
            best = fitness;
        }
    }
    if (ptx) {
        target own = occplan_target_of(ptx);
        g_autofree char *name = occplan_describe_targets(&own, 1);
        return without_code(
            s, ptx, OCCPLAN_STATE_JIT,
            g_strdup_printf("There is no machine code for %s, so the driver would compile the %s "
                            "for %s, and the registers are not known yet.",
                            arch->name, g_str_equal(ptx->format, "tile") ? "Tile IR" : "PTX", name),
            occplan_target_fix(&own, 1, sm_of(arch)));
    }
    g_autofree char *names = occplan_describe_targets(targets, count);
    return without_code(
        s, builds[0], may_have_ptx ? OCCPLAN_STATE_UNKNOWN : OCCPLAN_STATE_NO_IMAGE,
        may_have_ptx ? g_strdup_printf("The log has no image for %s, only %s, and does not show "
                                       "whether there is PTX to compile, as the binary would.",
                                       arch->name, names)
                     : g_strdup_printf("There is no image for %s, only %s.", arch->name, names),
        occplan_target_fix(targets, count, sm_of(arch)));
}

loading occplan_find_image(survey *s, const occplan_kernel *const *builds, size_t count,
                           const occplan_arch *arch)
{
    if (evidence_of(builds[0]) == SHOWS_NOTHING)
        return without_code(
            s, builds[0], OCCPLAN_STATE_UNKNOWN,
            g_strdup("It has device code that is neither a cubin nor PTX, such as link-time IR."),
            g_strdup("Check the linked program, or leave this file out with --skip-file."));
    loading found = {OCCPLAN_STATE_RUNS, 0, NULL, NULL};
    for (size_t i = 0; i < count; i++) {
        int fitness = fitness_of(builds[i], arch);
        if (fitness > found.fitness || (!found.kernel && !builds[i]->target))
            found = (loading){OCCPLAN_STATE_RUNS, fitness, builds[i], NULL};
    }
    if (!found.kernel)
        return fall_back(s, builds, count, arch);
    target nearest = occplan_target_of(found.kernel);
    if (found.fitness && !occplan_target_is_promised(nearest, arch))
        return without_code(s, found.kernel, OCCPLAN_STATE_UNKNOWN,
                            g_strdup_printf("The nearest code is %s, which may load on %s, but "
                                            "NVIDIA promises a Tegra chip only its own target.",
                                            found.kernel->target, arch->name),
                            occplan_target_fix(&nearest, 1, sm_of(arch)));
    return found;
}
