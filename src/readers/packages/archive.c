/* Wheels, conda packages and other archives. Their members are read as they are unpacked. */
#include "readers/packages/package.h"

#include "readers/packages/unpack.h"

#include <archive_entry.h>
#include <locale.h>

enum {
    MOST_DEPTH = 6, /* a conda package takes three: a zip, zstd and a tar */
    MOST_GROWTH = 100,
    ALWAYS_ALLOWED_GIB = 4,
    MOST_GIB = 64,
    TAR_MAGIC_AT = 257
};

static bool is_zip(bytes head)
{
    return starts_with(head, "PK\3\4") || starts_with(head, "PK\5\6");
}

static bool is_tar(bytes head)
{
    return holds(head, TAR_MAGIC_AT, 6) && (memcmp(head.data + TAR_MAGIC_AT, "ustar", 6) == 0 ||
                                            memcmp(head.data + TAR_MAGIC_AT, "ustar ", 6) == 0);
}

bool occplan_is_archive(bytes head)
{
    return is_zip(head) || is_tar(head) || occplan_is_compressed(head);
}

static occplan_status refuse_size(occplan_error *error)
{
    return BAD_INPUT(error,
                     "unpacks past the limit, which is %d times the archive's size, from %d to %d "
                     "GiB",
                     MOST_GROWTH, ALWAYS_ALLOWED_GIB, MOST_GIB);
}

typedef struct {
    package *package;
    unpacker *unpacker;
} counted_source;

static occplan_status read_counted(void *from, void *buffer, size_t size, size_t *got,
                                   occplan_error *error)
{
    counted_source *source = from;
    TRY(occplan_unpack(source->unpacker, buffer, size, got, error));
    if (*got > source->package->allowance)
        return refuse_size(error);
    source->package->allowance -= *got;
    return OCCPLAN_OK;
}

/* To its end even if it has no code, because damage could hide that it has. */
static occplan_status read_content(package *p, unpacker *u, const char *path, occplan_error *error)
{
    counted_source source = {p, u};
    g_auto(cursor) content = cursor_on(read_counted, &source);
    return occplan_cursor_finish(
        &content, occplan_read_member(p, &(member){path, &content, NULL}, error), error);
}

/* A conda package is a zip of two tars: the files to install, and the recipe with its tests. */
static bool is_conda_part(const char *name, const char *part)
{
    return g_str_has_prefix(name, part) && g_str_has_suffix(name, ".tar.zst") && !strchr(name, '/');
}

static occplan_status read_entry(package *p, unpacker *u, const member *outer,
                                 struct archive_entry *entry, const char *name,
                                 occplan_error *error)
{
    bool zip = (archive_format(u->archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP;
    if (zip && is_conda_part(name, "info-"))
        return OCCPLAN_OK;
    bool opened = zip && is_conda_part(name, "pkg-");
    g_autofree char *path =
        opened ? g_strdup(outer->path) : g_build_path("/", outer->path, name, NULL);
    if (!opened)
        TRY(occplan_meet_member(p, path, &opened, error));
    if (!opened && archive_entry_size_is_set(entry))
        return OCCPLAN_OK;
    if ((uint64_t)archive_entry_size(entry) > p->allowance)
        return refuse_size(error);
    if (opened)
        return read_content(p, u, path, error);
    /* Only unpacking finds its end, which has to count towards the limit. */
    counted_source source = {p, u};
    g_auto(cursor) content = cursor_on(read_counted, &source);
    return occplan_cursor_finish(&content, OCCPLAN_OK, error);
}

static occplan_status read_entries(package *p, unpacker *u, const member *outer,
                                   occplan_error *error)
{
    g_autofree char *name = NULL;
    for (size_t number = 1;; number++) {
        struct archive_entry *entry = NULL;
        if (name)
            TRY_AT(occplan_unpack_next(u, &entry, error), error, "after %s", name);
        else
            TRY(occplan_unpack_next(u, &entry, error));
        if (!entry)
            return OCCPLAN_OK;
        const char *given = archive_entry_pathname(entry);
        while (given && g_str_has_prefix(given, "./"))
            given += 2;
        g_free(name);
        name = given && *given ? g_strdup(given) : g_strdup_printf("(member %zu)", number);
        if (archive_entry_filetype(entry) == AE_IFREG && !archive_entry_hardlink(entry))
            TRY_AT(read_entry(p, u, outer, entry, name, error), error, "%s", name);
    }
}

static occplan_status open_and_read(package *p, const member *m, occplan_error *error)
{
    bytes head = occplan_cursor_peek(m->content, BINARY_HEAD);
    packing kind = is_tar(head) ? PACKED_AS_TAR : is_zip(head) ? PACKED_AS_ZIP : PACKED_ALONE;
    g_auto(unpacker) u = {0};
    TRY(occplan_unpack_open(&u, kind, m->content, m->on_disk, error));
    return kind == PACKED_ALONE ? read_content(p, &u, m->path, error)
                                : read_entries(p, &u, m, error);
}

occplan_status occplan_read_archive(package *p, const member *m, occplan_error *error)
{
    if (p->depth == MOST_DEPTH)
        return BAD_INPUT(error, "is past the limit of %d archives or compressions in one another",
                         MOST_DEPTH);
    if (!p->depth)
        p->allowance = CLAMP((uint64_t)MOST_GROWTH * occplan_cursor_peek(m->content, 0).length,
                             (uint64_t)ALWAYS_ALLOWED_GIB << 30, (uint64_t)MOST_GIB << 30);
    /* libarchive gives names in the thread's locale, and none that this cannot spell. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t usual = uselocale(utf8);
    p->depth++;
    occplan_status status = open_and_read(p, m, error);
    p->depth--;
    uselocale(usual);
    if (utf8)
        freelocale(utf8);
    return status;
}

/* Gzip around anything but a tar is left to the reader of logs and traces. */
static bool is_package(bytes input)
{
    if (!starts_with(input, GZIP_MAGIC))
        return occplan_is_archive(input);
    cursor packed = cursor_in(input);
    g_auto(unpacker) u = {0};
    g_auto(cursor) content = cursor_on(occplan_unpack, &u);
    return occplan_unpack_open(&u, PACKED_ALONE, &packed, NULL, NULL) == OCCPLAN_OK &&
           is_tar(occplan_cursor_peek(&content, BINARY_HEAD));
}

static occplan_status read_package(occplan_kernels *kernels, bytes input, occplan_error *error)
{
    package p = {.kernels = kernels};
    cursor content = cursor_in(input);
    TRY(occplan_read_archive(&p, &(member){"", &content, kernels->path}, error));
    return occplan_finish_package(&p, error);
}

const kernel_format occplan_package_format = {"a wheel or a conda package", is_package,
                                              read_package};
