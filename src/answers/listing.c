#include "answers/listing.h"

#include "answers/answers.h"
#include "answers/experiments/live.h"
#include "catalog/catalog.h"
#include "device/experiments.h"

occplan_status ask_gpus(question *q, answer *a)
{
    gpu_listing *found = KEEP_NEW(q, gpu_listing, 1);
    found->gpus = KEEP(q, gpu_list_new(), g_ptr_array_unref);
    gpu_choice choice = gpu_flags(q);
    const occplan_gpu *named = NULL;
    if (names_gpu(choice) || choice.sms || choice.mig)
        TRY(need_gpu(q, NULL, false, &named));
    found->one_named = named && !choice.arch;
    if (found->one_named)
        g_ptr_array_add(found->gpus, occplan_gpu_copy(named));
    g_autofree char *words = g_strjoinv(" ", q->operands);
    if (found->one_named && *words)
        return BAD_INPUT(q->error, "give one GPU or words to search for, not both");
    const occplan_catalog *catalog = q->source.catalog;
    const occplan_gpu_info *entry = NULL;
    for (size_t i = 0; !found->one_named && (entry = occplan_catalog_gpu_at(catalog, i)); i++) {
        occplan_gpu *gpu = NULL;
        if (!occplan_gpu_matches(entry, words) ||
            (named && !g_str_equal(entry->arch->name, occplan_gpu_describe(named)->arch->name)))
            continue;
        TRY(occplan_gpu_find(catalog, entry->id, &gpu, q->error));
        g_ptr_array_add(found->gpus, gpu);
    }
    *a = (answer){found, .no = *words && !found->gpus->len};
    return OCCPLAN_OK;
}

occplan_status ask_capture(question *q, answer *a)
{
    gpu_choice choice = gpu_flags(q);
    g_autoptr(occplan_device) device = NULL;
    if (!choice.gpu && !choice.arch) {
        TRY(open_device(q, &device));
        choice.device = NULL;
    }
    occplan_gpu *gpu = NULL;
    TRY(occplan_choose_gpu(&q->source, choice, occplan_device_gpu(device), false, &gpu, q->error));
    a->result = KEEP(q, gpu, occplan_gpu_free);
    if (device)
        TRY(occplan_measure_block_start(device, &gpu->info.block_start_ps, q->error));
    return OCCPLAN_OK;
}
