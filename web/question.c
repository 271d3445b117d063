/* From the keys of the address to a question, with the command's own parsers. */
#include "question.h"

#include "support/names.h"
#include "support/number.h"

static cargo load;
static question asked;

const char *picking_name(const occplan_gpu_info *entry)
{
    /* Punctuation does not count in a name, but can make it look like a file. */
    return occplan_is_gpu_path(entry->id) ? g_strdelimit(g_strdup(entry->id), "/.", '-')
                                          : entry->id;
}

TO_HOST(open) void open_cargo(const char *bytes)
{
    load = cargo_unpack(bytes);
    keep_allocations();
    put("version", occplan_version());
    put("start", load.start);
    const occplan_arch *arch = NULL;
    for (size_t i = 0; (arch = occplan_catalog_arch_at(load.catalog, i)); i++) {
        put("arch", arch->name);
        put("family", arch->family);
    }
    const occplan_gpu_info *entry = NULL;
    for (size_t i = 0; (entry = occplan_catalog_gpu_at(load.catalog, i)); i++) {
        put("gpu", picking_name(entry));
        put("gpu_name", entry->name);
        put("gpu_arch", entry->arch->name);
    }
}

TO_HOST(begin) void begin_question(void)
{
    drop_allocations();
    asked = (question){.choice.prefix = "", .launch = OCCPLAN_LAUNCH_INIT};
    asked.launch.spills_known = true;
}

static occplan_status refuse_key(const char *key, const char *const *own, occplan_error *error)
{
    GPtrArray *keys = g_ptr_array_new();
    for (; *own; own++)
        g_ptr_array_add(keys, (void *)*own);
    for (size_t i = 0; occplan_launch_key(i); i++)
        g_ptr_array_add(keys, occplan_flag_name(occplan_launch_key(i)));
    g_ptr_array_add(keys, NULL);
    if (g_strv_contains((const char *const *)keys->pdata, key))
        return OCCPLAN_OK;
    return BAD_INPUT(error, "this page has no such key%s",
                     occplan_suggestion(key, (const char *const *)keys->pdata));
}

static occplan_status set_key(const char *key, const char *value, occplan_error *error)
{
    static const char *const own[] = {"gpu", "arch", "sms", "mig", "target-blocks", "spills", NULL};
    const char **texts[] = {&asked.choice.gpu, &asked.choice.arch, &asked.choice.sms,
                            &asked.choice.mig};
    TRY(refuse_key(key, own, error));
    if (!*value) {
        char usual[8] = "";
        occplan_launch_get(&(occplan_launch)OCCPLAN_LAUNCH_INIT, key, usual, sizeof usual);
        if (!g_str_equal(usual, "false"))
            return BAD_INPUT(error, "needs a value");
        value = "true";
    }
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (g_str_equal(key, own[i])) {
            *texts[i] = value;
            return OCCPLAN_OK;
        }
    if (g_str_equal(key, "target-blocks"))
        return occplan_parse_count(value, 1, INT32_MAX, &asked.target_blocks, error);
    if (g_str_equal(key, "spills"))
        return occplan_parse_count(value, 0, INT32_MAX, &asked.launch.spill_bytes, error);
    return occplan_launch_set(&asked.launch, key, value, error);
}

/* `key` is spelled as a flag. A switch may have an empty value. */
TO_HOST(set) void set_value(const char *key, const char *value)
{
    occplan_error error;
    if (set_key(key, value, &error) != OCCPLAN_OK)
        put("problem", error.message);
}

static occplan_status by_name(const occplan_catalog *catalog, const char *name, occplan_gpu **gpu,
                              occplan_error *error)
{
    if (occplan_is_gpu_text(name) || occplan_is_gpu_path(name))
        return BAD_INPUT(error,
                         "'%.60s' is not the name of a GPU, and this page reads no files or "
                         "listings; `occplan calculator --catalog FILE` writes one with your GPUs",
                         name);
    return occplan_gpu_find(catalog, name, gpu, error);
}

TO_HOST(answer) void answer_question(void)
{
    occplan_error error;
    gpu_source source = {.catalog = load.catalog};
    if (occplan_choose_gpu_by(by_name, &source, asked.choice, NULL, false, &asked.gpu, &error) ==
        OCCPLAN_OK)
        put_answer(&load, &asked);
    else
        put("problem", error.message);
}
