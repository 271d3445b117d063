/* Compiling forms, and reading their real figures. */
#include "answers/tune/tuning.h"

#include "readers/binaries/spills.h"
#include "readers/formats.h"

typedef struct {
    const occplan_gpu_info *gpu;
    const tuned_kernel *kernel;
    form *form;
} job;

static bool keeps_all(G_GNUC_UNUSED void *chooser, G_GNUC_UNUSED const char *symbol)
{
    return true;
}

static occplan_status read_kernel(occplan_kernels *kernels, bytes input, const char *symbol,
                                  const occplan_kernel **kernel, occplan_error *error)
{
    TRY(occplan_read_by_format(kernels, input, error));
    for (size_t i = 0; i < kernels->items->len; i++)
        if (g_str_equal((*kernel = kernel_at(kernels, i))->symbol, symbol))
            return OCCPLAN_OK;
    return BAD_INPUT(error, "its output lacks the kernel");
}

void count_blocks(const occplan_gpu_info *gpu, form *f)
{
    const occplan_arch *arch = gpu->arch;
    if (f->launch.threads.x) {
        occplan_residency fit = occplan_residency_of(gpu, &f->launch);
        f->blocks_per_sm = fit.blocks_per_sm;
        f->occupancy = fit.occupancy;
        f->launchable = fit.launchable;
    } else {
        double warps = occplan_warps_per_sm(arch, MAX(f->launch.regs, 1));
        f->blocks_per_sm = -1;
        f->occupancy = MIN(WARP_SIZE * warps / arch->max_threads_per_sm, 1);
    }
}

/* Before CUDA 12.8, only the log has the spills. */
static occplan_status build(const job *j, occplan_error *error)
{
    form *f = j->form;
    const char *symbol = j->kernel->symbol;
    g_autoptr(GString) ptx = ptx_with_bounds(build_of(j->kernel->ptx)->source, f->bounds);
    g_autoptr(GBytes) cubin = NULL;
    g_autofree char *log = NULL;
    TRY(assemble(j->kernel->call, ptx, &cubin, &log, error));
    g_autoptr(occplan_kernels) in_cubin = occplan_kernels_new(NULL);
    g_autoptr(occplan_kernels) in_log = occplan_kernels_new(NULL);
    const occplan_kernel *built = NULL;
    const occplan_kernel *logged = NULL;
    in_cubin->keeps_code = keeps_all;
    TRY(read_kernel(in_cubin, bytes_of(cubin), symbol, &built, error));
    TRY(read_kernel(in_log, (bytes){(const uint8_t *)log, strlen(log)}, symbol, &logged, error));
    f->spill_stores = logged->spill_bytes >= 0 ? logged->spill_bytes : built->spill_bytes;
    f->stack = built->stack_bytes;
    f->code_bytes = build_of(built)->code_bytes;
    f->unlinked = build_of(built)->unlinked;
    f->launch.regs = (uint32_t)built->regs;
    f->launch.static_smem = (uint64_t)MAX(built->static_smem, 0);
    f->launch.barriers = (uint32_t)built->barriers;
    f->launch.spill_bytes = (uint64_t)MAX(f->spill_stores, 0);
    f->launch.spills_known = true;
    count_blocks(j->gpu, f);
    if (f->spill_stores > 0 && j->kernel->call.lines)
        f->sites = find_spill_sites(cubin, built);
    const machine_code *code = build_of(built)->code;
    f->instructions = code ? g_bytes_new(code->instructions.data, code->instructions.length) : NULL;
    f->cubin = g_steal_pointer(&cubin);
    return OCCPLAN_OK;
}

static void work(void *data, void *finished)
{
    job *j = data;
    occplan_error error;
    if (build(j, &error) != OCCPLAN_OK)
        j->form->refusal = g_strdup(error.message);
    g_async_queue_push(finished, j);
}

void build_forms(question *q, const tuning *t, const char *stage)
{
    g_autoptr(GAsyncQueue) finished = g_async_queue_new();
    GThreadPool *pool = g_thread_pool_new(work, finished, (int)g_get_num_processors(), TRUE, NULL);
    size_t count = 0;
    for (size_t k = 0; k < t->kernels->len; k++) {
        const tuned_kernel *kernel = t->kernels->pdata[k];
        for (size_t i = 0; i < kernel->forms->len; i++) {
            job j = {occplan_gpu_describe(t->gpu), kernel, form_at(kernel, i)};
            if (j.form->cubin || j.form->refusal || kernel->without_ptx)
                continue;
            g_thread_pool_push(pool, g_memdup2(&j, sizeof j), NULL);
            count++;
        }
    }
    for (size_t done = 0; count && done <= count; done++) {
        if (q->progress)
            q->progress(stage, done, count);
        if (done < count)
            g_free(g_async_queue_pop(finished));
    }
    g_thread_pool_free(pool, FALSE, TRUE);
}
