/* One GPU entry, from and to JSON. */
#include "catalog/catalog.h"

#include "support/arena.h"

#include <inttypes.h>

enum {
    MOST_NAMES = 64,
    LONGEST_NAME = 200
};

static occplan_status read_count(const json_t *object, const char *key, uint32_t least,
                                 uint32_t most, uint32_t *field, occplan_error *error)
{
    uint64_t value = *field;
    if (json_object_get(object, key))
        TRY(occplan_json_integer(json_object_get(object, key), key, least, most, &value, error));
    *field = (uint32_t)value;
    return OCCPLAN_OK;
}

static occplan_status read_aliases(occplan_gpu_info *entry, const json_t *list, GPtrArray *arena,
                                   occplan_error *error)
{
    if (!json_is_array(list) || json_array_size(list) > MOST_NAMES)
        return BAD_INPUT(error, "aliases: expected a list of at most %d names", MOST_NAMES);
    const char **aliases = ARENA_ARRAY(arena, const char *, json_array_size(list) + 1);
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (json_string_length(json_array_get(list, i)) == 0)
            return BAD_INPUT(error, "aliases[%zu]: expected a name", i);
        aliases[i] = arena_text(arena, json_string_value(json_array_get(list, i)));
    }
    entry->aliases = aliases;
    return OCCPLAN_OK;
}

static occplan_status read_sm_counts(occplan_gpu_info *entry, const json_t *list, GPtrArray *arena,
                                     occplan_error *error)
{
    size_t count = json_array_size(list);
    if (count < 2 || count > MOST_NAMES)
        return BAD_INPUT(error, "sm_counts: expected a list of 2 to %d counts", MOST_NAMES);
    uint32_t *sizes = ARENA_ARRAY(arena, uint32_t, count + 1);
    for (size_t i = 0; i < count; i++) {
        uint64_t sms = 0;
        TRY(occplan_json_integer(json_array_get(list, i), "sm_counts", 1, OCCPLAN_MOST_SMS, &sms,
                                 error));
        sizes[i] = (uint32_t)sms;
    }
    entry->sm_counts = sizes;
    return OCCPLAN_OK;
}

/* A count that is given settles which of a name's sizes it is. */
static occplan_status read_size(occplan_gpu_info *entry, const json_t *object, bool is_known,
                                GPtrArray *arena, occplan_error *error)
{
    const json_t *sizes = json_object_get(object, "sm_counts");
    uint32_t known_sms = entry->sms;
    if (json_object_get(object, "sms"))
        entry->sm_counts = NULL;
    else if (!is_known && !sizes)
        return BAD_INPUT(error, "sms: is missing");
    TRY(read_count(object, "sms", 0, OCCPLAN_MOST_SMS, &entry->sms, error));
    if (entry->sms != known_sms) {
        entry->cluster_group_count = entry->mig_profile_count = 0;
        entry->group_of_sm = NULL;
    }
    return sizes ? read_sm_counts(entry, sizes, arena, error) : OCCPLAN_OK;
}

static occplan_status read_members(const json_t *members, int32_t group, uint32_t sms,
                                   int32_t *group_of_sm, occplan_error *error)
{
    for (size_t i = 0; i < json_array_size(members); i++) {
        uint64_t sm = 0;
        TRY(occplan_json_integer(json_array_get(members, i), "SM id", 0, sms - 1, &sm, error));
        if (group_of_sm[sm] >= 0)
            return BAD_INPUT(error, "SM %" PRIu64 " is listed twice", sm);
        group_of_sm[sm] = group;
    }
    return OCCPLAN_OK;
}

static occplan_status read_groups(occplan_gpu_info *entry, const json_t *list, GPtrArray *arena,
                                  occplan_error *error)
{
    size_t count = json_array_size(list);
    if (!json_is_array(list) || count > entry->sms)
        return BAD_INPUT(error, "cluster_groups: expected a list of at most one group per SM");
    uint32_t *sizes = ARENA_ARRAY(arena, uint32_t, count);
    int32_t *group_of_sm = ARENA_ARRAY(arena, int32_t, entry->sms);
    for (size_t i = 0; i < entry->sms; i++)
        group_of_sm[i] = -1;
    uint32_t total = 0;
    bool all_listed = count > 0;
    for (size_t i = 0; i < count; i++) {
        const json_t *group = json_array_get(list, i);
        uint64_t size = json_array_size(group);
        all_listed = all_listed && size > 0;
        TRY_AT(size ? read_members(group, (int32_t)i, entry->sms, group_of_sm, error)
                    : occplan_json_integer(group, "size", 1, entry->sms, &size, error),
               error, "cluster_groups[%zu]", i);
        sizes[i] = (uint32_t)size;
        total += sizes[i];
    }
    if (count > 0 && total != entry->sms)
        return BAD_INPUT(error, "cluster_groups: they add up to %u SMs, but sms is %u", total,
                         entry->sms);
    entry->cluster_groups = sizes;
    entry->cluster_group_count = (uint32_t)count;
    entry->group_of_sm = all_listed ? group_of_sm : NULL;
    return OCCPLAN_OK;
}

static occplan_status read_mig(occplan_gpu_info *entry, json_t *object, GPtrArray *arena,
                               occplan_error *error)
{
    if (!json_is_object(object) || json_object_size(object) > MOST_NAMES)
        return BAD_INPUT(error, "mig: expected SM counts by profile, such as {\"1g.10gb\": 16}");
    occplan_mig_profile *profiles = ARENA_ARRAY(arena, occplan_mig_profile, MOST_NAMES);
    entry->mig_profiles = profiles;
    entry->mig_profile_count = 0;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        occplan_mig_profile *profile = &profiles[entry->mig_profile_count++];
        profile->name = arena_text(arena, json_object_iter_key(at));
        TRY_AT(read_count(object, profile->name, 1, entry->sms, &profile->sms, error), error,
               "mig");
    }
    return OCCPLAN_OK;
}

/* The known GPU that this entry overrides, or a blank one. */
static occplan_status start_entry(const occplan_catalog *catalog, const json_t *object,
                                  GPtrArray *arena, occplan_gpu_info *entry, bool *is_known,
                                  occplan_error *error)
{
    static const char *const no_aliases[] = {NULL};
    const char *name = NULL;
    const char *id = NULL;
    TRY(occplan_json_text(object, "name", LONGEST_NAME, &name, error));
    TRY(occplan_json_text(object, "id", LONGEST_NAME, &id, error));
    if (!name)
        return BAD_INPUT(error, "name: is missing");
    const occplan_gpu_info *known = occplan_catalog_gpu(catalog, id ? id : name);
    uint32_t major = known ? known->arch->major : 0;
    uint32_t minor = known ? known->arch->minor : 0;
    const json_t *given = json_object_get(object, "compute_capability");
    if ((given || !known) && (!json_is_string(given) ||
                              !occplan_parse_arch_name(json_string_value(given), &major, &minor)))
        return BAD_INPUT(error, "compute_capability: expected a text such as \"9.0\"");
    const occplan_arch *arch = occplan_catalog_arch(catalog, major, minor);
    if (!arch)
        return BAD_INPUT(error, "compute_capability: %u.%u is unknown; add it under architectures",
                         major, minor);
    *is_known = known && known->arch->major == major && known->arch->minor == minor;
    if (known && *is_known) {
        *entry = *known;
    } else {
        entry->aliases = no_aliases;
        entry->id = id ? arena_text(arena, id)
                       : g_strdelimit(arena_keep(arena, g_ascii_strdown(name, -1)), " ", '-');
        for (size_t i = 0; i < OCCPLAN_RATE_SLOTS; i++)
            entry->rates[i] = OCCPLAN_RATE_INHERITED;
    }
    if (id || !entry->name)
        entry->name = arena_text(arena, name);
    entry->arch = arch;
    return OCCPLAN_OK;
}

occplan_status occplan_gpu_entry_from_json(const occplan_catalog *catalog, json_t *object,
                                           GPtrArray *arena, const occplan_gpu_info **entry,
                                           occplan_error *error)
{
    static const char *const keys[] = {"name",
                                       "id",
                                       "aliases",
                                       "compute_capability",
                                       "sms",
                                       "sm_counts",
                                       "clock_mhz",
                                       "memory_bandwidth_gbs",
                                       "l2_bytes",
                                       "mig",
                                       "rates",
                                       "cluster_groups",
                                       "block_start_ps",
                                       "sources",
                                       NULL};
    TRY(occplan_json_check_keys(object, keys, error));
    occplan_gpu_info *read = ARENA_ARRAY(arena, occplan_gpu_info, 1);
    bool is_known = false;
    TRY(start_entry(catalog, object, arena, read, &is_known, error));
    TRY(read_size(read, object, is_known, arena, error));
    TRY(read_count(object, "clock_mhz", 0, 100000, &read->clock_mhz, error));
    TRY(read_count(object, "memory_bandwidth_gbs", 0, 1000000, &read->memory_bandwidth_gbs, error));
    TRY(read_count(object, "block_start_ps", 0, 1000000, &read->block_start_ps, error));
    json_t *value = json_object_get(object, "l2_bytes");
    if (value)
        TRY(occplan_json_integer(value, "l2_bytes", 0, UINT64_C(1) << 40, &read->l2_bytes, error));
    if ((value = json_object_get(object, "aliases")))
        TRY(read_aliases(read, value, arena, error));
    if ((value = json_object_get(object, "cluster_groups")))
        TRY(read_groups(read, value, arena, error));
    if ((value = json_object_get(object, "mig")))
        TRY(read_mig(read, value, arena, error));
    TRY(occplan_rates_from_json(object, read->rates, error));
    *entry = read;
    return OCCPLAN_OK;
}

static json_t *groups_to_json(const occplan_gpu_info *info)
{
    json_t *groups = json_array();
    for (size_t i = 0; i < info->cluster_group_count; i++)
        json_array_append_new(groups, info->group_of_sm ? json_array()
                                                        : json_integer(info->cluster_groups[i]));
    for (uint32_t sm = 0; info->group_of_sm && sm < info->sms; sm++)
        json_array_append_new(json_array_get(groups, (size_t)info->group_of_sm[sm]),
                              json_integer(sm));
    return groups;
}

json_t *occplan_gpu_entry_to_json(const occplan_gpu_info *info)
{
    json_t *mig = json_object();
    for (size_t i = 0; i < info->mig_profile_count; i++)
        if (info->mig_profiles[i].sms <= info->sms)
            json_object_set_new(mig, info->mig_profiles[i].name,
                                json_integer(info->mig_profiles[i].sms));
    json_t *sizes = info->sm_counts ? json_array() : NULL;
    for (const uint32_t *size = info->sm_counts; size && *size; size++)
        json_array_append_new(sizes, json_integer(*size));
    return json_pack(
        "{s:s, s:s, s:s, s:i, s:o*, s:i, s:i, s:I, s:o*, s:o, s:o, s:o}", "name", info->name, "id",
        info->id, "compute_capability", info->arch->name, "sms", (int)info->sms, "sm_counts", sizes,
        "clock_mhz", (int)info->clock_mhz, "memory_bandwidth_gbs", (int)info->memory_bandwidth_gbs,
        "l2_bytes", (json_int_t)info->l2_bytes, "block_start_ps",
        info->block_start_ps ? json_integer(info->block_start_ps) : NULL, "cluster_groups",
        groups_to_json(info), "mig", mig, "rates", occplan_rates_to_json(info->rates));
}
