/* Triton's cache: each kernel's NAME.json beside its NAME.cubin. */
#include "readers/binaries/binary.h"

#include "support/file.h"
#include "support/json.h"

enum {
    METADATA_LIMIT = 4 << 20
};

/* The file of the same name with another ending, if there is one. */
static char *sibling(const char *path, const char *ending, const char *other)
{
    if (!g_str_has_suffix(path, ending))
        return NULL;
    g_autofree char *name =
        g_strdup_printf("%.*s%s", (int)(strlen(path) - strlen(ending)), path, other);
    return g_file_test(name, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&name) : NULL;
}

/* Leaves `*root` NULL for JSON that describes something else. */
static occplan_status read_metadata(const char *path, json_t **root, occplan_error *error)
{
    g_autofree char *data = NULL;
    size_t length = 0;
    TRY(occplan_read_file(path, METADATA_LIMIT, &data, &length, error));
    TRY(occplan_json_parse(data, length, path, root, error));
    if (!json_object_get(*root, "shared") || !json_object_get(*root, "num_warps"))
        g_clear_pointer(root, json_decref);
    return OCCPLAN_OK;
}

static occplan_status apply_metadata(occplan_kernels *kernels, occplan_kernel *kernel,
                                     const json_t *root, occplan_error *error)
{
    const char *const keys[] = {"shared", "num_warps", "num_ctas", "tmem_size"};
    uint64_t values[] = {0, 0, 1, 0};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const json_t *value = json_object_get(root, keys[i]);
        if (value && !json_is_null(value))
            TRY(occplan_json_integer(value, keys[i], 0, 1 << 26, &values[i], error));
    }
    kernel->format = "triton";
    /* The cubin's note on its dynamic shared memory is answered here. */
    if (build_of(kernel)->dynamic_smem == DYNAMIC_SMEM_CERTAIN)
        kernel->note = NULL;
    kernel->smem = (int64_t)values[0];
    kernel->tmem_columns = (int64_t)values[3];
    if (!kernel->threads.x)
        kernel->threads = (occplan_dim3){(uint32_t)(32 * values[1]), 1, 1};
    if (values[2] > 1)
        kernel->cluster = (occplan_dim3){(uint32_t)values[2], 1, 1};
    if (!kernel->arch)
        occplan_kernel_set_target(
            kernels, kernel,
            (uint64_t)json_integer_value(json_object_get(json_object_get(root, "target"), "arch")),
            "");
    return OCCPLAN_OK;
}

static occplan_status read_kernel(occplan_kernels *kernels, const char *path, occplan_error *error)
{
    g_autoptr(json_t) root = NULL;
    TRY(read_metadata(path, &root, error));
    const char *backend =
        json_string_value(json_object_get(json_object_get(root, "target"), "backend"));
    if (!root || (backend && strcmp(backend, "cuda") != 0))
        return OCCPLAN_OK;
    size_t first = kernels->items->len;
    g_autofree char *cubin = sibling(path, ".json", ".cubin");
    if (cubin) {
        g_autoptr(GBytes) content = NULL;
        TRY(occplan_map_file(cubin, &content, error));
        TRY_AT(occplan_read_cubin(kernels, bytes_of(content), "", error), error, "%s", cubin);
    } else {
        const char *name = json_string_value(json_object_get(root, "name"));
        occplan_kernel_note(kernels, occplan_kernels_add(kernels, "triton", name ? name : ""),
                            "Its cubin is missing, so the registers are unknown.");
    }
    for (size_t i = first; i < kernels->items->len; i++)
        TRY_AT(apply_metadata(kernels, kernel_at(kernels, i), root, error), error, "%s", path);
    return OCCPLAN_OK;
}

bool occplan_is_triton_cache(const char *path)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return true;
    g_autofree char *beside = sibling(path, ".cubin", ".json");
    g_autoptr(json_t) root = NULL;
    return (beside || g_str_has_suffix(path, ".json")) &&
           read_metadata(beside ? beside : path, &root, NULL) == OCCPLAN_OK && root;
}

bool occplan_is_named_as_triton_metadata(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    return g_str_has_suffix(name, ".json") && !g_str_has_prefix(name, "__grp__") &&
           !g_str_has_prefix(name, "._");
}

/* A compilation that failed leaves its first stage, but no JSON. JSON that is broken counts too,
 * so that it is refused, and its cubin is not judged without the launch. */
bool occplan_is_triton_part(const char *path)
{
    const char *ending = strrchr(path, '.');
    if (!ending || !g_strv_contains((const char *[]){".json", ".cubin", ".ptx", NULL}, ending))
        return false;
    g_autofree char *first_stage = sibling(path, ending, ".ttir");
    g_autofree char *metadata = sibling(path, ending, ".json");
    g_autofree char *cubin = sibling(path, ending, ".cubin");
    if (first_stage || !metadata || (!cubin && g_str_equal(ending, ".json")))
        return first_stage;
    g_autoptr(json_t) root = NULL;
    return read_metadata(metadata, &root, NULL) == OCCPLAN_OK ? root != NULL : cubin != NULL;
}

occplan_status occplan_read_triton_kernel(occplan_kernels *kernels, const char *path,
                                          occplan_error *error)
{
    g_autofree char *beside = sibling(path, ".cubin", ".json");
    return read_kernel(kernels, beside ? beside : path, error);
}
