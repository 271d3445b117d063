#include "cli.h"

typedef struct {
    GPtrArray *gpus;
    bool one_named;
} answer;

static void clear(void *data)
{
    g_ptr_array_unref(((answer *)data)->gpus);
}

static occplan_status run(cli *c, result *r)
{
    answer *a = r->answer;
    a->gpus = gpu_list_new();
    gpu_choice choice = gpu_flags(c);
    g_autoptr(occplan_gpu) named = NULL;
    if (names_gpu(choice) || choice.sms || choice.mig)
        TRY(need_gpu(c, NULL, false, &named));
    a->one_named = named && !choice.arch;
    if (a->one_named)
        g_ptr_array_add(a->gpus, g_steal_pointer(&named));
    const occplan_catalog *catalog = c->source.catalog;
    for (size_t i = 0; !a->one_named && occplan_catalog_gpu_id(catalog, i); i++) {
        g_autoptr(occplan_gpu) gpu = NULL;
        TRY(occplan_gpu_find(catalog, occplan_catalog_gpu_id(catalog, i), &gpu, c->error));
        if (!named || g_str_equal(occplan_gpu_describe(gpu)->arch->name,
                                  occplan_gpu_describe(named)->arch->name))
            g_ptr_array_add(a->gpus, g_steal_pointer(&gpu));
    }
    return OCCPLAN_OK;
}

static json_t *json(const void *data)
{
    const answer *a = data;
    json_t *object = json_about(NULL);
    JSON_SET(object, "gpus", json_array());
    for (size_t i = 0; i < a->gpus->len; i++)
        json_array_append_new(json_object_get(object, "gpus"), json_of_gpu(a->gpus->pdata[i]));
    return object;
}

static void report(document *doc, const void *data)
{
    const answer *a = data;
    doc_headline(doc, TONE_PLAIN, "Known GPUs");
    doc_table *table = doc_new_table(doc, "llrrrrl", "--gpu|Name|CC|SMs|Threads|KiB|MIG");
    doc_paragraph(doc, "Threads and KiB of shared memory are for one SM. For another GPU, use "
                       "--arch with --sms, or `occplan capture`.");
    for (size_t i = 0; i < a->gpus->len; i++) {
        const occplan_gpu_info *info = occplan_gpu_describe(a->gpus->pdata[i]);
        table_cell(table, "%s", info->id);
        table_cell(table, "%s", info->name);
        table_cell(table, "%s", info->arch->name);
        table_cell(table, "%s", phrase_count(doc, info->sms ? (int64_t)info->sms : -1));
        table_cell(table, "%u", info->arch->max_threads_per_sm);
        table_cell(table, "%u", info->arch->smem_per_sm / 1024);
        table_cell(table, "%s", info->mig_profile_count ? "yes" : "");
        for (size_t p = 0; a->one_named && p < info->mig_profile_count; p++)
            doc_item(doc, NULL, "--mig %s has %u SMs", info->mig_profiles[p].name,
                     info->mig_profiles[p].sms);
    }
}

/* clang-format off */
const command gpus_command = {
    .name = "gpus",
    .summary = "list the known GPUs",
    .examples =
        "  occplan gpus --arch 9.0\n",
    .options = {gpu_options, output_options},
    .answer_size = sizeof(answer),
    .run = run,
    .clear = clear,
    .report = report,
    .json = json,
};
/* clang-format on */
