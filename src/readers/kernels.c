#include "readers/kernels.h"

#include "advice/findings.h"
#include "catalog/catalog.h"
#include "readers/time/timeline.h"
#include "support/arena.h"
#include "support/demangle.h"

#include <stdlib.h>

static const uint64_t MOST_NAME_BYTES = UINT64_C(1) << 30;

occplan_kernels *occplan_kernels_new(const char *assumed_arch)
{
    occplan_kernels *kernels = g_new(occplan_kernels, 1);
    *kernels = (occplan_kernels){.items = g_ptr_array_new_with_free_func(g_free),
                                 .arena = arena_new(),
                                 .texts = g_string_chunk_new(1 << 16),
                                 .findings = occplan_findings_new()};
    uint32_t major = 0;
    uint32_t minor = 0;
    if (assumed_arch && occplan_parse_arch_name(assumed_arch, &major, &minor))
        kernels->assumed_arch = occplan_kernels_text(kernels, "%u.%u", major, minor);
    return kernels;
}

void occplan_kernels_want_ptx(occplan_kernels *kernels)
{
    kernels->ptx = g_ptr_array_new_with_free_func(g_free);
}

void occplan_kernels_free(occplan_kernels *kernels)
{
    if (!kernels)
        return;
    g_ptr_array_unref(kernels->items);
    g_clear_pointer(&kernels->ptx, g_ptr_array_unref);
    g_clear_pointer(&kernels->refused, g_ptr_array_unref);
    g_clear_pointer(&kernels->timeline, occplan_timeline_free);
    g_clear_pointer(&kernels->account, occplan_account_free);
    g_clear_pointer(&kernels->files, g_array_unref);
    g_clear_pointer(&kernels->listed_targets, g_array_unref);
    g_ptr_array_unref(kernels->arena);
    g_string_chunk_free(kernels->texts);
    occplan_findings_free(kernels->findings);
    g_free(kernels);
}

/* A library repeats each name for every target, so equal texts are kept once. */
const char *occplan_kernels_keep(occplan_kernels *kernels, const char *text)
{
    g_autofree char *mended = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    return g_string_chunk_insert_const(kernels->texts, mended ? mended : text);
}

const char *occplan_kernels_text(occplan_kernels *kernels, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return occplan_kernels_keep(kernels, text);
}

void occplan_kernel_note(occplan_kernels *kernels, occplan_kernel *kernel, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    kernel->note = kernel->note ? occplan_kernels_text(kernels, "%.2000s %s", kernel->note, text)
                                : occplan_kernels_keep(kernels, text);
}

occplan_kernel *occplan_kernels_add_to(GPtrArray *list, occplan_kernels *kernels,
                                       const char *format, const char *symbol)
{
    kernel_build *build = g_new0(kernel_build, 1);
    build->module = kernels->module;
    build->file = kernels->file;
    build->image = kernels->image;
    occplan_kernel *kernel = &build->public;
    *kernel =
        (occplan_kernel){.symbol = occplan_kernels_keep(kernels, *symbol ? symbol : UNNAMED_KERNEL),
                         .format = format,
                         .regs = -1,
                         .static_smem = -1,
                         .smem = -1,
                         .barriers = -1,
                         .tmem_columns = -1,
                         .launch_bounds = -1,
                         .carveout = -1,
                         .cluster_policy = -1,
                         .stack_bytes = -1,
                         .spill_bytes = -1,
                         .sms = -1,
                         .cooperative = -1,
                         .launches = -1,
                         .microseconds = -1,
                         .achieved_occupancy = -1,
                         .sm_activity = -1,
                         .waves = -1,
                         .duration_ns = -1};
    kernels->name_bytes += strlen(symbol);
    g_ptr_array_add(list, kernel);
    return kernel;
}

occplan_kernel *occplan_kernels_add(occplan_kernels *kernels, const char *format,
                                    const char *symbol)
{
    return occplan_kernels_add_to(kernels->items, kernels, format, symbol);
}

occplan_status occplan_kernels_check_limits(const occplan_kernels *kernels, occplan_error *error)
{
    if (kernels->items->len + (kernels->ptx ? kernels->ptx->len : 0) > READER_MOST_KERNELS ||
        kernels->name_bytes > MOST_NAME_BYTES)
        return BAD_INPUT(error, "is past the limit of %d kernels, or of 1 GiB of their names",
                         READER_MOST_KERNELS);
    return OCCPLAN_OK;
}

void occplan_kernel_set_target(occplan_kernels *kernels, occplan_kernel *kernel, uint64_t sm,
                               const char *suffix)
{
    if (sm < 10 || sm > 999)
        return;
    char text[16];
    g_snprintf(text, sizeof text, "%u.%u", (unsigned)sm / 10, (unsigned)sm % 10);
    kernel->arch = occplan_kernels_keep(kernels, text);
    g_snprintf(text, sizeof text, "sm_%u%s", (unsigned)sm, suffix);
    kernel->target = occplan_kernels_keep(kernels, text);
}

void occplan_kernel_set_linked_smem(occplan_kernels *kernels, occplan_kernel *kernel, int64_t size)
{
    const char *arch = kernel->arch ? kernel->arch : kernels->assumed_arch;
    kernel->static_smem =
        arch ? without_reserve(size, 10 * g_ascii_strtoull(arch, NULL, 10)) : size;
    if (!arch && size >= DRIVER_RESERVE)
        occplan_kernel_note(kernels, kernel,
                            "No target is named, and from 9.0 on this figure for shared memory "
                            "includes %d reserved bytes; give --arch.",
                            DRIVER_RESERVE);
}

const occplan_kernel *occplan_kernels_at(const occplan_kernels *kernels, size_t index)
{
    return kernels && index < kernels->items->len ? kernel_at(kernels, index) : NULL;
}

const occplan_findings *occplan_kernels_findings(const occplan_kernels *kernels)
{
    return kernels ? kernels->findings : NULL;
}

static uint32_t known_or(int64_t value, uint32_t otherwise)
{
    return value < 0 ? otherwise : (uint32_t)MIN(value, INT32_MAX);
}

void occplan_kernel_apply(const occplan_kernel *kernel, occplan_launch *launch)
{
    if (!kernel || !launch || launch->size < SIZE_THROUGH(occplan_launch, no_opt_in))
        return;
    launch->threads = kernel->threads.x ? kernel->threads : launch->threads;
    launch->grid = kernel->grid.x ? kernel->grid : launch->grid;
    launch->cluster = kernel->cluster.x ? kernel->cluster : launch->cluster;
    launch->smem = kernel->smem >= 0 ? (uint64_t)kernel->smem : launch->smem;
    launch->static_smem =
        kernel->static_smem >= 0 ? (uint64_t)kernel->static_smem : launch->static_smem;
    launch->carveout = kernel->carveout >= 0 ? (int32_t)kernel->carveout : launch->carveout;
    launch->regs = known_or(kernel->regs, launch->regs);
    launch->barriers = known_or(kernel->barriers, launch->barriers);
    launch->tmem_columns = known_or(kernel->tmem_columns, launch->tmem_columns);
    launch->launch_bounds = known_or(kernel->launch_bounds, launch->launch_bounds);
    launch->cluster_policy = known_or(kernel->cluster_policy, launch->cluster_policy);
    launch->cooperative = known_or(kernel->cooperative, launch->cooperative);
    if (launch->size >= SIZE_THROUGH(occplan_launch, spill_bytes))
        launch->spill_bytes =
            (uint64_t)MAX(kernel->spill_bytes < 0 ? kernel->stack_bytes : kernel->spill_bytes, 0);
    /* Static shared memory that the compiler refused was more than its target allows. */
    if (launch->size >= SIZE_THROUGH(occplan_launch, plain_target))
        launch->plain_target = kernel->static_smem > 0 && g_strcmp0(kernel->format, "error") == 0;
    if (launch->size >= SIZE_THROUGH(occplan_launch, spills_known))
        launch->spills_known = kernel->spill_bytes > 0;
}

occplan_status occplan_kernel_gpu(const occplan_catalog *catalog, const occplan_kernel *kernel,
                                  occplan_gpu **gpu, occplan_error *error)
{
    if (!kernel || !gpu)
        return BAD_INPUT(error, "the kernel or the output is NULL");
    g_autoptr(occplan_gpu) found = NULL;
    if (kernel->gpu && occplan_gpu_find(catalog, kernel->gpu, &found, NULL) == OCCPLAN_OK) {
        const occplan_gpu_info *info = occplan_gpu_describe(found);
        if ((kernel->arch && strcmp(kernel->arch, info->arch->name) != 0) ||
            (kernel->sms > 0 &&
             occplan_gpu_limit_sms(found, known_or(kernel->sms, 0), NULL) != OCCPLAN_OK))
            g_clear_pointer(&found, occplan_gpu_free);
    }
    if (!found && kernel->arch)
        TRY(occplan_gpu_for_arch(catalog, kernel->arch, &found, error));
    if (found && kernel->sms > 0)
        TRY(occplan_gpu_limit_sms(found, known_or(kernel->sms, 0), error));
    *gpu = g_steal_pointer(&found);
    return OCCPLAN_OK;
}

char *occplan_demangle(const char *symbol)
{
    if (!symbol)
        return NULL;
    /* Forums take a leading underscore for markup. */
    bool stripped = symbol[0] == 'Z' && (symbol[1] == 'N' || g_ascii_isdigit(symbol[1]));
    g_autofree char *whole = stripped ? g_strconcat("_", symbol, NULL) : NULL;
    char *name = demangle(stripped ? whole : symbol);
    return name ? name : without_numbas_tags(strdup(symbol));
}
