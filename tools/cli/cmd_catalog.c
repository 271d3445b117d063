/* `gpus` and `capture`. */
#include "cli.h"

static void list_gpu(cli *c, doc_table *table, const occplan_gpu *gpu)
{
    const occplan_gpu_info *info = occplan_gpu_describe(gpu);
    if (c->json) {
        json_array_append_new(json_object_get(c->json, "gpus"), json_of_gpu(gpu));
        return;
    }
    table_cell(table, "%s", info->id);
    table_cell(table, "%s", info->name);
    table_cell(table, "%s", info->arch->name);
    table_cell(table, "%s", phrase_count(c->doc, info->sms ? (int64_t)info->sms : -1));
    table_cell(table, "%u", info->arch->max_threads_per_sm);
    table_cell(table, "%u", info->arch->smem_per_sm / 1024);
    table_cell(table, "%s", info->mig_profile_count ? "yes" : "");
}

occplan_status run_gpus(cli *c)
{
    gpu_choice choice = gpu_flags(c);
    g_autoptr(occplan_gpu) named = NULL;
    if (names_gpu(choice) || choice.sms || choice.mig)
        TRY(need_gpu(c, NULL, false, &named));
    if (wants_json(c))
        JSON_SET(c->json = json_about(NULL), "gpus", json_array());
    doc_headline(c->doc, TONE_PLAIN, "Known GPUs");
    doc_table *table = doc_new_table(c->doc, "llrrrrl", "--gpu|Name|CC|SMs|Threads|KiB|MIG");
    doc_paragraph(c->doc, "Threads and KiB of shared memory are for one SM. For another GPU, use "
                          "--arch with --sms, or `occplan capture`.");
    if (named && !choice.arch) {
        const occplan_gpu_info *info = occplan_gpu_describe(named);
        list_gpu(c, table, named);
        for (size_t i = 0; i < info->mig_profile_count; i++)
            doc_item(c->doc, NULL, "--mig %s has %u SMs", info->mig_profiles[i].name,
                     info->mig_profiles[i].sms);
        return OCCPLAN_OK;
    }
    for (size_t i = 0; occplan_catalog_gpu_id(c->catalog, i); i++) {
        g_autoptr(occplan_gpu) gpu = NULL;
        TRY(occplan_gpu_find(c->catalog, occplan_catalog_gpu_id(c->catalog, i), &gpu, c->error));
        if (!named || g_str_equal(occplan_gpu_describe(gpu)->arch->name,
                                  occplan_gpu_describe(named)->arch->name))
            list_gpu(c, table, gpu);
    }
    return OCCPLAN_OK;
}

occplan_status run_capture(cli *c)
{
    if (c->doc->format != FORMAT_TEXT && !wants_json(c))
        return BAD_INPUT(c->error, "--format: capture always writes JSON");
    gpu_choice choice = gpu_flags(c);
    g_autoptr(occplan_device) device = NULL;
    g_autoptr(occplan_gpu) gpu = NULL;
    if (!choice.gpu && !choice.arch) {
        TRY(open_device(c, &device));
        choice.device = NULL;
    }
    TRY(choose_gpu(c, choice, occplan_device_gpu(device), false, &gpu));
    g_autofree char *text = occplan_gpu_to_json(gpu);
    TRY(output_open(c));
    fprintf(c->stream, "%s\n", g_strchomp(text));
    return OCCPLAN_OK;
}
