#include "cli.h"

#include "catalog/catalog.h"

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
    g_autofree char *words = c->operands ? g_strjoinv(" ", c->operands) : g_strdup("");
    if (a->one_named && *words)
        return BAD_INPUT(c->error, "give one GPU or words to search for, not both");
    const occplan_catalog *catalog = c->source.catalog;
    const occplan_gpu_info *entry = NULL;
    for (size_t i = 0; !a->one_named && (entry = occplan_catalog_gpu_at(catalog, i)); i++) {
        occplan_gpu *gpu = NULL;
        if (!occplan_gpu_matches(entry, words) ||
            (named && !g_str_equal(entry->arch->name, occplan_gpu_describe(named)->arch->name)))
            continue;
        TRY(occplan_gpu_find(catalog, entry->id, &gpu, c->error));
        g_ptr_array_add(a->gpus, gpu);
    }
    r->no = *words && !a->gpus->len;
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

static const char *phrase_sms(document *doc, const occplan_gpu_info *info)
{
    if (!info->sm_counts)
        return phrase_count(doc, info->sms ? (int64_t)info->sms : -1);
    const char *sizes = "";
    for (const uint32_t *size = info->sm_counts; *size; size++)
        sizes = doc_text(doc, "%s%s%u", sizes, *sizes ? "/" : "", *size);
    return sizes;
}

static void report(document *doc, const void *data)
{
    const answer *a = data;
    doc_headline(doc, TONE_PLAIN, "%s", a->gpus->len ? "Known GPUs" : "No known GPU matches");
    if (!a->gpus->len) {
        doc_paragraph(doc, "Use --arch with --sms, or `occplan capture`.");
        return;
    }
    doc_table *table = doc_new_table(doc, "llrrrrl", "--gpu|Name|CC|SMs|Threads|KiB|MIG");
    doc_paragraph(doc,
                  "Threads and KiB are the threads and the shared memory that one SM holds. For a "
                  "GPU that is not listed, use --arch with --sms, or run `occplan capture` on it.");
    for (size_t i = 0; i < a->gpus->len; i++) {
        const occplan_gpu_info *info = occplan_gpu_describe(a->gpus->pdata[i]);
        table_cell(table, "%s", info->id);
        table_cell(table, "%s", info->name);
        table_cell(table, "%s", info->arch->name);
        table_cell(table, "%s", phrase_sms(doc, info));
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
    .operands = "[WORD...]",
    .summary = "list or search the known GPUs",
    .examples =
        "  occplan gpus 4070 laptop\n"
        "  occplan gpus --arch 9.0\n",
    .options = {gpu_options, output_options},
    .answer_size = sizeof(answer),
    .run = run,
    .clear = clear,
    .report = report,
    .json = json,
};
/* clang-format on */
