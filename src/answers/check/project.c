#include "answers/check/project.h"

#include "readers/drivers.h"
#include "support/names.h"

#include <glob.h>

static section section_new(const char *pattern, size_t line)
{
    return (section){g_strdup(pattern), .line = line,
                     .settings = g_ptr_array_new_with_free_func(g_free), .gpus = gpu_list_new()};
}

static void section_clear(section *s)
{
    g_free(s->pattern);
    g_ptr_array_unref(s->settings);
    g_ptr_array_unref(s->gpus);
}

static void section_free(gpointer s)
{
    section_clear(s);
    g_free(s);
}

project occplan_project_new(const occplan_catalog *catalog)
{
    return (project){.catalog = catalog,
                     .inputs = g_ptr_array_new_with_free_func(g_free),
                     .all = section_new(NULL, 0),
                     .only_files = g_ptr_array_new_with_free_func(section_free),
                     .sections = g_ptr_array_new_with_free_func(section_free)};
}

void occplan_project_clear(project *p)
{
    g_ptr_array_unref(p->inputs);
    g_ptr_array_unref(p->sections);
    g_ptr_array_unref(p->only_files);
    section_clear(&p->all);
    g_free(p->pattern);
    g_free(p->baseline);
    g_free(p->launches);
    g_free(p->config);
    g_free(p->targets);
}

static section *add_section(GPtrArray *list, const char *pattern, bool of_files, size_t line)
{
    section *added = g_new(section, 1);
    *added = section_new(pattern, line);
    added->of_files = of_files;
    g_ptr_array_add(list, added);
    return added;
}

section *occplan_project_add_section(project *p, const char *pattern, bool of_files, size_t line)
{
    return add_section(p->sections, pattern, of_files, line);
}

void occplan_section_add_gpu(section *into, occplan_gpu *gpu)
{
    const occplan_gpu_info *info = occplan_gpu_describe(gpu);
    for (size_t i = 0; i < into->gpus->len; i++) {
        const occplan_gpu_info *other = occplan_gpu_describe(into->gpus->pdata[i]);
        if (g_str_equal(info->id, other->id) && info->sms == other->sms &&
            info->driver == other->driver) {
            occplan_gpu_free(gpu);
            return;
        }
    }
    g_ptr_array_add(into->gpus, gpu);
}

static char *path_in(const char *folder, const char *path)
{
    return !folder || g_path_is_absolute(path) ? g_strdup(path)
                                               : g_build_filename(folder, path, NULL);
}

/* Its items, without the empty ones. */
static GPtrArray *split_list(const char *list)
{
    GPtrArray *items = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) parts = g_strsplit_set(list, ",;", -1);
    for (char **part = parts; *part; part++)
        if (*g_strstrip(*part))
            g_ptr_array_add(items, g_strdup(*part));
    return items;
}

static occplan_status add_gpus(const project *p, section *into, const char *folder, bool archs,
                               const char *list, occplan_error *error)
{
    bool is_text = !archs && occplan_is_gpu_text(list);
    g_autoptr(GPtrArray) names = split_list(is_text ? "" : list);
    if (is_text)
        g_ptr_array_add(names, g_strdup(list));
    if (!names->len)
        return BAD_INPUT(error, "names no GPU");
    for (size_t i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *placed =
            path_in(!is_text && occplan_is_gpu_path(name) ? folder : NULL, name);
        gpu_choice choice = {
            .gpu = archs ? NULL : placed, .arch = archs ? name : NULL, .prefix = ""};
        occplan_gpu *gpu = NULL;
        TRY(occplan_choose_gpu(&(gpu_source){.catalog = p->catalog}, choice, NULL, false, &gpu,
                               error));
        occplan_section_add_gpu(into, gpu);
    }
    return OCCPLAN_OK;
}

static bool is_key(const char *key, const char *singular)
{
    return g_str_has_prefix(key, singular) &&
           (!key[strlen(singular)] || g_str_equal(key + strlen(singular), "s"));
}

occplan_status occplan_section_set(const project *p, section *into, const char *folder,
                                   const char *key, const char *value, occplan_error *error)
{
    static const char *const project_keys[] = {"gpus",     "archs",      "inputs", "kernel",
                                               "baseline", "launches",   "driver", "targets",
                                               "files",    "skip_files", NULL};
    static const char *const file_keys[] = {"gpus", "archs", "skip", NULL};
    static const char *const kernel_keys[] = {"gpus", "archs", NULL};
    if (is_key(key, "gpu") || is_key(key, "arch"))
        return add_gpus(p, into, folder, is_key(key, "arch"), value, error);
    if (into->of_files && g_str_equal(key, "skip")) {
        into->skip =
            g_ascii_strcasecmp(value, "true") == 0 || g_ascii_strcasecmp(value, "yes") == 0;
        bool is_no =
            g_ascii_strcasecmp(value, "false") == 0 || g_ascii_strcasecmp(value, "no") == 0;
        return into->skip || is_no
                   ? OCCPLAN_OK
                   : BAD_INPUT(error, "skip: '%.40s' is neither true nor false", value);
    }
    size_t index = occplan_settings_index(key);
    if (!occplan_settings_key(index))
        return occplan_refuse_key(key,
                                  into == &p->all  ? project_keys
                                  : into->of_files ? file_keys
                                                   : kernel_keys,
                                  error);
    TRY_AT(occplan_settings_set(&(kernel_settings)KERNEL_SETTINGS_INIT, key, value, error), error,
           "%s", key);
    g_ptr_array_add(into->settings, g_strdup(key));
    g_ptr_array_add(into->settings, g_strdup(value));
    return OCCPLAN_OK;
}

const char *occplan_section_value(const section *from, const char *key)
{
    const char *value = NULL;
    for (size_t i = 0; i < from->settings->len; i += 2)
        if (g_str_equal(from->settings->pdata[i], key))
            value = from->settings->pdata[i + 1];
    return value;
}

void occplan_section_apply(const section *from, kernel_settings *settings)
{
    for (size_t i = 0; i < from->settings->len; i += 2)
        occplan_settings_set(settings, from->settings->pdata[i], from->settings->pdata[i + 1],
                             NULL);
}

/* A pattern that matches nothing stays as it is, and reading it then says so. */
static void add_inputs(project *p, const char *folder, const char *list)
{
    g_autoptr(GPtrArray) patterns = split_list(list);
    for (size_t i = 0; i < patterns->len; i++) {
        g_autofree char *pattern = path_in(folder, patterns->pdata[i]);
        glob_t found = {0};
        bool matched =
            !g_file_test(pattern, G_FILE_TEST_EXISTS) && glob(pattern, 0, NULL, &found) == 0;
        for (size_t f = 0; f < (matched ? found.gl_pathc : 1); f++)
            g_ptr_array_add(p->inputs, g_strdup(matched ? found.gl_pathv[f] : pattern));
        globfree(&found);
    }
}

static occplan_status add_file_patterns(project *p, bool skip, const char *list,
                                        occplan_error *error)
{
    g_autoptr(GPtrArray) patterns = split_list(list);
    for (size_t i = 0; i < patterns->len; i++)
        add_section(skip ? p->sections : p->only_files, patterns->pdata[i], true, 0)->skip = skip;
    return patterns->len ? OCCPLAN_OK : BAD_INPUT(error, "names no file");
}

static void replace_text(char **place, char *text)
{
    g_free(*place);
    *place = text;
}

occplan_status occplan_project_set(project *p, const char *folder, const char *key,
                                   const char *value, occplan_error *error)
{
    if (g_str_equal(key, "kernel")) {
        replace_text(&p->pattern, g_strdup(value));
    } else if (g_str_equal(key, "baseline")) {
        replace_text(&p->baseline, path_in(folder, value));
    } else if (g_str_equal(key, "launches")) {
        replace_text(&p->launches, path_in(folder, value));
    } else if (g_str_equal(key, "targets")) {
        replace_text(&p->targets, g_strdup(value));
    } else if (g_str_equal(key, "driver")) {
        TRY_AT(occplan_parse_driver(value, &p->driver, error), error, "driver");
    } else if (is_key(key, "file") || is_key(key, "skip_file")) {
        return add_file_patterns(p, is_key(key, "skip_file"), value, error);
    } else if (is_key(key, "input")) {
        add_inputs(p, folder, value);
    } else {
        return occplan_section_set(p, &p->all, folder, key, value, error);
    }
    return OCCPLAN_OK;
}
