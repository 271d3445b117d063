/* What a kernel prints in place of its work, when its body was compiled out. */
#include "readers/logs/paste.h"

enum {
    FIRST_WITH_ONE_CHIP_TARGET = 90
};

static const char *subject_of(const paste *p, const message_figures *f)
{
    g_autofree char *name = g_strndup(f->name, MIN(f->name_length, 200));
    g_strstrip(g_strdelimit(name, "`'\"\n", ' '));
    return *name ? TEXT("%s", name) : "The kernel";
}

static const char *gencode(const paste *p, uint32_t sm, char suffix)
{
    return kept(p, occplan_gencode(sm, suffix));
}

static occplan_finding *add_stub(paste *p, const char *subject, uint32_t loaded, const char *more)
{
    return FIND(CODE_STUB, OCCPLAN_CERTAIN,
                "%s was compiled out for %s the code that the GPU%s loaded.%s", subject,
                loaded ? TEXT("sm_%u, which is", loaded) : "the target of",
                p->sm ? TEXT(" (%u.%u)", DOTTED(p->sm)) : "", more);
}

/* The figure is that of the code which the GPU loaded, and which may be for an older one. */
void occplan_explain_ggml_stub(paste *p, const message_figures *f)
{
    /* A thread's title often has the message without its end. */
    for (size_t i = 0; !f->version_count && i < p->messages->len; i++)
        if (g_array_index(p->messages, found_message, i).explain == occplan_explain_ggml_stub)
            f = &g_array_index(p->messages, found_message, i).figures;
    uint32_t loaded = f->versions[0].sm;
    occplan_finding *finding = add_stub(p, subject_of(p, f), loaded, "");
    if (p->sm > loaded) {
        finding->fix = TEXT("Build for the GPU itself, with -DCMAKE_CUDA_ARCHITECTURES=%u or %s.",
                            p->sm, gencode(p, p->sm, '\0'));
    } else if (p->sm && p->sm == loaded) {
        finding->fix = "That is this GPU's own target, so no other would help. Update the library, "
                       "or turn off the feature that uses this kernel.";
    } else {
        finding->experiment = NAME_THE_GPU;
        finding->fix =
            TEXT("If the GPU is newer than %s, build for its own target, as "
                 "-DCMAKE_CUDA_ARCHITECTURES=native does on that machine. Otherwise turn "
                 "off the feature that uses this kernel.",
                 loaded ? TEXT("%u.%u", DOTTED(loaded)) : "that");
    }
}

/* The least target that has the body, the end of that range, and the one that was loaded. */
static void explain_range(paste *p, const char *subject, uint32_t least, uint32_t end,
                          uint32_t loaded)
{
    uint32_t sm = p->sm ? p->sm : loaded >= least ? loaded : 0;
    occplan_finding *finding =
        add_stub(p, subject, loaded,
                 end ? TEXT(" It has a body only in the range from sm_%u to sm_%u.", least, end)
                     : TEXT(" It has a body only from sm_%u on.", least));
    if (!sm) {
        finding->experiment = NAME_THE_GPU;
        finding->fix = TEXT("Install or make a build for the GPU's own target, which must be at "
                            "least %s.",
                            gencode(p, least, '\0'));
    } else if (sm < least) {
        finding->fix = "No target of this GPU has it. Use another attention backend.";
    } else if (sm == loaded || (end && sm > end)) {
        finding->fix = TEXT("This release's source leaves %u.%u out. Install or make a build of a "
                            "later one with %s, or use another attention backend.",
                            DOTTED(sm), gencode(p, sm, '\0'));
    } else {
        finding->fix = TEXT("Install or make a build with %s.", gencode(p, sm, '\0'));
    }
}

void occplan_explain_attention_stub(paste *p, const message_figures *f)
{
    const target *v = f->versions;
    bool has_end = f->version_count == 3;
    explain_range(p, subject_of(p, f), v[0].sm, has_end ? v[1].sm : 0,
                  f->version_count > 1 ? v[f->version_count - 1].sm : 0);
}

/* A build for one recent chip is for the GPU at hand; else 0. */
static uint32_t only_listed(const paste *p)
{
    const GArray *targets = p->lists->len ? g_array_index(p->lists, target_list, 0).targets : NULL;
    uint32_t sm = targets ? g_array_index(targets, target, 0).sm : 0;
    for (size_t i = 1; targets && i < targets->len; i++)
        sm = g_array_index(targets, target, i).sm == sm ? sm : 0;
    return sm >= FIRST_WITH_ONE_CHIP_TARGET ? sm : 0;
}

/* CUTLASS and CuTe may name the architecture whose instructions the kernel uses. */
void occplan_explain_cutlass_stub(paste *p, const message_figures *f)
{
    target needed = f->versions[0];
    uint32_t sm = p->sm ? p->sm : needed.sm ? needed.sm : only_listed(p);
    occplan_finding *finding = FIND(
        CODE_STUB, OCCPLAN_CERTAIN,
        "A CUTLASS kernel was compiled out: the code that the GPU%s loaded is not for %s.",
        p->sm ? TEXT(" (%u.%u)", DOTTED(p->sm)) : "",
        needed.sm ? TEXT("a target with the instructions of sm_%u%.1s", needed.sm, &needed.suffix)
                  : "the `a` target whose instructions it uses");
    if (!sm) {
        finding->experiment = NAME_THE_GPU;
        finding->fix = TEXT("Build for the GPU's target with the `a`: sm_90a for an H100, sm_100a "
                            "for a B200, or sm_120a for an RTX 5090, as in %s.",
                            gencode(p, FIRST_WITH_ONE_CHIP_TARGET, 'a'));
    } else if (sm < (needed.sm ? needed.sm : FIRST_WITH_ONE_CHIP_TARGET) ||
               (needed.suffix && needed.sm / 10 != sm / 10 && !(needed.sm == 100 && sm == 110))) {
        finding->fix =
            TEXT("No target of %u.%u has those instructions, so the library must choose "
                 "another kernel. Update it, or turn off the feature that uses this one.",
                 DOTTED(sm));
    } else {
        finding->fix = TEXT("Build with %s. If it has that already, the kernel is written for "
                            "another architecture, and the library must choose another.",
                            gencode(p, sm, 'a'));
    }
}
