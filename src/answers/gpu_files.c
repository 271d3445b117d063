/* Choosing a GPU where there are files to read, which is everywhere but in the calculator. */
#include "answers/gpus.h"

#include "readers/gpu_text.h"

static occplan_status by_name_or_file(const occplan_catalog *catalog, const char *name,
                                      occplan_gpu **gpu, occplan_error *error)
{
    if (occplan_is_gpu_text(name))
        return occplan_gpu_read_text(catalog, name, strlen(name), "the text", gpu, error);
    bool is_path = occplan_is_gpu_path(name);
    occplan_status status =
        is_path ? OCCPLAN_BAD_INPUT : occplan_gpu_find(catalog, name, gpu, error);
    if (status != OCCPLAN_OK && (is_path || g_file_test(name, G_FILE_TEST_IS_REGULAR)))
        return occplan_gpu_read(catalog, name, gpu, error);
    return status;
}

occplan_status occplan_choose_gpu(gpu_source *source, gpu_choice choice,
                                  const occplan_gpu *fallback, bool probe_groups, occplan_gpu **gpu,
                                  occplan_error *error)
{
    return occplan_choose_gpu_by(by_name_or_file, source, choice, fallback, probe_groups, gpu,
                                 error);
}
