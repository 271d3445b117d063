#include "show/reports/reports.h"

static const char *phrase_sms(document *doc, const occplan_gpu_info *info)
{
    if (!info->sm_counts)
        return phrase_count(doc, info->sms ? (int64_t)info->sms : -1);
    const char *sizes = "";
    for (const uint32_t *size = info->sm_counts; *size; size++)
        sizes = doc_text(doc, "%s%s%u", sizes, *sizes ? "/" : "", *size);
    return sizes;
}

void report_gpus(document *doc, const gpu_listing *found)
{
    doc_headline(doc, TONE_PLAIN, "%s", found->gpus->len ? "Known GPUs" : "No known GPU matches");
    if (!found->gpus->len) {
        doc_paragraph(doc, "Use --arch with --sms, or `occplan capture`.");
        return;
    }
    doc_table *table = doc_new_table(doc, "llrrrrl", "--gpu|Name|CC|SMs|Threads|KiB|MIG");
    table->spare = "MIG|Threads|KiB";
    doc_paragraph(doc,
                  "Threads and KiB are the threads and the shared memory that one SM holds. For a "
                  "GPU that is not listed, use --arch with --sms, or run `occplan capture` on it.");
    for (size_t i = 0; i < found->gpus->len; i++) {
        const occplan_gpu_info *info = occplan_gpu_describe(found->gpus->pdata[i]);
        table_cell(table, "%s", info->id);
        table_cell(table, "%s", info->name);
        table_cell(table, "%s", info->arch->name);
        table_cell(table, "%s", phrase_sms(doc, info));
        table_cell(table, "%u", info->arch->max_threads_per_sm);
        table_cell(table, "%u", info->arch->smem_per_sm / 1024);
        table_cell(table, "%s", info->mig_profile_count ? "yes" : "");
        for (size_t p = 0; found->one_named && p < info->mig_profile_count; p++)
            doc_item(doc, NULL, "--mig %s has %u SMs", info->mig_profiles[p].name,
                     info->mig_profiles[p].sms);
    }
}
