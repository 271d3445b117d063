/* From the flags of `check` to the library's call. */
#include "answers/answers.h"

#include "answers/check/checked.h"
#include "support/names.h"

static const char USUAL_PROJECT_FILE[] = "occplan.ini";

/* `name` is "gpu" or "arch". */
static occplan_status add_listed_gpus(question *q, occplan_check *check, const char *name,
                                      const char *list)
{
    bool is_gpu = g_str_equal(name, "gpu");
    bool one_file = is_gpu && g_file_test(list, G_FILE_TEST_IS_REGULAR);
    g_auto(GStrv) items = g_strsplit(*list ? list : " ", ",", one_file ? 1 : -1);
    for (char **item = items; *item; item++) {
        g_strstrip(*item);
        gpu_choice choice = {is_gpu ? *item : NULL, is_gpu ? NULL : *item, NULL,
                             flag(q, "sms"),        flag(q, "mig"),        q->dashes};
        g_autoptr(occplan_gpu) gpu = NULL;
        TRY(occplan_choose_gpu(&q->source, choice, NULL, false, &gpu, q->error));
        occplan_check_add_gpu(check, gpu);
    }
    return OCCPLAN_OK;
}

static occplan_status add_gpus(question *q, occplan_check *check)
{
    static const char *const lists[] = {"gpu", "arch"};
    for (size_t i = 0; i < q->gpus->len; i++)
        occplan_check_add_gpu(check, q->gpus->pdata[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (char **value = g_hash_table_lookup(q->flags, lists[i]); value && *value; value++)
            TRY(add_listed_gpus(q, check, lists[i], *value));
    gpu_choice choice = gpu_flags(q);
    if (!names_gpu(choice))
        return refuse_flags(q, NAMES("sms", "mig"), "needs a GPU to apply to; add --gpu NAME");
    g_autoptr(occplan_gpu) live = NULL;
    choice.gpu = choice.arch = NULL;
    if (choice.device)
        TRY(occplan_choose_gpu(&q->source, choice, NULL, false, &live, q->error));
    occplan_check_add_gpu(check, live);
    return OCCPLAN_OK;
}

static occplan_status hand_over(question *q, occplan_check *check, const char *key)
{
    g_autofree char *name = occplan_flag_name(key);
    for (char **value = g_hash_table_lookup(q->flags, name); value && *value; value++)
        TRY(occplan_check_set(check, key, *value, q->error));
    return OCCPLAN_OK;
}

static occplan_status describe_check(question *q, occplan_check *check)
{
    static const char *const keys[] = {"config", "launches", "baseline", "kernel",
                                       "driver", "targets",  "file",     "skip_file"};
    /* First for its errors, which name the flag as it was typed. */
    TRY(apply_flags(q, &(kernel_settings)KERNEL_SETTINGS_INIT));
    if (g_file_test(USUAL_PROJECT_FILE, G_FILE_TEST_EXISTS))
        TRY(occplan_check_set(check, "config", USUAL_PROJECT_FILE, q->error));
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        TRY(hand_over(q, check, keys[i]));
    for (size_t i = 0; occplan_settings_key(i); i++)
        TRY(hand_over(q, check, occplan_settings_key(i)));
    for (char **path = q->operands; *path; path++)
        TRY(occplan_check_set(check, "input", *path, q->error));
    return add_gpus(q, check);
}

occplan_status ask_check(question *q, answer *a)
{
    checked *result = KEEP_NEW(q, checked, 1);
    g_autoptr(occplan_check) check = occplan_check_new(q->source.catalog);
    occplan_survey *done = NULL;
    TRY(flag_count(q, "top", 1, INT32_MAX, &result->top));
    if (q->for_json)
        ignore_flags(q, NAMES("top"), "JSON has every kernel");
    TRY(describe_check(q, check));
    TRY(occplan_check_run(check, &done, q->error));
    result->survey = q->survey = KEEP(q, done, occplan_survey_free);
    if (q->for_json)
        occplan_survey_plan_outcomes(q->survey, true);
    *a = (answer){result, .no = !done->passed};
    return OCCPLAN_OK;
}
