/* Every kernel on every GPU. */
#include "answers/check/launches.h"
#include "answers/check/overrides.h"

#include "readers/kernel_names.h"
#include "support/arena.h"

struct occplan_check {
    project given;
};

occplan_check *occplan_check_new(const occplan_catalog *catalog)
{
    occplan_check *check = g_new(occplan_check, 1);
    check->given = occplan_project_new(catalog);
    return check;
}

void occplan_check_free(occplan_check *check)
{
    if (check)
        occplan_project_clear(&check->given);
    g_free(check);
}

occplan_status occplan_check_set(occplan_check *check, const char *key, const char *value,
                                 occplan_error *error)
{
    if (!check || !key || !value)
        return BAD_INPUT(error, "the check, the key or the value is NULL");
    project *given = &check->given;
    g_autofree char *name = g_strdelimit(g_strdup(key), "-", '_');
    if (g_str_equal(name, "input")) {
        g_ptr_array_add(given->inputs, g_strdup(value));
    } else if (g_str_equal(name, "config")) {
        g_free(given->config);
        given->config = g_strdup(value);
    } else {
        return occplan_project_set(given, NULL, name, value, error);
    }
    return OCCPLAN_OK;
}

void occplan_check_add_gpu(occplan_check *check, const occplan_gpu *gpu)
{
    if (check && gpu)
        occplan_section_add_gpu(&check->given.all, occplan_gpu_copy(gpu));
}

typedef struct {
    survey *s;
    const project *file;
    bool *matched; /* for each of its sections */
    recorded_launches *launches;
    size_t left_out;
} checking;

static bool section_matches(const section *candidate, const char *symbol, GStrv forms)
{
    for (char **form = forms; *form; form++)
        if (g_pattern_match_simple(candidate->pattern, *form))
            return true;
    return g_pattern_match_simple(candidate->pattern, symbol);
}

/* Later sections go before earlier ones. `*only` is the GPUs that they name, if they name any. */
static const kernel_settings *settings_for(checking *c, const char *symbol, const GPtrArray **only)
{
    const GPtrArray *sections = c->file->sections;
    g_auto(GStrv) forms =
        sections->len ? occplan_name_forms(occplan_survey_name(c->s, symbol)) : NULL;
    kernel_settings *own = NULL;
    for (size_t i = 0; i < sections->len; i++) {
        const section *candidate = sections->pdata[i];
        if (!section_matches(candidate, symbol, forms))
            continue;
        c->matched[i] = true;
        own = own ? own : arena_copy(c->s->arena, &c->s->settings, sizeof *own);
        occplan_section_apply(candidate, own);
        *only = candidate->gpus->len ? candidate->gpus : *only;
    }
    return own ? own : &c->s->settings;
}

/* A bare architecture stands for each GPU that has it. */
static bool is_among(const occplan_gpu *gpu, const GPtrArray *only)
{
    const occplan_gpu_info *info = occplan_gpu_describe(gpu);
    for (size_t i = 0; i < only->len; i++) {
        const occplan_gpu_info *other = occplan_gpu_describe(only->pdata[i]);
        if (info->sms && other->sms ? g_str_equal(info->id, other->id)
                                    : g_str_equal(info->arch->name, other->arch->name))
            return true;
    }
    return false;
}

static void add_kernel(checking *c, const family *f)
{
    survey *s = c->s;
    const GPtrArray *only = NULL;
    const kernel_settings *settings = settings_for(c, f->builds[0]->symbol, &only);
    if (!occplan_survey_chooses(s, f->builds[0]))
        return;
    g_autoptr(GPtrArray) each = g_ptr_array_new();
    if (c->launches)
        occplan_launches_apply(c->launches, s, occplan_survey_name(s, f->builds[0]->symbol),
                               settings, each);
    if (!each->len)
        g_ptr_array_add(each, (void *)settings);
    size_t earlier = s->cells->len;
    for (size_t g = 0; g < s->gpus->len; g++)
        if (!only || is_among(s->gpus->pdata[g], only))
            occplan_survey_add_family(s, f, s->gpus->pdata[g],
                                      (const kernel_settings *const *)each->pdata, each->len);
    c->left_out += s->cells->len == earlier;
}

static occplan_status add_input(checking *c, const char *path, occplan_error *error)
{
    survey *s = c->s;
    const survey_input *input = NULL;
    TRY(occplan_survey_read(s, path, s->gpus->len == 1 ? s->gpus->pdata[0] : NULL, &input, error));
    TRY_AT(occplan_check_whole(input->kernels, error), error, "%s: cannot be checked", path);
    g_autoptr(GArray) families = occplan_survey_families(s, input);
    if (!families->len)
        occplan_findings_add(s->findings, CODE_NO_KERNELS, OCCPLAN_CERTAIN,
                             "%s has CUDA code but no kernels.", path);
    for (size_t i = 0; i < families->len; i++)
        add_kernel(c, &g_array_index(families, family, i));
    return OCCPLAN_OK;
}

static occplan_status check_all_used(const checking *c, const char *config, occplan_error *error)
{
    survey *s = c->s;
    for (size_t i = 0; i < c->file->sections->len; i++) {
        const section *unused = c->file->sections->pdata[i];
        if (!c->matched[i])
            return BAD_INPUT(error,
                             "%s: line %zu: the pattern '%.80s' matches no kernel; it must fit a "
                             "whole name, with * for any text",
                             config, unused->line, unused->pattern);
    }
    if (!s->cells->len && c->left_out)
        return BAD_INPUT(error, "%s: no kernel is meant for the GPUs being checked", config);
    if (!s->cells->len)
        return s->pattern
                   ? BAD_INPUT(error, "--kernel: no kernel's name matches '%.80s'", s->pattern)
                   : BAD_INPUT(error, "there is no kernel to check");
    if (c->left_out)
        occplan_findings_add(s->findings, CODE_UNUSED_INPUT, OCCPLAN_CERTAIN,
                             "%zu kernel%s meant only for other GPUs, by the project file.",
                             c->left_out, c->left_out == 1 ? " is" : "s are");
    if (c->launches)
        TRY_AT(occplan_launches_finish(c->launches, s, error), error, "--launches");
    return OCCPLAN_OK;
}

/* What was given directly goes before the file's [project] section. */
static survey *survey_for(const project *given, const project *file)
{
    kernel_settings settings = KERNEL_SETTINGS_INIT;
    occplan_section_apply(&file->all, &settings);
    occplan_section_apply(&given->all, &settings);
    survey *s = occplan_survey_new(&settings, given->pattern ? given->pattern : file->pattern,
                                   given->baseline ? given->baseline : file->baseline);
    s->gated = true;
    occplan_note_project_overrides(s, given, file);
    const GPtrArray *named = given->all.gpus->len ? given->all.gpus : file->all.gpus;
    for (size_t i = 0; i < named->len; i++)
        occplan_survey_keep_gpu(s, named->pdata[i]);
    if (!named->len)
        g_ptr_array_extend_and_steal(s->gpus, occplan_common_gpus(given->catalog));
    return s;
}

occplan_status occplan_check_run(const occplan_check *check, occplan_survey **answer,
                                 occplan_error *error)
{
    if (!check || !answer)
        return BAD_INPUT(error, "the check or the output is NULL");
    const project *given = &check->given;
    g_auto(project) file = occplan_project_new(given->catalog);
    if (given->config)
        TRY(occplan_project_load(&file, given->config, error));
    const GPtrArray *inputs = given->inputs->len ? given->inputs : file.inputs;
    if (!inputs->len)
        return BAD_INPUT(error, "there is nothing to check: give a file, or `inputs` in the "
                                "[project] section of a project file");
    const char *run = given->launches ? given->launches : file.launches;
    g_autoptr(recorded_launches) launches = NULL;
    if (run)
        TRY_AT(occplan_launches_load(run, &launches, error), error, "--launches");
    g_autoptr(survey) s = survey_for(given, &file);
    g_autofree bool *matched = g_new0(bool, file.sections->len + 1);
    checking c = {s, &file, matched, launches, 0};
    for (size_t i = 0; i < inputs->len; i++)
        TRY(add_input(&c, inputs->pdata[i], error));
    TRY(check_all_used(&c, given->config, error));
    TRY(occplan_survey_judge(s, SUBJECT_MATRIX, error));
    *answer = &g_steal_pointer(&s)->public;
    return OCCPLAN_OK;
}
