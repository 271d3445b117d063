#include "answers/question.h"

gpu_choice gpu_flags(const question *q)
{
    return (gpu_choice){flag(q, "gpu"), flag(q, "arch"), flag(q, "device"),
                        flag(q, "sms"), flag(q, "mig"),  q->dashes};
}

occplan_status need_gpu(question *q, const occplan_gpu *fallback, bool probe_groups,
                        const occplan_gpu **gpu)
{
    occplan_gpu *chosen = NULL;
    if (!gpu_at_hand(q))
        TRY(occplan_choose_gpu(&q->source, gpu_flags(q), fallback, probe_groups, &chosen,
                               q->error));
    *gpu = chosen ? KEEP(q, chosen, occplan_gpu_free) : gpu_at_hand(q);
    return *gpu ? OCCPLAN_OK
                : FAIL(q->error, OCCPLAN_NO_GPU,
                       "this machine has no GPU to ask; name one with --gpu (occplan gpus lists "
                       "them)");
}

occplan_status choose_gpus(question *q, const occplan_gpu *fallback, bool probe_groups,
                           const GPtrArray **gpus)
{
    occplan_gpu *gpu = NULL;
    TRY(occplan_choose_gpu(&q->source, gpu_flags(q), fallback, probe_groups, &gpu, q->error));
    *gpus = KEEP(q, gpu_or_common(q->source.catalog, gpu), g_ptr_array_unref);
    return OCCPLAN_OK;
}
