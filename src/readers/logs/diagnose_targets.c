/* What a compiler means when a target lacks an instruction, or when it lacks the target. */
#include "readers/logs/paste.h"

#include "catalog/catalog.h"

enum {
    SM_90 = 1 << 0,
    SM_100 = 1 << 1,
    SM_103 = 1 << 2,
    SM_110 = 1 << 3,
    SM_12X = 3 << 4,
    WITH_TENSOR_MEMORY = SM_100 | SM_103 | SM_110,
    BLACKWELL = WITH_TENSOR_MEMORY | SM_12X,
    THOR_BEFORE_CUDA_13 = 101
};

/* In the order of those bits. */
static const uint32_t chips[] = {90, 100, 103, 110, 120, 121};

typedef struct {
    unsigned own, family; /* the chips whose `a` target has it, and whose `f` target does */
} availability;

/* By the words of ptxas, of which the first that match count. A test holds them to ptxas. */
static const struct {
    const char *words;
    availability on;
} instructions[] = {
    {"wgmma", {SM_90, 0}},
    {"setmaxnreg", {SM_90 | BLACKWELL, BLACKWELL}},
    {"tensormap.replace", {SM_90 | BLACKWELL, BLACKWELL}},
    {"tcgen05", {WITH_TENSOR_MEMORY, WITH_TENSOR_MEMORY}},
    {".cta_group", {WITH_TENSOR_MEMORY, WITH_TENSOR_MEMORY}},
    {".tile::gather4", {WITH_TENSOR_MEMORY, WITH_TENSOR_MEMORY}},
    {".kind::i8", {SM_100 | SM_110, 0}},
    {".scale_vec", {BLACKWELL, SM_12X}},
    {"mma with block scale", {SM_12X, SM_12X}},
    {"mma with with FP6/FP4", {SM_12X, SM_12X}},
    {"cvt with .e2m", {BLACKWELL, BLACKWELL}},
    {"cvt with .ue8m0", {BLACKWELL, BLACKWELL}},
    {"ldmatrix.b8", {BLACKWELL, BLACKWELL}},
    {"stmatrix.b8", {BLACKWELL, BLACKWELL}},
    {".multicast::cluster::all", {BLACKWELL, BLACKWELL}},
    {"redux.f32", {SM_100 | SM_103, SM_100 | SM_103}},
    {".rs", {SM_100 | SM_103, 0}},
};

static unsigned bit_of(uint32_t sm)
{
    for (size_t i = 0; i < G_N_ELEMENTS(chips); i++)
        if (chips[i] == (sm == THOR_BEFORE_CUDA_13 ? 110 : sm))
            return 1U << i;
    return 0;
}

static const char *instruction_of(const paste *p, const message_figures *f)
{
    g_autofree char *name = g_strndup(f->name, MIN(f->name_length, 100));
    return TEXT("%s", g_strstrip(g_strdelimit(name, "'\n", ' ')));
}

static const availability *availability_of(const char *instruction)
{
    for (size_t i = 0; i < G_N_ELEMENTS(instructions); i++)
        if (g_ascii_strncasecmp(instruction, instructions[i].words,
                                strlen(instructions[i].words)) == 0)
            return &instructions[i].on;
    return NULL;
}

/* ptxas has a line for an instruction and one for each modifier, and a target needs them all.
 * `*named` becomes the one that the fewest targets have. */
static bool common_availability(const paste *p, target failed, availability *all,
                                const char **named)
{
    bool known = false;
    for (size_t i = 0; i < p->messages->len; i++) {
        const found_message *m = &g_array_index(p->messages, found_message, i);
        if (m->explain != occplan_explain_missing_instruction ||
            m->figures.versions[0].sm != failed.sm)
            continue;
        const char *instruction = instruction_of(p, &m->figures);
        const availability *on = availability_of(instruction);
        if (!on || !(all->own & on->own))
            continue;
        if (all->own & ~on->own)
            *named = instruction;
        *all = (availability){all->own & on->own, all->family & on->family};
        known = true;
    }
    return known;
}

static const char *list_chips(const paste *p, unsigned own)
{
    target targets[G_N_ELEMENTS(chips)];
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(chips); i++)
        if (own >> i & 1)
            targets[count++] = (target){chips[i], 'a', false};
    return kept(p, occplan_describe_targets(targets, count));
}

static const char *flags_for(const paste *p, uint32_t sm, availability on)
{
    const char *own = kept(p, occplan_gencode(sm, 'a'));
    return on.family & bit_of(sm)
               ? TEXT("%s or, for its family, %s", own, kept(p, occplan_gencode(sm, 'f')))
               : own;
}

void occplan_explain_missing_instruction(paste *p, const message_figures *f)
{
    target failed = f->versions[0];
    const char *instruction = instruction_of(p, f);
    availability on = {~0U, ~0U};
    const char *name = TEXT("sm_%u%.1s", failed.sm, &failed.suffix);
    bool known = common_availability(p, failed, &on, &instruction) &&
                 (failed.sm < chips[0] || bit_of(failed.sm));
    bool on_chip = on.own & bit_of(failed.sm);
    if (!known || (on_chip && failed.suffix == 'a')) {
        FIND(CODE_WRONG_TARGET, OCCPLAN_CERTAIN, "%s does not have '%s'.%s", name, instruction,
             failed.suffix == 'a' || failed.sm < chips[0]
                 ? ""
                 : " Such instructions need an `a` or `f` target, and some exist only on other "
                   "chips.")
            ->fix = "Build for a target that NVIDIA's PTX ISA lists for it, and guard it with "
                    "__CUDA_ARCH__ for the others.";
    } else if (on_chip) {
        on.family &= failed.suffix ? 0 : ~0U;
        FIND(CODE_WRONG_TARGET, OCCPLAN_CERTAIN, "'%s' needs an `a`%s target, and %s is not one.",
             instruction, on.family & bit_of(failed.sm) ? " or `f`" : "", name)
            ->fix =
            TEXT("In place of %s, build with %s. Leave out the PTX of compute_%u too, which "
                 "-arch adds.",
                 name, flags_for(p, failed.sm, on), failed.sm);
    } else {
        FIND(CODE_WRONG_TARGET, OCCPLAN_CERTAIN,
             "No target of %u.%u has '%s', not even with `a` or `f`. It exists on %s.",
             DOTTED(failed.sm), instruction, list_chips(p, on.own))
            ->fix = on.own & bit_of(p->sm)
                        ? TEXT("Build only for the GPU, with %s.", flags_for(p, p->sm, on))
                        : TEXT("Leave %s out for this file, or give it a path without that "
                               "instruction, chosen by __CUDA_ARCH__.",
                               name);
    }
}

void occplan_explain_later_instruction(paste *p, const message_figures *f)
{
    for (size_t i = 0; i < p->messages->len; i++) {
        const found_message *m = &g_array_index(p->messages, found_message, i);
        if (m->explain == occplan_explain_later_instruction &&
            m->figures.versions[0].sm > f->versions[0].sm)
            f = &m->figures;
    }
    uint32_t least = f->versions[0].sm;
    FIND(CODE_WRONG_TARGET, OCCPLAN_CERTAIN,
         "'%s' needs sm_%u or later, and the build has an older target.", instruction_of(p, f),
         least)
        ->fix =
        p->sm >= least ? TEXT("Leave the older targets out, and build with %s.",
                              kept(p, occplan_gencode(p->sm, f->versions[0].suffix)))
        : p->sm
            ? TEXT("The GPU is %u.%u, so it needs a path without that instruction.", DOTTED(p->sm))
            : TEXT("Leave out the targets before sm_%u, which may be nvcc's default. Or "
                   "guard the code with `#if __CUDA_ARCH__ >= %u0`.",
                   least, least);
}

/* The toolkits that take a target; none for a name that never was one. */
static cuda_support toolkits_for(target t)
{
    static const struct {
        uint32_t sm;
        cuda_support support;
    } retired[] = {{20, {30, 80, 0}},  {35, {50, 118, 0}},  {37, {65, 118, 0}}, {50, {60, 129, 0}},
                   {52, {65, 129, 0}}, {53, {70, 129, 0}},  {21, {32, 80, 0}},  {30, {42, 102, 0}},
                   {32, {60, 102, 0}}, {101, {128, 129, 0}}};
    cuda_support support = {0};
    if (occplan_catalog_arch(NULL, t.sm / 10, t.sm % 10))
        support = occplan_support_of(t.sm);
    for (size_t i = 0; i < G_N_ELEMENTS(retired); i++)
        support = retired[i].sm == t.sm ? retired[i].support : support;
    if (support.first && t.suffix)
        support.first = t.sm < (t.suffix == 'f' ? 100 : 90)
                            ? 0
                            : MAX(support.first, t.suffix == 'f' ? 129U : 120U);
    return support;
}

void occplan_explain_no_target(paste *p, G_GNUC_UNUSED const message_figures *f)
{
    FIND(CODE_WRONG_TARGET, OCCPLAN_LIKELY,
         "The target that nvcc was given is no number, as when a script finds no GPU to ask.")
        ->fix = p->sm ? TEXT("Give it yourself, as %s.", kept(p, occplan_gencode(p->sm, '\0')))
                      : "Give the GPU's compute capability yourself.";
}

void occplan_explain_unknown_target(paste *p, const message_figures *f)
{
    target t = f->version_count ? f->versions[0] : (target){p->sm, '\0', false};
    const char *name = TEXT("sm_%u%.1s", t.sm, &t.suffix);
    cuda_support support = toolkits_for(t);
    if (!support.first) {
        occplan_finding *finding = FIND(
            CODE_WRONG_TARGET, OCCPLAN_LIKELY, "%s",
            t.sm ? TEXT("The compiler does not know %s, and neither does occplan.", name)
                 : "The compiler does not know the GPU's target, so it is too old or too new.");
        finding->experiment = p->sm ? NULL : NAME_THE_GPU;
        finding->fix =
            p->sm ? TEXT("For this GPU, use %s.", kept(p, occplan_gencode(p->sm, '\0'))) : NULL;
    } else if (support.last_toolkit) {
        FIND(CODE_WRONG_TARGET, OCCPLAN_CERTAIN,
             "Only CUDA %u.%u to %u.%u build %s, so the compiler is %s.%s", DOTTED(support.first),
             DOTTED(support.last_toolkit), name,
             p->toolkit > support.last_toolkit ? "too new"
             : p->toolkit && p->toolkit < support.first
                 ? "too old"
                 : "too new or too old; `nvcc --version` tells which",
             t.sm == THOR_BEFORE_CUDA_13 ? " CUDA 13 calls that chip sm_110." : "")
            ->fix =
            "Take it out of the list of targets. If a GPU needs it, build with one of those.";
    } else {
        FIND(CODE_WRONG_TARGET, OCCPLAN_CERTAIN,
             "The compiler is too old for %s, which needs CUDA %u.%u or later.%s", name,
             DOTTED(support.first),
             p->toolkit >= support.first
                 ? TEXT(" The text names CUDA %u.%u, so an older one is being run in its place.",
                        DOTTED(p->toolkit))
                 : "")
            ->fix = "Install such a toolkit, and see that the build finds it: by the PATH, "
                    "CUDA_HOME or CMAKE_CUDA_COMPILER. Or take the target out of the list.";
    }
}
