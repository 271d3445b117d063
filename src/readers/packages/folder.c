/* A folder of binaries, of packages, of Triton's kernels, or of all three. */
#include "readers/packages/package.h"

#include "support/file.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    MOST_DEPTH = 64
};

typedef struct {
    const char *root;
    char *real_root;  /* with a slash at its end */
    GPtrArray *files; /* paths inside the root, as are the links */
    GPtrArray *links;
    GHashTable *seen;
    size_t entries;
} listing;

static int by_path(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *real_folder(const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    return g_build_filename(real ? real : path, "/", NULL);
}

/* Triton's files belong with those beside them, so a second name for one is a kernel of its own. */
static bool is_new(listing *l, const char *path, const struct stat *file)
{
    return g_str_has_suffix(path, ".json") ||
           g_hash_table_add(l->seen, g_strdup_printf("%ju %ju", (uintmax_t)file->st_dev,
                                                     (uintmax_t)file->st_ino));
}

static occplan_status list_names(listing *l, const char *path, GPtrArray *names,
                                 occplan_error *error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(GDir) folder = g_dir_open(path, 0, &failure);
    if (!folder)
        return FAIL(error, OCCPLAN_IO_ERROR, "%s", failure->message);
    for (const char *name = NULL; (name = g_dir_read_name(folder));) {
        if (++l->entries > PACKAGE_MOST_MEMBERS)
            return BAD_INPUT(error, "%s: is past the limit of %d files", l->root,
                             PACKAGE_MOST_MEMBERS);
        g_ptr_array_add(names, g_strdup(name));
    }
    g_ptr_array_sort(names, by_path);
    return OCCPLAN_OK;
}

/* A link waits until it is `followed`, so that a file is known by its own name. */
// NOLINTNEXTLINE(misc-no-recursion): its depth is bounded
static occplan_status list(listing *l, const char *inside, bool followed, unsigned depth,
                           occplan_error *error)
{
    g_autofree char *path = g_build_filename(l->root, inside, NULL);
    struct stat file;
    if ((followed ? stat(path, &file) : lstat(path, &file)) != 0)
        return errno == ENOENT || errno == ELOOP || errno == ENOTDIR
                   ? OCCPLAN_OK
                   : FAIL(error, OCCPLAN_IO_ERROR, "%s: %s", path, g_strerror(errno));
    if (S_ISLNK(file.st_mode))
        g_ptr_array_add(l->links, g_strdup(inside));
    if (S_ISREG(file.st_mode) && is_new(l, path, &file))
        g_ptr_array_add(l->files, g_strdup(inside));
    if (!S_ISDIR(file.st_mode) || !is_new(l, "", &file))
        return OCCPLAN_OK;
    g_autofree char *real = followed && *inside ? real_folder(path) : NULL;
    if (real && g_str_has_prefix(l->real_root, real))
        return OCCPLAN_OK; /* a loop, by way of the folders above */
    if (depth == MOST_DEPTH)
        return BAD_INPUT(error, "%s: is past the limit of %d folders in one another", l->root,
                         MOST_DEPTH);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    TRY(list_names(l, path, names, error));
    for (size_t i = 0; i < names->len; i++) {
        g_autofree char *entry = g_build_filename(inside, names->pdata[i], NULL);
        TRY(list(l, entry, false, depth + 1, error));
    }
    return OCCPLAN_OK;
}

static occplan_status list_files(const char *root, GPtrArray *files, occplan_error *error)
{
    g_autofree char *real_root = real_folder(root);
    g_autoptr(GPtrArray) links = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    listing l = {root, real_root, files, links, seen, 0};
    TRY(list(&l, "", true, 0, error));
    for (size_t i = 0; i < links->len; i++)
        TRY(list(&l, links->pdata[i], true, 0, error));
    g_ptr_array_sort(files, by_path);
    return OCCPLAN_OK;
}

/* Only a look at first, because the folder may hold the report that is being written. */
static occplan_status read_file(package *p, const char *path, const char *inside,
                                occplan_error *error)
{
    uint8_t head[BINARY_HEAD];
    FILE *file = fopen(path, "rbe");
    if (!file)
        return FAIL(error, OCCPLAN_IO_ERROR, "%s: %s", path, g_strerror(errno));
    size_t length = fread(head, 1, sizeof head, file);
    fclose(file);
    if (!occplan_may_hold_code(inside, (bytes){head, length}) || occplan_is_triton_part(path))
        return OCCPLAN_OK;
    g_autoptr(GBytes) mapped = NULL;
    TRY(occplan_map_file(path, &mapped, error));
    cursor content = cursor_in(bytes_of(mapped));
    TRY_AT(occplan_read_member(p, &(member){inside, &content, path}, error), error, "%s", path);
    return OCCPLAN_OK;
}

static occplan_status read_triton_file(occplan_kernels *kernels, const char *path,
                                       const char *inside, occplan_error *error)
{
    size_t known = kernels->items->len;
    kernels->file = occplan_kernels_keep(kernels, inside);
    TRY(occplan_read_triton_kernel(kernels, path, error));
    kernels->file = NULL;
    if (kernels->items->len > known)
        occplan_list_file(kernels, inside, false);
    return OCCPLAN_OK;
}

/* A folder without binaries is taken for a cache, which is one input and all of whose JSON must be
 * sound. Among binaries, each of Triton's kernels is a file. */
static occplan_status read_triton_kernels(occplan_kernels *kernels, const char *root,
                                          const GPtrArray *metadata, occplan_error *error)
{
    bool cache = !kernels->files;
    for (size_t i = 0; i < metadata->len; i++) {
        g_autofree char *path = g_build_filename(root, metadata->pdata[i], NULL);
        occplan_status status = OCCPLAN_OK;
        if (cache)
            status = occplan_read_triton_kernel(kernels, path, error);
        else if (occplan_is_triton_part(path))
            status = read_triton_file(kernels, path, metadata->pdata[i], error);
        if (status != OCCPLAN_OK && !occplan_is_triton_part(path))
            occplan_error_prefix(
                error, "%s: has no binary with CUDA code, and is no sound Triton cache", root);
        TRY(status);
    }
    return OCCPLAN_OK;
}

occplan_status occplan_read_folder(occplan_kernels *kernels, const char *path, occplan_error *error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) metadata = g_ptr_array_new();
    TRY(list_files(path, files, error));
    package p = {.kernels = kernels};
    for (size_t i = 0; i < files->len; i++) {
        g_autofree char *file = g_build_filename(path, files->pdata[i], NULL);
        bool opened = false;
        TRY_AT(occplan_meet_member(&p, files->pdata[i], &opened, error), error, "%s", path);
        if (opened && occplan_is_named_as_triton_metadata(file))
            g_ptr_array_add(metadata, files->pdata[i]);
        else if (opened)
            TRY(read_file(&p, file, files->pdata[i], error));
    }
    TRY(read_triton_kernels(kernels, path, metadata, error));
    if (!kernels->files && kernels->items->len)
        return OCCPLAN_OK;
    if (!kernels->files && !p.unwanted)
        return BAD_INPUT(error,
                         "%s: has no CUDA code: no binary or package with any, and no Triton "
                         "kernel for CUDA, which is NAME.json beside NAME.cubin",
                         path);
    TRY_AT(occplan_finish_package(&p, error), error, "%s", path);
    return OCCPLAN_OK;
}
