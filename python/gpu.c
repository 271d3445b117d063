/* Catalogs and GPUs. */
#include "methods.h"
#include "view.h"

#include "catalog/catalog.h"
#include "device/experiments.h"
#include "show/values/values.h"

METHOD(catalog)
{
    const char *path = NULL;
    if (!PyArg_ParseTuple(args, "y", &path))
        return NULL;
    g_autoptr(occplan_catalog) catalog = occplan_catalog_new();
    occplan_error error;
    occplan_status status = occplan_catalog_load(catalog, path, &error);
    if (status != OCCPLAN_OK)
        occplan_error_prefix(&error, "catalog");
    return succeeded(status, &error) ? wrap_catalog(g_steal_pointer(&catalog)) : NULL;
}

METHOD(gpu)
{
    g_autoptr(question) q = python_question();
    occplan_gpu *gpu = NULL;
    if (!PyArg_ParseTuple(args, "O&O&", to_words, q, to_catalog, &q->source.catalog))
        return NULL;
    if (!names_gpu(gpu_flags(q)))
        add_flag(q, "device", "0");
    q->source.ask_device = occplan_ask_device;
    CHECK_UNLOCKED(q->error,
                   occplan_choose_gpu(&q->source, gpu_flags(q), NULL, false, &gpu, q->error));
    return wrap_gpu(gpu);
}

/* The one with this place in the catalog; None past the last. */
METHOD(gpu_at)
{
    occplan_error error;
    const occplan_catalog *catalog = NULL;
    Py_ssize_t index = 0;
    occplan_gpu *gpu = NULL;
    if (!PyArg_ParseTuple(args, "O&n", to_catalog, &catalog, &index))
        return NULL;
    const char *id = occplan_catalog_gpu_id(catalog, (size_t)index);
    if (!id)
        return Py_NewRef(Py_None);
    CHECK(&error, occplan_gpu_find(catalog, id, &gpu, &error));
    return wrap_gpu(gpu);
}

static char *info_as_json(const occplan_gpu *gpu)
{
    json_writer w = json_begin(NULL, false);
    put_GpuInfo(&w, occplan_gpu_describe(gpu));
    return json_end(&w);
}

METHOD(describe)
{
    occplan_gpu *gpu = NULL;
    if (!PyArg_ParseTuple(args, "O&", to_gpu, &gpu))
        return NULL;
    g_autofree char *text = info_as_json(gpu);
    return PyUnicode_FromString(text);
}

/* A GPU file, and beside it what such a file leaves out. */
METHOD(gpu_state)
{
    occplan_gpu *gpu = NULL;
    if (!PyArg_ParseTuple(args, "O&", to_gpu, &gpu))
        return NULL;
    const occplan_gpu_info *info = occplan_gpu_describe(gpu);
    g_autofree char *text = info_as_json(gpu);
    g_autoptr(json_t) listed = json_loads(text, 0, NULL);
    return wrap_json(json_pack("{so sO sO si so so so}", "file", occplan_gpu_as_json(gpu),
                               "aliases", json_object_get(listed, "aliases"), "profiles",
                               json_object_get(listed, "mig"), "total_sms", info->total_sms, "mig",
                               occplan_json_string(info->mig), "caveat",
                               occplan_json_string(info->caveat), "assumptions",
                               occplan_json_string(info->arch->assumptions)));
}

static occplan_gpu *with_state(const occplan_gpu *from_file, const json_t *state)
{
    occplan_gpu_info info = *occplan_gpu_describe(from_file);
    occplan_arch arch = *info.arch;
    arch.assumptions = json_string_value(json_object_get(state, "assumptions"));
    info.mig = json_string_value(json_object_get(state, "mig"));
    info.caveat = json_string_value(json_object_get(state, "caveat"));
    info.total_sms = (uint32_t)json_integer_value(json_object_get(state, "total_sms"));

    const json_t *names = json_object_get(state, "aliases");
    g_autofree const char **aliases = g_new0(const char *, json_array_size(names) + 1);
    for (size_t i = 0; i < json_array_size(names); i++)
        aliases[i] = json_string_value(json_array_get(names, i));
    info.aliases = aliases;

    json_t *sizes = json_object_get(state, "profiles");
    g_autofree occplan_mig_profile *profiles = g_new(occplan_mig_profile, json_object_size(sizes));
    info.mig_profiles = profiles;
    info.mig_profile_count = 0;
    for (void *at = json_object_iter(sizes); at; at = json_object_iter_next(sizes, at))
        profiles[info.mig_profile_count++] = (occplan_mig_profile){
            json_object_iter_key(at), (uint32_t)json_integer_value(json_object_iter_value(at))};
    return occplan_gpu_new(&info, &arch);
}

METHOD(gpu_from_state)
{
    occplan_error error;
    const char *text = NULL;
    g_autoptr(json_t) state = NULL;
    g_autoptr(occplan_gpu) from_file = NULL;
    if (!PyArg_ParseTuple(args, "s", &text))
        return NULL;
    CHECK(&error, occplan_json_parse(text, strlen(text), "the pickled GPU", &state, &error));
    CHECK(&error, occplan_gpu_from_json(NULL, json_object_get(state, "file"), &from_file, &error));
    return wrap_gpu(with_state(from_file, state));
}
