#include "answers/check/sections.h"

#include "readers/kernel_names.h"
#include "support/arena.h"

sections occplan_sections_new(const project *given, const project *file)
{
    sections list = {g_ptr_array_new(),
                     given->only_files->len ? given->only_files : file->only_files,
                     occplan_patterns_new(),
                     occplan_patterns_new(),
                     g_hash_table_new(NULL, NULL),
                     0};
    g_ptr_array_extend(list.all, file->sections, NULL, NULL);
    g_ptr_array_extend(list.all, given->sections, NULL, NULL);
    for (guint i = 0; i < list.all->len; i++) {
        const section *own = list.all->pdata[i];
        occplan_patterns_add(own->of_files ? list.of_files : list.of_kernels, own->pattern, i);
    }
    return list;
}

void occplan_sections_clear(sections *list)
{
    g_ptr_array_unref(list->all);
    occplan_patterns_free(list->of_kernels);
    occplan_patterns_free(list->of_files);
    g_hash_table_unref(list->matched);
}

/* The whole path, or what follows any of its slashes. */
static bool fits_path(const section *own, const char *path)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        if (g_pattern_match_simple(own->pattern, slash + 1))
            return true;
    return g_pattern_match_simple(own->pattern, path);
}

static bool fits_kernel(const section *own, const char *symbol, GStrv forms)
{
    for (char **form = forms; *form; form++)
        if (g_pattern_match_simple(own->pattern, *form))
            return true;
    return g_pattern_match_simple(own->pattern, symbol);
}

static void find_for_file(sections *list, const char *path, GPtrArray *found)
{
    g_autoptr(GArray) near = occplan_patterns_near(list->of_files, path, "");
    for (size_t i = 0; i < near->len; i++) {
        section *own = list->all->pdata[g_array_index(near, guint, i)];
        if (fits_path(own, path)) {
            g_ptr_array_add(found, own);
            g_hash_table_add(list->matched, own);
        }
    }
}

static void find_for_kernel(sections *list, const char *symbol, const char *name, GPtrArray *found)
{
    g_autoptr(GArray) near = occplan_patterns_near(list->of_kernels, symbol, name);
    g_auto(GStrv) forms = near->len ? occplan_name_forms(name) : NULL;
    for (size_t i = 0; i < near->len; i++) {
        section *own = list->all->pdata[g_array_index(near, guint, i)];
        if (fits_kernel(own, symbol, forms)) {
            g_ptr_array_add(found, own);
            g_hash_table_add(list->matched, own);
        }
    }
}

bool occplan_sections_skip(sections *list, const char *path)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    find_for_file(list, path, found);
    bool skip = false;
    for (size_t i = 0; i < found->len; i++)
        skip |= ((const section *)found->pdata[i])->skip;
    list->skipped += skip;
    return skip;
}

bool occplan_sections_want_file(void *data, const char *path)
{
    sections *list = data;
    bool wanted = !list->only_files->len;
    for (size_t i = 0; i < list->only_files->len; i++)
        if (fits_path(list->only_files->pdata[i], path)) {
            g_hash_table_add(list->matched, list->only_files->pdata[i]);
            wanted = true;
        }
    return !occplan_sections_skip(list, path) && wanted;
}

const kernel_settings *occplan_sections_apply(sections *list, survey *s, const char *path,
                                              const char *symbol, const GPtrArray **only)
{
    if (!list->all->len)
        return &s->settings;
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    find_for_file(list, path, found);
    find_for_kernel(list, symbol, occplan_survey_name(s, symbol), found);
    kernel_settings *settings =
        found->len ? arena_copy(s->arena, &s->settings, sizeof *settings) : &s->settings;
    for (size_t i = 0; i < found->len; i++) {
        const section *own = found->pdata[i];
        occplan_section_apply(own, settings);
        settings->own_block |= !own->of_files && occplan_section_value(own, "threads");
        settings->own_cluster |= !own->of_files && occplan_section_value(own, "cluster");
        *only = own->gpus->len ? own->gpus : *only;
    }
    return settings;
}

static occplan_status check_used(const sections *list, const GPtrArray *some, const char *config,
                                 occplan_error *error)
{
    for (size_t i = 0; i < some->len; i++) {
        const section *own = some->pdata[i];
        if (g_hash_table_contains(list->matched, own))
            continue;
        g_autofree char *place =
            own->line ? g_strdup_printf("%s: line %zu: ", config, own->line) : NULL;
        return BAD_INPUT(
            error,
            "%sthe pattern '%.80s' matches no %s; it must fit a whole name, with * for "
            "any text",
            place ? place : "", own->pattern, own->of_files ? "file" : "kernel");
    }
    return OCCPLAN_OK;
}

occplan_status occplan_sections_check_used(const sections *list, const char *config,
                                           occplan_error *error)
{
    TRY(check_used(list, list->only_files, config, error));
    return check_used(list, list->all, config, error);
}
