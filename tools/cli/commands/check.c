/* Every kernel on every GPU. */
#include "cli.h"

#include "show/json/survey.h"
#include "show/reports/kernels.h"

static const char USUAL_PROJECT_FILE[] = "occplan.ini";

typedef struct {
    const survey *survey;
    uint64_t top; /* 0: as many as suit the format */
} answer;

/* `name` is "gpu" or "arch". */
static occplan_status add_listed_gpus(cli *c, occplan_check *check, const char *name,
                                      const char *list)
{
    bool is_gpu = g_str_equal(name, "gpu");
    bool one_file = is_gpu && g_file_test(list, G_FILE_TEST_IS_REGULAR);
    g_auto(GStrv) items = g_strsplit(*list ? list : " ", ",", one_file ? 1 : -1);
    for (char **item = items; *item; item++) {
        g_strstrip(*item);
        gpu_choice choice = {is_gpu ? *item : NULL, is_gpu ? NULL : *item, NULL,
                             flag(c, "sms"),        flag(c, "mig"),        "--"};
        g_autoptr(occplan_gpu) gpu = NULL;
        TRY(occplan_choose_gpu(&c->source, choice, NULL, false, &gpu, c->error));
        occplan_check_add_gpu(check, gpu);
    }
    return OCCPLAN_OK;
}

static occplan_status add_gpus(cli *c, occplan_check *check)
{
    static const char *const lists[] = {"gpu", "arch"};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (char **value = g_hash_table_lookup(c->flags, lists[i]); value && *value; value++)
            TRY(add_listed_gpus(c, check, lists[i], *value));
    gpu_choice choice = gpu_flags(c);
    if (!names_gpu(choice))
        return refuse_flags(c, (const char *[]){"sms", "mig", NULL},
                            "needs a GPU to apply to; add --gpu NAME");
    g_autoptr(occplan_gpu) live = NULL;
    choice.gpu = choice.arch = NULL;
    if (choice.device)
        TRY(occplan_choose_gpu(&c->source, choice, NULL, false, &live, c->error));
    occplan_check_add_gpu(check, live);
    return OCCPLAN_OK;
}

static occplan_status hand_over(cli *c, occplan_check *check, const char *key)
{
    g_autofree char *name = occplan_flag_name(key);
    return flag(c, name) ? occplan_check_set(check, key, flag(c, name), c->error) : OCCPLAN_OK;
}

static occplan_status describe_check(cli *c, occplan_check *check)
{
    static const char *const keys[] = {"config", "launches", "baseline", "kernel"};
    /* First for its errors, which name the flag as it was typed. */
    TRY(apply_flags(c, &(kernel_settings)KERNEL_SETTINGS_INIT));
    if (g_file_test(USUAL_PROJECT_FILE, G_FILE_TEST_EXISTS))
        TRY(occplan_check_set(check, "config", USUAL_PROJECT_FILE, c->error));
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        TRY(hand_over(c, check, keys[i]));
    for (size_t i = 0; occplan_settings_key(i); i++)
        TRY(hand_over(c, check, occplan_settings_key(i)));
    for (char **path = c->operands; *path; path++)
        TRY(occplan_check_set(check, "input", *path, c->error));
    return add_gpus(c, check);
}

static occplan_status run(cli *c, result *r)
{
    answer *a = r->answer;
    g_autoptr(occplan_check) check = occplan_check_new(c->source.catalog);
    occplan_survey *done = NULL;
    TRY(flag_count(c, "top", 1, INT32_MAX, &a->top));
    if (c->format == FORMAT_JSON)
        ignore_flags(c, (const char *[]){"top", NULL}, "JSON has every kernel");
    TRY(describe_check(c, check));
    TRY(occplan_check_run(check, &done, c->error));
    a->survey = c->survey = (survey *)done;
    r->no = !done->passed;
    return OCCPLAN_OK;
}

static occplan_status write_json(cli *c, G_GNUC_UNUSED result *r, FILE *out)
{
    json_write_check(out, c->survey);
    return OCCPLAN_OK;
}

static void report(document *doc, const void *data)
{
    const answer *a = data;
    report_check(doc, a->survey, a->top ? a->top : usual_rows(doc));
}

/* clang-format off */
static const option own_options[] = {
    {"Which GPUs", "gpu", "NAME,...", "the GPUs to check; may be repeated (the default is 12 common GPUs)"},
    {NULL, "arch", "CC,...", "compute capabilities to check: 7.5, sm_90"},
    {NULL, "device", "N", "the GPU with this number on this machine"},
    {NULL, "sms", "N", "the number of usable SMs, as under MPS or with --arch"},
    {NULL, "mig", "PROFILE", "a MIG instance, such as 1g.10gb"},
    {NULL, "catalog", "FILE", "add GPUs and architectures from a JSON file"},
    {"The project", "config", "FILE", "launch sizes and gates for each kernel (the default is occplan.ini)"},
    {NULL, "launches", "FILE", "read each kernel's launch sizes from a saved run, timeline or profile"},
    {NULL, "top", "N", "show N kernels in the table, the worst first"},
    {0},
};

const command check_command = {
    .name = "check",
    .operands = "[FILE...]",
    .summary = "check, as in CI, that every kernel of a build can run on every GPU that you name",
    .examples =
        "  occplan check app --gpu v100,h100 --threads 128\n"
        "  occplan check build.log --gpu t4 --threads 128 --baseline old.log --format markdown\n",
    .options = {own_options, launch_options, kernel_option, block_gate_options, memory_gate_options, baseline_option, output_options},
    .answer_size = sizeof(answer),
    .run = run,
    .report = report,
    .write = write_json,
    .lists_gpus = true,
};
/* clang-format on */
