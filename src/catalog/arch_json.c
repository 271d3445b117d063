/* One architecture, from and to JSON. */
#include "catalog/catalog.h"

#include "support/arena.h"

#include <string.h>

enum {
    MOST_CARVEOUTS = 16
};

typedef struct {
    const char *key;
    size_t offset;
    uint32_t least, most;
    const char *const *words; /* for a field that holds an index into these */
    enum {
        REQUIRED,
        OPTIONAL,
        BOOLEAN
    } kind;
} arch_field;

static const char *const carveout_rules[] = {"ignored", "api", "measured", NULL};
static const char *const tpc_sharings[] = {"unknown", "contends", "independent", NULL};

#define AT(name) #name, offsetof(occplan_arch, name)
static const arch_field fields[] = {
    {AT(max_threads_per_block), 32, 1024, NULL, REQUIRED},
    {AT(max_threads_per_sm), 32, 4096, NULL, REQUIRED},
    {AT(max_blocks_per_sm), 1, 128, NULL, REQUIRED},
    {AT(regs_per_sm), 1024, 1 << 20, NULL, REQUIRED},
    {AT(regs_per_block), 1024, 1 << 20, NULL, REQUIRED},
    {AT(max_regs_per_thread), 1, 256, NULL, REQUIRED},
    {AT(api_max_regs_per_thread), 1, 256, NULL, REQUIRED},
    {AT(reg_allocation_unit), 32, 4096, NULL, REQUIRED},
    {AT(reg_partitions), 1, 16, NULL, REQUIRED},
    {AT(reg_check_partitions), 1, 16, NULL, REQUIRED},
    {AT(smem_per_sm), 1024, 1 << 20, NULL, REQUIRED},
    {AT(smem_per_block), 1024, 1 << 20, NULL, REQUIRED},
    {AT(smem_per_block_optin), 1024, 1 << 20, NULL, REQUIRED},
    {AT(smem_reserved), 0, 1 << 16, NULL, REQUIRED},
    {AT(smem_allocation_unit), 64, 1024, NULL, REQUIRED},
    {AT(carveout_rule), 0, 0, carveout_rules, OPTIONAL},
    {AT(barriers_per_sm), 0, 1024, NULL, OPTIONAL},
    {AT(tmem_columns), 0, 1 << 16, NULL, OPTIONAL},
    {AT(max_cluster_portable), 0, 64, NULL, OPTIONAL},
    {AT(max_cluster_size), 0, 64, NULL, OPTIONAL},
    {AT(cluster_blocks_per_sm), 0, 128, NULL, OPTIONAL},
    {AT(cooperative_launch), 0, 1, NULL, BOOLEAN},
    {AT(sms_per_tpc), 1, 8, NULL, OPTIONAL},
    {AT(tpc_sharing), 0, 0, tpc_sharings, OPTIONAL},
    {AT(measured), 0, 1, NULL, BOOLEAN},
};

static uint32_t *slot(const occplan_arch *arch, const arch_field *field)
{
    return (uint32_t *)((char *)arch + field->offset);
}

static occplan_status read_field(occplan_arch *arch, const arch_field *field, const json_t *value,
                                 occplan_error *error)
{
    uint64_t number = 0;
    if (field->words) {
        while (field->words[number] && g_strcmp0(field->words[number], json_string_value(value)))
            number++;
        if (!field->words[number])
            return BAD_INPUT(error, "%s: expected \"%s\", \"%s\" or \"%s\"", field->key,
                             field->words[0], field->words[1], field->words[2]);
    } else if (field->kind == BOOLEAN) {
        if (!json_is_boolean(value))
            return BAD_INPUT(error, "%s: expected true or false", field->key);
        number = json_is_true(value);
    } else {
        TRY(occplan_json_integer(value, field->key, field->least, field->most, &number, error));
    }
    *slot(arch, field) = (uint32_t)number;
    return OCCPLAN_OK;
}

static occplan_status read_carveouts(occplan_arch *arch, const json_t *list, GPtrArray *arena,
                                     occplan_error *error)
{
    uint32_t *sizes = ARENA_ARRAY(arena, uint32_t, MOST_CARVEOUTS);
    uint32_t count = 0;
    if (!list) {
        for (; count < MIN(arch->carveout_count, MOST_CARVEOUTS - 1) &&
               arch->carveouts[count] < arch->smem_per_sm;
             count++)
            sizes[count] = arch->carveouts[count];
        sizes[count++] = arch->smem_per_sm;
    } else if (json_array_size(list) == 0 || json_array_size(list) > MOST_CARVEOUTS) {
        return BAD_INPUT(error, "carveouts_kib: expected a list of 1 to %d sizes", MOST_CARVEOUTS);
    }
    for (; count < json_array_size(list); count++) {
        uint64_t kib = 0;
        TRY(occplan_json_integer(json_array_get(list, count), "carveouts_kib", 0, 1024, &kib,
                                 error));
        sizes[count] = (uint32_t)kib * 1024;
        if (count > 0 && sizes[count] <= sizes[count - 1])
            return BAD_INPUT(error, "carveouts_kib: the sizes must ascend");
    }
    arch->carveouts = sizes;
    arch->carveout_count = count;
    return OCCPLAN_OK;
}

static const char *inconsistency(const occplan_arch *a)
{
    if (a->max_threads_per_block % 32 || a->max_threads_per_sm % 32)
        return "max_threads_per_block and max_threads_per_sm must be multiples of 32";
    if (a->max_threads_per_block > a->max_threads_per_sm)
        return "max_threads_per_block is more than max_threads_per_sm";
    if (a->regs_per_block > a->regs_per_sm)
        return "regs_per_block is more than regs_per_sm";
    if (a->max_regs_per_thread > a->api_max_regs_per_thread)
        return "max_regs_per_thread is more than api_max_regs_per_thread";
    if (a->smem_allocation_unit & (a->smem_allocation_unit - 1))
        return "smem_allocation_unit must be a power of two";
    if (a->smem_per_sm % 1024)
        return "smem_per_sm must be whole KiB";
    if ((a->smem_reserved | a->smem_per_block | a->smem_per_block_optin) % a->smem_allocation_unit)
        return "smem_reserved, smem_per_block and smem_per_block_optin must be multiples of "
               "smem_allocation_unit";
    if (a->smem_per_block > a->smem_per_block_optin)
        return "smem_per_block is more than smem_per_block_optin";
    if (a->smem_per_block_optin + a->smem_reserved > a->smem_per_sm)
        return "smem_per_block_optin plus smem_reserved is more than smem_per_sm";
    if (a->carveouts[a->carveout_count - 1] != a->smem_per_sm)
        return "the last of carveouts_kib must equal smem_per_sm";
    if (a->max_cluster_size && a->max_cluster_size < a->max_cluster_portable)
        return "max_cluster_size is less than max_cluster_portable";
    return NULL;
}

static occplan_status check_keys(json_t *object, occplan_error *error)
{
    const char *keys[G_N_ELEMENTS(fields) + 9] = {
        "compute_capability", "like",     "family", "assumptions",
        "carveouts_kib",      "features", "rates",  "sources"};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        keys[8 + i] = fields[i].key;
    return occplan_json_check_keys(object, keys, error);
}

/* The newest that is not newer, or else the oldest. */
static const occplan_arch *nearest_arch(const occplan_catalog *catalog, uint32_t sm)
{
    const occplan_arch *nearest = occplan_catalog_arch_at(catalog, 0);
    const occplan_arch *arch = NULL;
    for (size_t i = 1; (arch = occplan_catalog_arch_at(catalog, i)); i++) {
        uint32_t candidate = arch->major * 10 + arch->minor;
        if (candidate <= sm && candidate > nearest->major * 10 + nearest->minor)
            nearest = arch;
    }
    return nearest;
}

/* What an entry without `features` gets from the built-in tables. */
static uint64_t usual_features(uint32_t sm)
{
    const occplan_arch *nearest = nearest_arch(NULL, sm);
    uint64_t its_own =
        OCCPLAN_FEATURE_TRITON_CHECKED | OCCPLAN_FEATURE_TEGRA | OCCPLAN_FEATURE_OVERSIZED_SMEM;
    return nearest->major * 10 + nearest->minor == sm ? nearest->features
                                                      : nearest->features & ~its_own;
}

static const char *list_assumptions(const occplan_arch *like, const json_t *object,
                                    GPtrArray *arena)
{
    GString *text = g_string_new("taken from compute capability ");
    g_string_append_printf(text, "%s:", like->name);
    size_t bare = text->len;
    if (!json_object_get(object, "carveouts_kib"))
        g_string_append(text, " carveouts_kib,");
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (!json_object_get(object, fields[i].key) && *slot(like, &fields[i]) &&
            strcmp(fields[i].key, "measured") != 0)
            g_string_append_printf(text, " %s,", fields[i].key);
    bool any = text->len > bare;
    g_string_truncate(text, text->len - 1);
    const char *kept = arena_keep(arena, g_string_free(text, FALSE));
    return any ? kept : NULL;
}

/* What an architecture that the catalog lacks starts from. */
static occplan_status start_new(const occplan_catalog *catalog, const json_t *object, uint32_t sm,
                                GPtrArray *arena, occplan_arch *arch, occplan_error *error)
{
    const char *name = NULL;
    TRY(occplan_json_text(object, "like", 20, &name, error));
    *arch = (occplan_arch){.sms_per_tpc = 1};
    if (name) {
        uint32_t major = 0;
        uint32_t minor = 0;
        const occplan_arch *like = strcmp(name, "nearest") == 0 ? nearest_arch(catalog, sm) : NULL;
        if (occplan_parse_arch_name(name, &major, &minor))
            like = occplan_catalog_arch(catalog, major, minor);
        if (!like)
            return BAD_INPUT(error, "like: unknown compute capability '%s'", name);
        *arch = *like;
        arch->assumptions = list_assumptions(like, object, arena);
        /* What was measured on one chip says nothing sure about another. */
        arch->measured = 0;
        arch->tpc_sharing = OCCPLAN_TPC_UNKNOWN;
        arch->carveout_rule = MIN(arch->carveout_rule, OCCPLAN_CARVEOUT_API);
    }
    for (size_t i = 0; !name && i < G_N_ELEMENTS(fields); i++)
        if (fields[i].kind == REQUIRED && !json_object_get(object, fields[i].key))
            return BAD_INPUT(error,
                             "%s: is missing; give it, or \"like\": \"9.0\" to take what is "
                             "missing from a known architecture",
                             fields[i].key);
    arch->family = "unknown family";
    arch->features = usual_features(sm);
    arch->major = sm / 10;
    arch->minor = sm % 10;
    arch->name = arena_keep(arena, g_strdup_printf("%u.%u", arch->major, arch->minor));
    for (size_t i = 0; i < OCCPLAN_RATE_SLOTS; i++)
        arch->rates[i] = OCCPLAN_RATE_UNKNOWN;
    return OCCPLAN_OK;
}

occplan_status occplan_arch_from_json(const occplan_catalog *catalog, json_t *object,
                                      GPtrArray *arena, const occplan_arch **arch,
                                      occplan_error *error)
{
    TRY(check_keys(object, error));
    uint32_t major = 0;
    uint32_t minor = 0;
    const char *name = json_string_value(json_object_get(object, "compute_capability"));
    if (!name || !occplan_parse_arch_name(name, &major, &minor))
        return BAD_INPUT(error, "compute_capability: expected a text such as \"9.0\"");
    occplan_arch *read = ARENA_ARRAY(arena, occplan_arch, 1);
    const occplan_arch *known = occplan_catalog_arch(catalog, major, minor);
    if (known)
        *read = *known;
    else
        TRY(start_new(catalog, object, major * 10 + minor, arena, read, error));

    TRY(occplan_json_text(object, "family", 200, &read->family, error));
    TRY(occplan_json_text(object, "assumptions", 2000, &read->assumptions, error));
    read->family = arena_text(arena, read->family);
    read->assumptions = arena_text(arena, read->assumptions);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (json_object_get(object, fields[i].key))
            TRY(read_field(read, &fields[i], json_object_get(object, fields[i].key), error));
    TRY(read_carveouts(read, json_object_get(object, "carveouts_kib"), arena, error));
    TRY(occplan_rates_from_json(object, read->rates, error));
    TRY(occplan_features_from_json(object, &read->features, error));
    if (inconsistency(read))
        return BAD_INPUT(error, "%s", inconsistency(read));
    *arch = read;
    return OCCPLAN_OK;
}

json_t *occplan_arch_to_json(const occplan_arch *arch)
{
    json_t *object = json_pack("{s:s, s:s, s:s*}", "compute_capability", arch->name, "family",
                               arch->family, "assumptions", arch->assumptions);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        uint32_t value = *slot(arch, &fields[i]);
        json_object_set_new(object, fields[i].key,
                            fields[i].words             ? json_string(fields[i].words[value])
                            : fields[i].kind == BOOLEAN ? json_boolean(value)
                                                        : json_integer(value));
    }
    json_t *carveouts = json_array();
    for (size_t i = 0; i < arch->carveout_count; i++)
        json_array_append_new(carveouts, json_integer(arch->carveouts[i] / 1024));
    json_object_set_new(object, "carveouts_kib", carveouts);
    json_object_set_new(object, "features", occplan_features_to_json(arch->features));
    json_object_set_new(object, "rates", occplan_rates_to_json(arch->rates));
    return object;
}
