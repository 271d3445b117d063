/* Every kernel on every GPU. */
#include "answers/check/checked.h"
#include "answers/check/launches.h"
#include "answers/check/overrides.h"
#include "answers/check/sections.h"

#include "readers/drivers.h"
#include "readers/targets.h"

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
    sections *sections;
    recorded_launches *launches;
    size_t
        usual_gpus; /* the first so many are for every kernel; the rest, for those that name them */
    bool has_files;
    size_t left_out;
} checking;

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
    const occplan_kernel *first = f->builds[0];
    const GPtrArray *only = NULL;
    const kernel_settings *settings = occplan_sections_apply(
        c->sections, s, build_of(first)->file ? build_of(first)->file : f->input->path,
        first->symbol, &only);
    if (!occplan_survey_chooses(s, first))
        return;
    g_autoptr(GPtrArray) each = g_ptr_array_new();
    if (c->launches)
        occplan_launches_apply(c->launches, s, occplan_survey_name(s, first->symbol), settings,
                               each);
    if (!each->len)
        g_ptr_array_add(each, (void *)settings);
    size_t earlier = s->cells->len;
    for (size_t g = 0; g < s->gpus->len; g++)
        if (only ? is_among(s->gpus->pdata[g], only) : g < c->usual_gpus)
            occplan_survey_add_family(s, f, s->gpus->pdata[g],
                                      (const kernel_settings *const *)each->pdata, each->len);
    c->left_out += s->cells->len == earlier;
}

static void add_kernels(checking *c, const survey_input *input)
{
    g_autoptr(GArray) families = occplan_survey_families(c->s, input);
    if (!families->len && !input->faulty && !input->kernels->files)
        occplan_findings_add(c->s->findings, CODE_NO_KERNELS, OCCPLAN_CERTAIN,
                             "%s has CUDA code but no kernels.", input->path);
    for (size_t i = 0; i < families->len; i++)
        add_kernel(c, &g_array_index(families, family, i));
}

static occplan_status add_input(checking *c, const char *path, occplan_error *error)
{
    survey *s = c->s;
    const survey_input *input = NULL;
    if (occplan_sections_skip(c->sections, path))
        return OCCPLAN_OK;
    TRY(occplan_survey_read(s, path, s->gpus->len == 1 ? s->gpus->pdata[0] : NULL, &input, error));
    if (input->kernels->listed_targets && !input->kernels->items->len)
        occplan_add_targets(input->kernels, input->kernels->listed_targets);
    TRY_AT(occplan_check_whole(input->kernels, error), error, "%s: cannot be checked", path);
    add_kernels(c, input);
    return OCCPLAN_OK;
}

static occplan_status add_targets(checking *c, const char *list, occplan_error *error)
{
    g_autoptr(GArray) targets = g_array_new(FALSE, FALSE, sizeof(target));
    if (c->s->baseline)
        return BAD_INPUT(error, "--targets: a list has no figures to compare with a baseline");
    TRY_AT(occplan_parse_targets(list, targets, error), error, "--targets");
    survey_input *input = occplan_survey_add_input(c->s, "--targets", NULL);
    occplan_add_targets(input->kernels, targets);
    add_kernels(c, input);
    return OCCPLAN_OK;
}

static occplan_status check_all_used(const checking *c, const char *config, occplan_error *error)
{
    survey *s = c->s;
    if (c->launches && s->cells->len)
        TRY_AT(occplan_launches_finish(c->launches, s, error), error, "--launches");
    /* What broke a build also explains the kernels that it lacks. */
    if (s->failures->len)
        return OCCPLAN_OK;
    /* A list of targets has none of the kernels that a project file speaks of. */
    if (c->has_files)
        TRY(occplan_sections_check_used(c->sections, config, error));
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
    if (c->sections->skipped)
        occplan_findings_add(s->findings, CODE_UNUSED_INPUT, OCCPLAN_CERTAIN, "%zu file%s skipped.",
                             c->sections->skipped, c->sections->skipped == 1 ? " was" : "s were");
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
    s->driver = given->driver ? given->driver : file->driver;
    occplan_note_project_overrides(s, given, file);
    const GPtrArray *named = given->all.gpus->len ? given->all.gpus : file->all.gpus;
    for (size_t i = 0; i < named->len; i++) {
        const occplan_gpu_info *gpu =
            occplan_gpu_describe(occplan_survey_keep_gpu(s, named->pdata[i]));
        if (s->driver && gpu->driver && s->driver != gpu->driver)
            SURVEY_WARN(s, "a driver for CUDA %u.%u is assumed, not the one for %u.%u that %s has",
                        DOTTED(s->driver), DOTTED(gpu->driver), gpu->id);
    }
    if (!named->len)
        g_ptr_array_extend_and_steal(s->gpus, occplan_common_gpus(given->catalog));
    return s;
}

/* A section's own GPUs are checked too, unless the question names others. */
static void add_gpus_of_sections(survey *s, const project *file)
{
    for (size_t i = 0; i < file->sections->len; i++) {
        const GPtrArray *own = ((const section *)file->sections->pdata[i])->gpus;
        for (size_t g = 0; g < own->len; g++)
            if (!is_among(own->pdata[g], s->gpus))
                occplan_survey_keep_gpu(s, own->pdata[g]);
    }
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
    const project *code = given->inputs->len || given->targets ? given : &file;
    if (!code->inputs->len && !code->targets)
        return BAD_INPUT(error, "there is nothing to check: give a file or --targets, or `inputs` "
                                "in the [project] section of a project file");
    const char *run = given->launches ? given->launches : file.launches;
    g_autoptr(recorded_launches) launches = NULL;
    if (run)
        TRY_AT(occplan_launches_load(run, &launches, error), error, "--launches");
    g_autoptr(survey) s = survey_for(given, &file);
    g_auto(sections) all = occplan_sections_new(given, &file);
    s->wants_file = occplan_sections_want_file;
    s->chooser = &all;
    checking c = {s, &all, launches, s->gpus->len, code->inputs->len, 0};
    if (!given->all.gpus->len)
        add_gpus_of_sections(s, &file);
    for (size_t i = 0; i < code->inputs->len; i++)
        TRY(add_input(&c, code->inputs->pdata[i], error));
    if (code->targets)
        TRY(add_targets(&c, code->targets, error));
    TRY(check_all_used(&c, given->config, error));
    TRY(occplan_survey_judge(s, SUBJECT_MATRIX, error));
    occplan_sum_up_files(s);
    *answer = &g_steal_pointer(&s)->public;
    return OCCPLAN_OK;
}
