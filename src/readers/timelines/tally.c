#include "readers/timelines/tally.h"

#include "readers/inference.h"
#include "readers/time/accountant.h"
#include "support/arena.h"

enum {
    MOST_DIFFERENT_LAUNCHES = 500000,
    MOST_DEVICES = 4096
};

static const double MOST_NANOSECONDS = 1e18;

typedef struct {
    launch_figures figures;
    int64_t launches, timed;
    double nanoseconds;
    const occplan_kernel *kernel; /* in the end */
} total;

struct tally {
    occplan_kernels *kernels;
    const char *format;
    GHashTable *by_figures;
    GPtrArray *totals;
    GArray *gpus;        /* the different ones; the first is all unknown */
    GHashTable *devices; /* an index into those, by device number */
    total *latest;
};

static guint figures_hash(gconstpointer key)
{
    uint64_t words[sizeof(launch_figures) / sizeof(uint64_t)];
    uint64_t hash = 0;
    memcpy(words, key, sizeof words);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        hash = (hash ^ words[i]) * 1000003;
    return (guint)(hash ^ hash >> 32);
}

static gboolean figures_equal(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(launch_figures)) == 0;
}

tally *occplan_tally_new(occplan_kernels *kernels, const char *format)
{
    tally *t = g_new(tally, 1);
    *t = (tally){kernels,
                 format,
                 g_hash_table_new(figures_hash, figures_equal),
                 g_ptr_array_new_with_free_func(g_free),
                 g_array_new(FALSE, TRUE, sizeof(recorded_gpu)),
                 g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
                 NULL};
    g_array_set_size(t->gpus, 1);
    return t;
}

void occplan_tally_free(tally *t)
{
    g_hash_table_unref(t->by_figures);
    g_ptr_array_unref(t->totals);
    g_array_unref(t->gpus);
    g_hash_table_unref(t->devices);
    g_free(t);
}

static void add_to(total *sum, const total *more)
{
    sum->launches = MIN(sum->launches + more->launches, INT64_MAX / 4 / READER_MOST_KERNELS);
    sum->timed = MIN(sum->timed + more->timed, sum->launches);
    sum->nanoseconds += more->nanoseconds;
}

static occplan_status check_figures(const launch_figures *f, occplan_error *error)
{
    for (size_t axis = 0; axis < 3; axis++)
        if (MIN(f->grid[axis], MIN(f->threads[axis], f->cluster[axis])) < 0 ||
            MAX(f->grid[axis], MAX(f->threads[axis], f->cluster[axis])) > INT32_MAX)
            return BAD_INPUT(error, "no launch has such a grid, block or cluster");
    if (MAX(MAX(f->regs, f->stack), MAX(f->static_smem, f->smem)) > INT32_MAX || f->carveout > 100)
        return BAD_INPUT(error, "no launch has that many registers or that much memory");
    return OCCPLAN_OK;
}

occplan_status occplan_tally_add(tally *t, const launch_figures *figures, int64_t launches,
                                 int64_t timed, double nanoseconds, occplan_error *error)
{
    if (!(nanoseconds >= 0 && nanoseconds <= MOST_NANOSECONDS))
        return BAD_INPUT(error, "no launch takes %g ns", nanoseconds);
    total *sum = g_hash_table_lookup(t->by_figures, figures);
    if (!sum) {
        TRY(check_figures(figures, error));
        if (t->totals->len == MOST_DIFFERENT_LAUNCHES)
            return BAD_INPUT(error, "is past the limit of %d different launches",
                             MOST_DIFFERENT_LAUNCHES);
        sum = g_memdup2(&(total){.figures = *figures}, sizeof(total));
        g_hash_table_add(t->by_figures, sum);
        g_ptr_array_add(t->totals, sum);
        t->kernels->name_bytes += strlen(figures->symbol);
        TRY(occplan_kernels_check_limits(t->kernels, error));
    }
    add_to(sum, &(total){.launches = launches, .timed = timed, .nanoseconds = nanoseconds});
    t->latest = sum;
    return OCCPLAN_OK;
}

const occplan_kernel *const *occplan_tally_future_kernel(const tally *t)
{
    return &t->latest->kernel;
}

void occplan_tally_keep_times(tally *t)
{
    g_clear_pointer(&t->kernels->timeline, occplan_timeline_free);
    t->kernels->timeline = occplan_timeline_new();
}

void occplan_tally_place(tally *t, gpu_work work)
{
    work.future_kernel = occplan_tally_future_kernel(t);
    occplan_timeline_add_work(t->kernels->timeline, work);
}

occplan_status occplan_tally_device(tally *t, int64_t device, recorded_gpu gpu,
                                    occplan_error *error)
{
    if (MAX(t->gpus->len, g_hash_table_size(t->devices)) > MOST_DEVICES)
        return BAD_INPUT(error, "is past the limit of %d GPUs", MOST_DEVICES);
    size_t index = 1;
    while (index < t->gpus->len &&
           memcmp(&g_array_index(t->gpus, recorded_gpu, index), &gpu, sizeof gpu) != 0)
        index++;
    if (index == t->gpus->len)
        g_array_append_val(t->gpus, gpu);
    gpointer before = NULL;
    if (g_hash_table_lookup_extended(t->devices, &device, NULL, &before) &&
        GPOINTER_TO_SIZE(before) != index)
        index = 0;
    g_hash_table_insert(t->devices, g_memdup2(&device, sizeof device), GSIZE_TO_POINTER(index));
    return OCCPLAN_OK;
}

static size_t gpu_index(const tally *t, int64_t device)
{
    return t->gpus->len == 2 ? 1 : GPOINTER_TO_SIZE(g_hash_table_lookup(t->devices, &device));
}

static recorded_facts *describe(tally *t, occplan_kernel *kernel, const launch_figures *f,
                                size_t index)
{
    const recorded_gpu *gpu = &g_array_index(t->gpus, recorded_gpu, index);
    recorded_facts *facts = ARENA_ARRAY(t->kernels->arena, recorded_facts, 1);
    *facts = (recorded_facts){.active_clusters = f->active_clusters,
                              .smem_slack = f->smem_slack,
                              .smem_is_total = f->static_smem < 0 && f->smem >= 0};
    build_of(kernel)->recorded = facts;
    kernel->gpu = gpu->name;
    kernel->sms = gpu->sms > 0 ? gpu->sms : -1;
    if (gpu->major > 0 && gpu->major < 100 && gpu->minor >= 0 && gpu->minor < 10)
        occplan_kernel_set_target(t->kernels, kernel, (uint64_t)(10 * gpu->major + gpu->minor), "");
    kernel->grid = dims_of(f->grid);
    kernel->threads = dims_of(f->threads);
    kernel->cluster = dims_of(f->cluster);
    kernel->regs = f->regs > 0 ? f->regs : -1;
    kernel->static_smem = facts->smem_is_total ? 0 : MAX(f->static_smem, -1);
    kernel->smem = MAX(f->smem, -1);
    kernel->stack_bytes = MAX(f->stack, -1);
    kernel->carveout = MAX(f->carveout, -1);
    kernel->cluster_policy = f->cluster[0] ? f->cluster_policy : -1;
    kernel->cooperative = f->cooperative;
    occplan_infer_causes(t->kernels, kernel, f->one_warp_blocks, f->executed_carveout);
    return facts;
}

recorded_facts *occplan_tally_describe(tally *t, occplan_kernel *kernel,
                                       const launch_figures *figures)
{
    return describe(t, kernel, figures, gpu_index(t, figures->device));
}

static int by_time(gconstpointer left, gconstpointer right)
{
    const total *a = *(total *const *)left;
    const total *b = *(total *const *)right;
    if (a->nanoseconds != b->nanoseconds)
        return a->nanoseconds > b->nanoseconds ? -1 : 1;
    return (a->launches < b->launches) - (a->launches > b->launches);
}

static void account_for_timeline(occplan_kernels *kernels)
{
    timeline *times = kernels->timeline;
    for (size_t i = 0; i < times->work->len; i++) {
        gpu_work *work = &g_array_index(times->work, gpu_work, i);
        work->kernel = work->future_kernel ? *work->future_kernel : NULL;
    }
    accountant *a = occplan_accountant_new(kernels);
    occplan_accountant_take(a, times, INT64_MAX);
    g_clear_pointer(&kernels->account, occplan_account_free);
    kernels->account = occplan_accountant_finish(a);
    g_clear_pointer(&kernels->timeline, occplan_timeline_free);
}

void occplan_tally_finish(tally *t)
{
    g_autoptr(GPtrArray) merged = g_ptr_array_new();
    g_hash_table_remove_all(t->by_figures);
    for (size_t i = 0; i < t->totals->len; i++) {
        total *own = t->totals->pdata[i];
        own->figures.device = (int64_t)gpu_index(t, own->figures.device);
        total *alike = g_hash_table_lookup(t->by_figures, own);
        if (alike) {
            add_to(alike, own);
            continue;
        }
        g_hash_table_add(t->by_figures, own);
        g_ptr_array_add(merged, own);
    }
    g_ptr_array_sort(merged, by_time);
    for (size_t i = 0; i < merged->len; i++) {
        total *sum = merged->pdata[i];
        occplan_kernel *kernel = occplan_kernels_add(t->kernels, t->format, sum->figures.symbol);
        kernel->launches = sum->launches;
        kernel->microseconds = sum->timed ? sum->nanoseconds / 1e3 : -1;
        describe(t, kernel, &sum->figures, (size_t)sum->figures.device)->untimed =
            sum->launches - sum->timed;
        sum->kernel = kernel;
    }
    for (size_t i = 0; i < t->totals->len; i++) {
        total *own = t->totals->pdata[i];
        own->kernel = ((const total *)g_hash_table_lookup(t->by_figures, own))->kernel;
    }
    if (t->kernels->timeline)
        account_for_timeline(t->kernels);
}
