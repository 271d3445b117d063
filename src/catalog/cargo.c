#include "catalog/cargo.h"

#include <string.h>

/* Public structs grow only at the end, so on a 64-bit host these notice every new field. */
#define ENDS_WITH(type, member) (sizeof(type) - SIZE_THROUGH(type, member) < _Alignof(type))
_Static_assert(ENDS_WITH(occplan_arch, features), "carry_arch must carry the new field");
_Static_assert(ENDS_WITH(occplan_gpu_info, block_start_ps), "carry_gpu must carry the new field");

enum {
    NO_MORE,
    CARRIED,
    BUILT_IN /* plus its index: the page has the tables too */
};

typedef struct {
    GString *packed;  /* NULL when unpacking */
    const char *next; /* NULL when packing */
} carrier;

static void carry(carrier *c, void *value, size_t size)
{
    if (!c->next) {
        g_string_append_len(c->packed, value, (gssize)size);
    } else {
        memcpy(value, c->next, size);
        c->next += size;
    }
}

/* The members from `first` to `last`, which have no pointer and no padding among them. */
#define CARRY_RUN(c, first, last) carry(c, &(first), (char *)(&(last) + 1) - (char *)&(first))

static uint32_t carry_count(carrier *c, size_t count)
{
    uint32_t carried = (uint32_t)count;
    carry(c, &carried, sizeof carried);
    return carried;
}

/* `block` when packing, and else a new one. */
static void *block_for(const carrier *c, const void *block, size_t size)
{
    return c->packed ? (void *)block : g_malloc0(size);
}

static void *carry_block(carrier *c, const void *block, size_t size)
{
    size = carry_count(c, block ? size : 0);
    if (!size)
        return NULL;
    void *carried = block_for(c, block, size);
    carry(c, carried, size);
    return carried;
}

static const char *carry_text(carrier *c, const char *text)
{
    return carry_block(c, text, text ? strlen(text) + 1 : 0);
}

static void carry_arch(carrier *c, occplan_arch *arch)
{
    arch->name = carry_text(c, arch->name);
    arch->family = carry_text(c, arch->family);
    arch->assumptions = carry_text(c, arch->assumptions);
    CARRY_RUN(c, arch->major, arch->carveout_count);
    arch->carveouts = carry_block(c, arch->carveouts, arch->carveout_count * sizeof(uint32_t));
    CARRY_RUN(c, arch->barriers_per_sm, arch->rates);
    CARRY_RUN(c, arch->features, arch->features);
}

static const char *const *carry_aliases(carrier *c, const char *const *given)
{
    size_t count = carry_count(c, given ? g_strv_length((char **)given) : 0);
    const char **aliases = block_for(c, given, (count + 1) * sizeof *aliases);
    for (size_t i = 0; i < count; i++) {
        const char *alias = carry_text(c, aliases[i]);
        if (!c->packed)
            aliases[i] = alias;
    }
    return aliases;
}

static const occplan_mig_profile *carry_profiles(carrier *c, const occplan_gpu_info *gpu)
{
    occplan_mig_profile *profiles =
        block_for(c, gpu->mig_profiles, gpu->mig_profile_count * sizeof *profiles);
    for (size_t i = 0; i < gpu->mig_profile_count; i++) {
        const char *name = carry_text(c, profiles[i].name);
        uint32_t sms = carry_count(c, profiles[i].sms);
        if (!c->packed)
            profiles[i] = (occplan_mig_profile){name, sms};
    }
    return profiles;
}

static void carry_gpu(carrier *c, const occplan_catalog *catalog, occplan_gpu_info *gpu)
{
    gpu->name = carry_text(c, gpu->name);
    gpu->id = carry_text(c, gpu->id);
    uint32_t major = carry_count(c, gpu->arch ? gpu->arch->major : 0);
    uint32_t minor = carry_count(c, gpu->arch ? gpu->arch->minor : 0);
    gpu->arch = occplan_catalog_arch(catalog, major, minor);
    CARRY_RUN(c, gpu->sms, gpu->memory_bandwidth_gbs);
    CARRY_RUN(c, gpu->l2_bytes, gpu->l2_bytes);
    gpu->aliases = carry_aliases(c, gpu->aliases);
    CARRY_RUN(c, gpu->cluster_group_count, gpu->mig_profile_count);
    gpu->cluster_groups =
        carry_block(c, gpu->cluster_groups, gpu->cluster_group_count * sizeof(uint32_t));
    gpu->mig_profiles = carry_profiles(c, gpu);
    gpu->group_of_sm = carry_block(c, gpu->group_of_sm, gpu->sms * sizeof(int32_t));
    gpu->mig = carry_text(c, gpu->mig);
    CARRY_RUN(c, gpu->rates, gpu->rates);
    size_t sizes = 0;
    while (gpu->sm_counts && gpu->sm_counts[sizes])
        sizes++;
    gpu->sm_counts = carry_block(c, gpu->sm_counts, (sizes + 1) * sizeof(uint32_t));
    gpu->caveat = carry_text(c, gpu->caveat);
    CARRY_RUN(c, gpu->driver, gpu->block_start_ps);
}

GString *cargo_pack(cargo load)
{
    carrier *c = &(carrier){.packed = g_string_new(NULL)};
    carry_text(c, load.start);
    carry_text(c, load.catalog_path);
    const occplan_arch *arch = NULL;
    for (size_t i = 0; (arch = occplan_catalog_arch_at(load.catalog, i)); i++) {
        carry_count(c, CARRIED);
        carry_arch(c, (occplan_arch[]){*arch});
    }
    carry_count(c, NO_MORE);
    const occplan_gpu_info *gpu = NULL;
    for (size_t i = 0; (gpu = occplan_catalog_gpu_at(load.catalog, i)); i++) {
        size_t index = 0;
        while (occplan_catalog_gpu_at(NULL, index) && occplan_catalog_gpu_at(NULL, index) != gpu)
            index++;
        if (carry_count(c, occplan_catalog_gpu_at(NULL, index) ? BUILT_IN + index : CARRIED) ==
            CARRIED)
            carry_gpu(c, load.catalog, (occplan_gpu_info[]){*gpu});
    }
    carry_count(c, NO_MORE);
    return c->packed;
}

static void *add_entry(GPtrArray *entries, size_t size)
{
    g_ptr_array_add(entries, g_malloc0(size));
    return entries->pdata[entries->len - 1];
}

cargo cargo_unpack(const char *bytes)
{
    carrier *c = &(carrier){.next = bytes};
    occplan_catalog *catalog = g_new(occplan_catalog, 1);
    *catalog = (occplan_catalog){g_ptr_array_new(), g_ptr_array_new(), NULL};
    cargo load = {.catalog = catalog};
    load.start = carry_text(c, NULL);
    load.catalog_path = carry_text(c, NULL);
    while (carry_count(c, 0) == CARRIED)
        carry_arch(c, add_entry(catalog->archs, sizeof(occplan_arch)));
    for (uint32_t mark = 0; (mark = carry_count(c, 0)) != NO_MORE;)
        if (mark == CARRIED)
            carry_gpu(c, catalog, add_entry(catalog->gpus, sizeof(occplan_gpu_info)));
        else
            g_ptr_array_add(catalog->gpus, (void *)occplan_catalog_gpu_at(NULL, mark - BUILT_IN));
    return load;
}
