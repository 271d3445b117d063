/* Catalog files: users' additions and captured GPUs. */
#include "catalog/catalog.h"

#include "autoptr.h"
#include "support/arena.h"
#include "support/file.h"

enum {
    MOST_ENTRIES = 1000
};

static occplan_catalog *catalog_over(const occplan_catalog *base)
{
    occplan_catalog *catalog = g_new(occplan_catalog, 1);
    *catalog = (occplan_catalog){g_ptr_array_new(), g_ptr_array_new(), arena_new()};
    for (size_t i = 0; occplan_catalog_arch_at(base, i); i++)
        g_ptr_array_add(catalog->archs, (void *)occplan_catalog_arch_at(base, i));
    for (size_t i = 0; occplan_catalog_gpu_at(base, i); i++)
        g_ptr_array_add(catalog->gpus, (void *)occplan_catalog_gpu_at(base, i));
    return catalog;
}

occplan_catalog *occplan_catalog_new(void)
{
    return catalog_over(NULL);
}

void occplan_catalog_free(occplan_catalog *catalog)
{
    if (!catalog)
        return;
    g_ptr_array_unref(catalog->archs);
    g_ptr_array_unref(catalog->gpus);
    g_ptr_array_unref(catalog->arena);
    g_free(catalog);
}

static occplan_status add_arch(occplan_catalog *catalog, json_t *object, occplan_error *error)
{
    const occplan_arch *arch = NULL;
    TRY(occplan_arch_from_json(catalog, object, catalog->arena, &arch, error));
    guint index = 0;
    if (g_ptr_array_find(catalog->archs, occplan_catalog_arch(catalog, arch->major, arch->minor),
                         &index))
        catalog->archs->pdata[index] = (void *)arch;
    else
        g_ptr_array_add(catalog->archs, (void *)arch);
    return OCCPLAN_OK;
}

static occplan_status add_gpu(occplan_catalog *catalog, json_t *object, occplan_error *error)
{
    const occplan_gpu_info *entry = NULL;
    TRY(occplan_gpu_entry_from_json(catalog, object, catalog->arena, &entry, error));
    for (guint i = catalog->gpus->len; i-- > 0;)
        if (g_str_equal(occplan_catalog_gpu_id(catalog, i), entry->id))
            g_ptr_array_remove_index(catalog->gpus, i);
    /* In front, so that a user's names win. */
    g_ptr_array_insert(catalog->gpus, 0, (void *)entry);
    return OCCPLAN_OK;
}

typedef occplan_status (*add_function)(occplan_catalog *, json_t *, occplan_error *);

static occplan_status add_list(occplan_catalog *catalog, const json_t *root, const char *key,
                               add_function add, occplan_error *error)
{
    const json_t *list = json_object_get(root, key);
    if (list && (!json_is_array(list) || json_array_size(list) > MOST_ENTRIES))
        return BAD_INPUT(error, "%s: expected a list of at most %d entries", key, MOST_ENTRIES);
    for (size_t i = 0; i < json_array_size(list); i++)
        TRY_AT(add(catalog, json_array_get(list, i), error), error, "%s[%zu]", key, i);
    return OCCPLAN_OK;
}

static occplan_status add_file(occplan_catalog *catalog, json_t *root, occplan_error *error)
{
    static const char *const keys[] = {"$schema",       "format", "version",
                                       "architectures", "gpus",   NULL};
    TRY(occplan_json_check_format(root, "occplan-catalog", OCCPLAN_CATALOG_VERSION, error));
    if (json_object_get(root, "name") || json_object_get(root, "compute_capability"))
        return BAD_INPUT(error, "put the entry in a list: {\"gpus\": [{...}]} or "
                                "{\"architectures\": [{...}]}");
    TRY(occplan_json_check_keys(root, keys, error));
    TRY(add_list(catalog, root, "architectures", add_arch, error));
    return add_list(catalog, root, "gpus", add_gpu, error);
}

occplan_status occplan_catalog_load(occplan_catalog *catalog, const char *path,
                                    occplan_error *error)
{
    if (!catalog)
        return BAD_INPUT(error, "the catalog is NULL");
    g_autofree char *data = NULL;
    size_t length = 0;
    TRY(occplan_read_file(path, OCCPLAN_CATALOG_FILE_LIMIT, &data, &length, error));
    g_autoptr(json_t) root = NULL;
    TRY(occplan_json_parse(data, length, path, &root, error));
    g_autoptr(occplan_catalog) draft = catalog_over(catalog);
    TRY_AT(add_file(draft, root, error), error, "%s", path);
    occplan_catalog replaced = *catalog;
    *catalog = *draft;
    g_ptr_array_extend_and_steal(catalog->arena, replaced.arena);
    *draft = (occplan_catalog){replaced.archs, replaced.gpus, arena_new()};
    return OCCPLAN_OK;
}

occplan_status occplan_gpu_from_json(const occplan_catalog *catalog, json_t *root,
                                     occplan_gpu **gpu, occplan_error *error)
{
    g_autoptr(occplan_catalog) draft = catalog_over(catalog);
    TRY(add_file(draft, root, error));
    const json_t *archs = json_object_get(root, "architectures");
    size_t gpus = json_array_size(json_object_get(root, "gpus"));
    size_t count = gpus ? gpus : json_array_size(archs);
    if (count == 0)
        return BAD_INPUT(error, "describes no GPU and no architecture");
    if (count > 1)
        return BAD_INPUT(error, "describes %zu %s; load it as a catalog (--catalog) and name one",
                         count, gpus ? "GPUs" : "architectures");
    if (!gpus) {
        const json_t *name = json_object_get(json_array_get(archs, 0), "compute_capability");
        return occplan_gpu_for_arch(draft, json_string_value(name), gpu, error);
    }
    *gpu = occplan_gpu_of_entry(draft, occplan_catalog_gpu_at(draft, 0));
    return OCCPLAN_OK;
}

occplan_status occplan_gpu_parse(const occplan_catalog *catalog, const char *text, size_t length,
                                 const char *origin, occplan_gpu **gpu, occplan_error *error)
{
    if (!origin || !gpu)
        return BAD_INPUT(error, "the origin or the output is NULL");
    g_autoptr(json_t) root = NULL;
    TRY(occplan_json_parse(text, length, origin, &root, error));
    TRY_AT(occplan_gpu_from_json(catalog, root, gpu, error), error, "%s", origin);
    return OCCPLAN_OK;
}

occplan_status occplan_gpu_load(const occplan_catalog *catalog, const char *path, occplan_gpu **gpu,
                                occplan_error *error)
{
    g_autofree char *data = NULL;
    size_t length = 0;
    TRY(occplan_read_file(path, OCCPLAN_CATALOG_FILE_LIMIT, &data, &length, error));
    return occplan_gpu_parse(catalog, data, length, path, gpu, error);
}

json_t *occplan_gpu_as_json(const occplan_gpu *gpu)
{
    const occplan_gpu_info *info = occplan_gpu_describe(gpu);
    json_t *root =
        json_pack("{s:s, s:i, s:[o]}", "format", "occplan-catalog", "version",
                  OCCPLAN_CATALOG_VERSION, "architectures", occplan_arch_to_json(info->arch));
    if (info->sms || !g_str_has_prefix(info->name, "compute capability"))
        json_object_set_new(root, "gpus", json_pack("[o]", occplan_gpu_entry_to_json(info)));
    return root;
}

char *occplan_gpu_to_json(const occplan_gpu *gpu)
{
    g_autoptr(json_t) root = gpu ? occplan_gpu_as_json(gpu) : NULL;
    return root ? json_dumps(root, JSON_INDENT(2)) : NULL;
}
