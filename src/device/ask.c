#include "device/experiments.h"

#include "autoptr.h"
#include "support/error.h"

occplan_status occplan_ask_device(const occplan_catalog *catalog, uint32_t index, bool probe_groups,
                                  occplan_gpu **gpu, occplan_error *error)
{
    TRY(occplan_device_query(catalog, index, gpu, error));
    g_autoptr(occplan_device) device = NULL;
    if (probe_groups && occplan_device_open(catalog, index, &device, NULL) == OCCPLAN_OK) {
        occplan_gpu_free(*gpu);
        *gpu = occplan_gpu_copy(occplan_device_gpu(device));
    }
    return OCCPLAN_OK;
}
