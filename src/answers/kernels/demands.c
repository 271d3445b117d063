/* What a kernel was compiled to demand of its launches, beyond the figures of a plan. */
#include "answers/kernels/survey.h"

#include "model/search.h"

static void object(survey *s, cell *c, occplan_state state, finding_code code, const char *fix,
                   const char *format, ...) G_GNUC_PRINTF(6, 7);

static void object(survey *s, cell *c, occplan_state state, finding_code code, const char *fix,
                   const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    occplan_take_state(c, state, occplan_survey_reason(s, code, message, fix));
}

/* A profile has one launch's sizes; compiled code has those that all launches must have. */
static bool contradicts(const occplan_kernel *kernel, bool own, occplan_dim3 given,
                        occplan_dim3 fixed)
{
    return own && given.x && fixed.x && occplan_dim3_count(given) != occplan_dim3_count(fixed) &&
           (g_str_equal(kernel->format, "cubin") || g_str_equal(kernel->format, "ptx"));
}

void occplan_judge_demands(survey *s, cell *c)
{
    const occplan_kernel *kernel = c->public.kernel;
    const kernel_build *build = build_of(kernel);
    const kernel_settings *given = c->settings;
    const occplan_launch *launch = &c->outcome->launch;
    const occplan_arch *arch = occplan_gpu_describe(c->public.gpu)->arch;
    uint64_t cluster = occplan_dim3_count(launch->cluster);
    bool lacks_cluster = build->needs_cluster && !cluster;
    if (contradicts(kernel, given->own_block, given->launch.threads, kernel->threads))
        object(s, c, OCCPLAN_STATE_CANNOT_LAUNCH, CODE_BLOCK_SIZE, "Launch it with that size.",
               "The kernel was compiled for blocks of %" PRIu64 " threads, not %" PRIu64 ".",
               occplan_dim3_count(kernel->threads), occplan_dim3_count(given->launch.threads));
    else if (contradicts(kernel, given->own_cluster, given->launch.cluster, kernel->cluster))
        object(s, c, OCCPLAN_STATE_CANNOT_LAUNCH, CODE_CLUSTER_SIZE, "Launch it with that size.",
               "The kernel was compiled for clusters of %" PRIu64 " blocks, not %" PRIu64 ".",
               cluster, occplan_dim3_count(given->launch.cluster));
    else if (build->most_cluster && cluster > build->most_cluster)
        object(s, c, OCCPLAN_STATE_CANNOT_LAUNCH, CODE_CLUSTER_SIZE,
               "Use smaller clusters, or raise the third figure of __launch_bounds__.",
               "The kernel's launch bounds allow %u blocks in a cluster, not %" PRIu64 ".",
               build->most_cluster, cluster);
    else if (lacks_cluster && given->launch.threads.x)
        object(s, c, OCCPLAN_STATE_UNKNOWN, CODE_UNKNOWN_FIGURES, "Give its size as --cluster.",
               "The kernel can be launched only with a cluster, and none was given.");
    else if (build->unknown_tmem && !launch->tmem_columns && gates_count_blocks(&given->gates))
        object(s, c, OCCPLAN_STATE_UNKNOWN, CODE_UNKNOWN_FIGURES, "Give it as --tmem-columns.",
               "It takes tensor memory, and its code does not show how much.");
    else if (cluster > arch->max_cluster_portable && !arch->max_cluster_size)
        object(s, c, OCCPLAN_STATE_UNKNOWN, CODE_CLUSTER_SIZE,
               "Ask cudaOccupancyMaxPotentialClusterSize on such a GPU.",
               "Whether compute capability %s allows clusters of over %u blocks is unknown.",
               arch->name, arch->max_cluster_portable);
    else if (lacks_cluster)
        c->public.assumed |= OCCPLAN_ASSUMED_CLUSTER;
}

void occplan_judge_future_regs(survey *s, cell *c, const family *module)
{
    const occplan_gpu_info *gpu = occplan_gpu_describe(c->public.gpu);
    const occplan_kernel *ptx = c->public.kernel;
    const occplan_launch *launch = &c->outcome->launch;
    /* The compiler keeps to the bounds that it is told of. */
    if (!launch->threads.x || ptx->threads.x || ptx->launch_bounds > 0)
        return;
    uint32_t allowed = occplan_with_most_regs(gpu, launch).regs;
    int64_t elsewhere = -1;
    bool twinned = false; /* a build for another target may be of other source, as a stub is */
    for (size_t i = 0; i < module->count; i++) {
        const occplan_kernel *build = module->builds[i];
        elsewhere = MAX(elsewhere, build->regs);
        twinned |= build->regs >= 0 && !g_strcmp0(build->arch, ptx->arch) &&
                   is_hollow(build) == is_hollow(ptx);
    }
    if (allowed >= gpu->arch->max_regs_per_thread)
        return;
    if (twinned && elsewhere <= allowed)
        c->public.assumed |= OCCPLAN_ASSUMED_REGS;
    else
        object(s, c, OCCPLAN_STATE_UNKNOWN, CODE_UNKNOWN_FIGURES,
               "Add __launch_bounds__, or machine code for this GPU.",
               "The driver would compile its PTX, perhaps to more than the %u registers that a "
               "block of %" PRIu64 " threads allows.",
               allowed, occplan_dim3_count(launch->threads));
}
