/* A GPU that the caller owns, and ways to use part of it. */
#include "model/gpu.h"

#include "catalog/catalog.h"
#include "support/arena.h"

static void own_arch(occplan_arch *arch, GPtrArray *arena)
{
    arch->name = arena_text(arena, arch->name);
    arch->family = arena_text(arena, arch->family);
    arch->assumptions = arena_text(arena, arch->assumptions);
    arch->carveouts = arena_copy(arena, arch->carveouts, arch->carveout_count * sizeof(uint32_t));
}

static void own_info(occplan_gpu_info *info, GPtrArray *arena)
{
    info->name = arena_text(arena, info->name);
    info->id = arena_text(arena, info->id);
    info->mig = arena_text(arena, info->mig);
    info->caveat = arena_text(arena, info->caveat);
    size_t sizes = 0;
    while (info->sm_counts && info->sm_counts[sizes])
        sizes++;
    info->sm_counts =
        sizes ? arena_copy(arena, info->sm_counts, (sizes + 1) * sizeof(uint32_t)) : NULL;
    size_t alias_count = info->aliases ? g_strv_length((char **)info->aliases) : 0;
    const char **aliases = ARENA_ARRAY(arena, const char *, alias_count + 1);
    for (size_t i = 0; i < alias_count; i++)
        aliases[i] = arena_text(arena, info->aliases[i]);
    info->aliases = aliases;
    info->cluster_groups =
        arena_copy(arena, info->cluster_groups, info->cluster_group_count * sizeof(uint32_t));
    info->group_of_sm = arena_copy(arena, info->group_of_sm, info->sms * sizeof(int32_t));
    occplan_mig_profile *profiles =
        arena_copy(arena, info->mig_profiles, info->mig_profile_count * sizeof *profiles);
    for (size_t i = 0; i < info->mig_profile_count; i++)
        profiles[i].name = arena_text(arena, profiles[i].name);
    info->mig_profiles = profiles;
}

occplan_gpu *occplan_gpu_new(const occplan_gpu_info *entry, const occplan_arch *arch)
{
    occplan_gpu *gpu = g_new0(occplan_gpu, 1);
    GPtrArray *arena = gpu->storage = arena_new();
    occplan_gpu_info *info = &gpu->info;
    gpu->arch = *arch;
    if (entry) {
        *info = *entry;
    } else {
        info->name = arena_keep(arena, g_strconcat("compute capability ", arch->name, NULL));
        info->id = arena_keep(arena, g_strdup_printf("sm_%u%u", arch->major, arch->minor));
    }
    info->arch = &gpu->arch;
    info->total_sms = MAX(info->total_sms, info->sms);
    for (size_t i = 0; i < OCCPLAN_RATE_SLOTS; i++)
        if (!entry || info->rates[i] == OCCPLAN_RATE_INHERITED)
            info->rates[i] = arch->rates[i];
    own_arch(&gpu->arch, arena);
    own_info(info, arena);
    occplan_fit_tables_init(&gpu->tables, arch);
    occplan_lane_tables_init(&gpu->lanes, arch, &gpu->tables);
    return gpu;
}

occplan_gpu *occplan_gpu_copy(const occplan_gpu *gpu)
{
    return gpu ? occplan_gpu_new(&gpu->info, &gpu->arch) : NULL;
}

void occplan_gpu_free(occplan_gpu *gpu)
{
    if (!gpu)
        return;
    g_ptr_array_unref(gpu->storage);
    g_free(gpu);
}

const occplan_gpu_info *occplan_gpu_describe(const occplan_gpu *gpu)
{
    return gpu ? &gpu->info : NULL;
}

occplan_status occplan_gpu_limit_sms(occplan_gpu *gpu, uint32_t sms, occplan_error *error)
{
    if (!gpu)
        return BAD_INPUT(error, "the GPU is NULL");
    occplan_gpu_info *info = &gpu->info;
    uint32_t most = info->total_sms;
    bool is_a_size = false;
    for (const uint32_t *size = info->sm_counts; size && *size; size++) {
        most = MAX(most, *size);
        is_a_size = is_a_size || sms == *size;
    }
    most = most ? most : OCCPLAN_MOST_SMS;
    if (sms == 0 || sms > most)
        return BAD_INPUT(error, "%u is outside 1 to %u, the most SMs for %s", sms, most,
                         info->name);
    if (sms != info->sms) {
        /* Which SMs are left is unknown, so their groups are too. */
        info->cluster_group_count = 0;
        info->group_of_sm = NULL;
    }
    info->sms = sms;
    info->total_sms = is_a_size ? sms : MAX(info->total_sms, sms);
    info->sm_counts = NULL;
    return OCCPLAN_OK;
}

void occplan_gpu_use_any_mig(occplan_gpu *gpu, const char *profile)
{
    if (occplan_gpu_use_mig(gpu, profile, NULL) == OCCPLAN_OK)
        return;
    occplan_gpu_info *info = &gpu->info;
    info->mig = arena_text(gpu->storage, profile);
    info->sms = info->cluster_group_count = 0;
    info->group_of_sm = NULL;
    info->sm_counts = NULL;
}

void occplan_gpu_set_driver(occplan_gpu *gpu, uint32_t cuda)
{
    gpu->info.driver = cuda;
}

void occplan_gpu_add_caveat(occplan_gpu *gpu, const char *format, ...)
{
    GString *text = g_string_new(gpu->info.caveat);
    if (text->len)
        g_string_append_c(text, ' ');
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(text, format, arguments);
    va_end(arguments);
    gpu->info.caveat = arena_keep(gpu->storage, g_string_free(text, FALSE));
}

occplan_status occplan_gpu_use_mig(occplan_gpu *gpu, const char *profile, occplan_error *error)
{
    if (!gpu || !profile)
        return BAD_INPUT(error, "the GPU or the profile is NULL");
    occplan_gpu_info *info = &gpu->info;
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < info->mig_profile_count; i++) {
        const occplan_mig_profile *candidate = &info->mig_profiles[i];
        if (g_ascii_strcasecmp(candidate->name, profile) == 0) {
            TRY(occplan_gpu_limit_sms(gpu, candidate->sms, error));
            info->mig = candidate->name;
            return OCCPLAN_OK;
        }
        g_string_append_printf(known, " %s", candidate->name);
    }
    if (known->len == 0)
        return BAD_INPUT(error, "no MIG profiles are known for %s; give the instance's SM count",
                         info->name);
    return BAD_INPUT(error, "unknown MIG profile '%.40s'; %s has%s", profile, info->name,
                     known->str);
}
