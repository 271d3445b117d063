/* The project file; docs/check.md describes it. */
#include "answers/check/project.h"

#include "readers/scan.h"
#include "support/file.h"
#include "support/number.h"
#include "support/text.h"

enum {
    PROJECT_VERSION = 1,
    PROJECT_FILE_LIMIT = 1 << 20,
    MOST_SECTIONS = 2000
};

/* What a file copied from a web page has for a space. */
#define NO_BREAK_SPACE "\u00a0"

typedef struct {
    project *project;
    const char *folder;
    section *section; /* NULL before the first */
    GHashTable *keys; /* of that section so far */
    size_t line;
} project_reader;

static occplan_status open_section(project_reader *r, char *title, occplan_error *error)
{
    g_hash_table_remove_all(r->keys);
    size_t word = strcspn(g_strstrip(title), " \t");
    if (g_ascii_strcasecmp(title, "project") == 0) {
        r->section = &r->project->all;
        return OCCPLAN_OK;
    }
    g_autofree char *kind = g_ascii_strdown(title, (gssize)word);
    bool of_files = g_str_equal(kind, "file");
    if ((!of_files && !g_str_equal(kind, "kernel")) || !title[word])
        return BAD_INPUT(
            error,
            "unknown section [%.60s]; expected [project], [kernel PATTERN] or [file PATTERN]",
            title);
    if (r->project->sections->len == MOST_SECTIONS)
        return BAD_INPUT(error, "is past the limit of %d sections", MOST_SECTIONS);
    r->section =
        occplan_project_add_section(r->project, g_strchug(title + word), of_files, r->line);
    return OCCPLAN_OK;
}

static occplan_status check_version(const char *text, occplan_error *error)
{
    uint64_t version = 0;
    TRY_AT(occplan_parse_count(text, 1, INT32_MAX, &version, error), error, "version");
    if (version > PROJECT_VERSION)
        return BAD_INPUT(error,
                         "version: %" PRIu64 " needs a newer occplan; this one reads up to %d",
                         version, PROJECT_VERSION);
    return OCCPLAN_OK;
}

static char *unquoted(char *value)
{
    char *end = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    if (!end || end[1])
        return value;
    *end = '\0';
    return value + 1;
}

static occplan_status set_key(project_reader *r, const char *written, char *value,
                              occplan_error *error)
{
    char *key = g_strdelimit(g_ascii_strdown(written, -1), "-", '_');
    if (!g_hash_table_add(r->keys, key))
        return BAD_INPUT(error, "%.40s: is given twice in one section", written);
    if (!r->section)
        return BAD_INPUT(error, "%.40s: comes before [project] or [kernel PATTERN]", written);
    value = g_strstrip(unquoted(g_strstrip(value)));
    if (!*value)
        return BAD_INPUT(error, "%.40s: has no value", written);
    if (r->section != &r->project->all)
        return occplan_section_set(r->project, r->section, r->folder, key, value, error);
    if (g_str_equal(key, "version"))
        return check_version(value, error);
    return occplan_project_set(r->project, r->folder, key, value, error);
}

/* inih cuts a section's name at 49 bytes, and GKeyFile knows no line numbers and merges what is
 * repeated, so neither can read this format. */
static occplan_status read_line(project_reader *r, char *line, occplan_error *error)
{
    for (char *c = line; *c; c++)
        if (*c == '#' && (c == line || g_ascii_isspace(c[-1])))
            *c = '\0';
    if (!*g_strstrip(line) || *line == ';')
        return OCCPLAN_OK;
    char *last = line + strlen(line) - 1;
    if (*line == '[' && *last == ']') {
        *last = '\0';
        return open_section(r, line + 1, error);
    }
    char *equals = strchr(line, '=');
    if (!equals || equals == line || *line == '[')
        return BAD_INPUT(error, "expected [SECTION] or KEY = VALUE, not '%.60s'", line);
    *equals = '\0';
    return set_key(r, g_strchomp(line), equals + 1, error);
}

occplan_status occplan_project_load(project *p, const char *path, occplan_error *error)
{
    g_autofree char *data = NULL;
    size_t length = 0;
    TRY(occplan_read_file(path, PROJECT_FILE_LIMIT, &data, &length, error));
    g_autofree char *text = occplan_decode_text(data, length);
    if (!text)
        return BAD_INPUT(error, "%s: broken UTF-16", path);
    g_autofree char *folder = strchr(path, '/') ? g_path_get_dirname(path) : NULL;
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    project_reader r = {p, folder, NULL, keys, 1};
    for (const char *at = text; occplan_next_line(&at, line); r.line++) {
        g_auto(GStrv) words = g_strsplit(line->str, NO_BREAK_SPACE, -1);
        g_autofree char *plain = g_strjoinv(" ", words);
        TRY_AT(read_line(&r, plain, error), error, "%s: line %zu", path, r.line);
    }
    return OCCPLAN_OK;
}
