/* Choosing a GPU from what was typed. */
#ifndef OCCPLAN_ANSWERS_GPUS_H
#define OCCPLAN_ANSWERS_GPUS_H

#include "autoptr.h"
#include "support/error.h"

/* With `probe_groups`, the GPU's cluster groups are found too. */
typedef occplan_status (*device_asker)(const occplan_catalog *catalog, uint32_t index,
                                       bool probe_groups, occplan_gpu **gpu, occplan_error *error);

/* Where GPUs come from. The device library is handed in, so that this one needs no CUDA. */
typedef struct {
    const occplan_catalog *catalog;
    device_asker ask_device; /* NULL: there is no live GPU */
    bool asked_driver;
} gpu_source;

/* How a GPU was asked for. Any of these may be NULL. */
typedef struct {
    const char *gpu, *arch, *device, *sms, *mig;
    const char *prefix; /* of their names in messages: "--" or "" */
} gpu_choice;

static inline bool names_gpu(gpu_choice choice)
{
    return choice.gpu || choice.arch || choice.device;
}

/* What the choice names, else `fallback`, else device 0, else NULL. */
occplan_status occplan_choose_gpu(gpu_source *source, gpu_choice choice,
                                  const occplan_gpu *fallback, bool probe_groups, occplan_gpu **gpu,
                                  occplan_error *error);

typedef occplan_status (*gpu_finder)(const occplan_catalog *catalog, const char *name,
                                     occplan_gpu **gpu, occplan_error *error);

/* As occplan_choose_gpu, with `find` to say what `choice.gpu` stands for. */
occplan_status occplan_choose_gpu_by(gpu_finder find, gpu_source *source, gpu_choice choice,
                                     const occplan_gpu *fallback, bool probe_groups,
                                     occplan_gpu **gpu, occplan_error *error);

occplan_status occplan_device_index(gpu_choice choice, uint32_t *index, occplan_error *error);

/* Whether an architecture, which may be NULL, is spelled as a compiler's target that has no `a`:
 * sm_90 or 12.1f. A bare 9.0 stands for the chip, with all of its targets. */
bool occplan_is_plain_target(const char *arch);

/* Whether it is a tool's output, given in place of a name. */
bool occplan_is_gpu_text(const char *name);

/* Whether a GPU's name is a path, whatever files there are. */
bool occplan_is_gpu_path(const char *name);

static inline GPtrArray *gpu_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)occplan_gpu_free);
}

/* What stands in when no GPU is named. */
GPtrArray *occplan_common_gpus(const occplan_catalog *catalog);

/* A list that takes `gpu` over; for NULL, the common GPUs. */
static inline GPtrArray *gpu_or_common(const occplan_catalog *catalog, occplan_gpu *gpu)
{
    if (!gpu)
        return occplan_common_gpus(catalog);
    GPtrArray *list = gpu_list_new();
    g_ptr_array_add(list, gpu);
    return list;
}

#endif
