/* Which kernels of a run to tune, and from which of their captures. */
#include "answers/tune/trial.h"

#include "answers/time/recording.h"
#include "readers/formats.h"
#include "recorder/run.h"

#include <elf.h>
#include <math.h>

static const double LEAST_SHARE = 0.01;
static const double WORTH_IF_UNCHANGED = 0.05; /* such a launch cannot verify a form */

static GPtrArray *open_captures(const char *folder)
{
    GPtrArray *captures = g_ptr_array_new_with_free_func((GDestroyNotify)capture_free);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        capture *c = g_str_has_prefix(name, CAPTURE_PREFIX) ? capture_open(path) : NULL;
        if (c)
            g_ptr_array_add(captures, c);
    }
    return captures;
}

static int by_share(gconstpointer left, gconstpointer right)
{
    double a = (*(tuned_kernel *const *)left)->share, b = (*(tuned_kernel *const *)right)->share;
    return (a < b) - (a > b);
}

static void list_kernels(survey *s, GPtrArray *kernels)
{
    g_autoptr(GHashTable) by_symbol = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < s->recording->usages->len; i++) {
        const occplan_usage *u = &usage_at(s->recording, i)->public;
        const char *symbol = u->cell->kernel->symbol;
        tuned_kernel *k = g_hash_table_lookup(by_symbol, symbol);
        if (!k) {
            g_ptr_array_add(kernels, k = tuned_kernel_new(s, symbol));
            g_hash_table_insert(by_symbol, (void *)symbol, k);
        }
        k->share += MAX(u->share, 0);
        if (u->library && !s->pattern)
            k->skipped = occplan_survey_text(
                s, "It is %s's, so it is tuned only when --kernel names it.", u->library);
    }
    g_ptr_array_sort(kernels, by_share);
}

/* The program's launches with the sizes of a capture. */
typedef struct {
    const cell *cell; /* the costliest */
    const occplan_finding *advice;
    int64_t launches;
    double microseconds, share;
    uint32_t largest_block; /* of its other launches; 0 if all blocks are alike */
} kin;

static kin kin_of(const survey *s, const tuned_kernel *k, const journal_request *request)
{
    kin found = {0};
    uint64_t threads = (uint64_t)request->threads[0] * request->threads[1] * request->threads[2];
    for (size_t i = 0; i < s->recording->usages->len; i++) {
        const usage *u = usage_at(s->recording, i);
        const occplan_kernel *launched = u->public.cell->kernel;
        if (!g_str_equal(launched->symbol, k->symbol))
            continue;
        if (dim_count(launched->threads) != threads)
            found.largest_block = (uint32_t)MAX(found.largest_block, dim_count(launched->threads));
        if (!has_sizes_of(launched, request))
            continue;
        found.advice = found.cell ? found.advice : u->public.advice;
        found.cell = found.cell ? found.cell : cell_at(s->listed, u->index);
        found.launches += launched->launches - build_of(launched)->recorded->untimed;
        found.microseconds += MAX(launched->microseconds, 0);
        found.share += MAX(u->public.share, 0);
    }
    return found;
}

/* The time that it stands for, less the further its own time is from the usual one. */
static double worth_of(const capture *c, kin like)
{
    double off = 1e-3 * (double)c->header.nanoseconds * (double)like.launches / like.microseconds;
    if (c->header.state != CAPTURE_WHOLE || !like.cell || !isnormal(off))
        return 0;
    return like.microseconds * MIN(off, 1 / off) * (c->header.changed ? 1 : WORTH_IF_UNCHANGED);
}

static const char *why_not_captured(survey *s, const capture *c)
{
    static const char *const reasons[CAPTURE_STATE_COUNT] = {
        [CAPTURE_UNFINISHED] = "No launch of it was captured. One in a graph cannot be.",
        [CAPTURE_WHOLE] = "The launch that was captured has no recorded time.",
        [CAPTURE_OLD_DRIVER] = "Capturing needs a driver for CUDA 12.5 or later.",
        [CAPTURE_GPU_BUSY] = "The GPU did not come to rest before its launch.",
        [CAPTURE_ENDLESS] = "It did not end in time, and may wait for the host or another kernel.",
        [CAPTURE_GPU_ERROR] = "CUDA reported an error while it was captured.",
        [CAPTURE_NO_CODE] = "The program loaded its code in a way that was not seen.",
        [CAPTURE_MANAGED] = "It can reach managed memory, whose speed a replay would not show."};
    if (!c || c->header.state != CAPTURE_NO_ROOM)
        return reasons[c ? c->header.state : CAPTURE_UNFINISHED];
    g_autofree char *size = g_format_size(c->header.needed);
    return occplan_survey_text(s,
                               "There was no room for its capture of at least %s. Set TMPDIR to a "
                               "folder with twice that free, and check `ulimit -f`.",
                               size);
}

static bool is_the_kernel(void *k, const char *symbol)
{
    return g_str_equal(((const tuned_kernel *)k)->symbol, symbol);
}

static void read_code(survey *s, tuned_kernel *k, const capture *c, const occplan_gpu *gpu)
{
    s->wants_ptx = true;
    s->keeps_code = is_the_kernel;
    s->chooser = k;
    survey_input *input = occplan_survey_add_input(s, "its code", gpu);
    occplan_error error;
    k->without_ptx = "Its code has no PTX.";
    if (occplan_read_bytes(input->kernels,
                           (bytes){capture_at(c, c->header.code), c->header.code.size}, input->path,
                           &error) != OCCPLAN_OK) {
        k->without_ptx = occplan_survey_text(s, "The PTX cannot be read from %s.", error.message);
        return;
    }
    g_autoptr(GArray) families = occplan_survey_families(s, input);
    for (size_t i = 0; i < families->len; i++)
        if (is_the_kernel(k, g_array_index(families, family, i).builds[0]->symbol))
            k->without_ptx = take_builds(s, k, &g_array_index(families, family, i), gpu);
    if (!k->ptx && memcmp(capture_at(c, c->header.code), ELFMAG, SELFMAG) == 0)
        k->without_ptx =
            "It was loaded as a cubin, which has no PTX. Load PTX or a fatbin instead; "
            "with CuPy, set CUPY_COMPILE_WITH_PTX=1.";
    if (!k->ptx)
        return;
    g_autofree char *place = ptx_place(build_of(k->ptx)->source);
    k->place = place ? occplan_survey_text(s, "%s", place) : NULL;
    k->freedom = freedom_of(build_of(k->ptx)->source);
}

/* cudaFuncSetCacheConfig acts as a hint does, and gives way to one. */
static int32_t hint_of(const capture_header *header, int32_t inferred)
{
    const int32_t by_config[] = {inferred, 100, 0, 50};
    return header->request.carveout >= 0 ? header->request.carveout
           : header->facts.carveout >= 0
               ? header->facts.carveout
               : by_config[header->cache_config % G_N_ELEMENTS(by_config)];
}

static void add_original(tuning *t, tuned_kernel *k, const capture *c, const outcome *as_run)
{
    occplan_launch launch = as_run->launch;
    launch.carveout = hint_of(&c->header, launch.carveout);
    launch.launch_bounds = (uint32_t)MAX(k->ptx ? k->ptx->launch_bounds : 0, 0);
    launch.no_opt_in = 0;
    form *original = form_new("original", &launch, (kernel_bounds){0});
    original->spill_stores = k->shipped ? k->shipped->spill_bytes : -1;
    original->stack = c->header.facts.local_bytes;
    count_blocks(occplan_gpu_describe(t->gpu), original);
    add_form(k, original);
}

/* Capturing leaves the caches cold, so those launches count only if there are no others. */
static double usual_microseconds(tuned_kernel *k, const capture *chosen, kin like,
                                 const GPtrArray *captures)
{
    const journal_request *sizes = &chosen->header.request;
    kin others = like;
    for (size_t i = 0; i < captures->len; i++) {
        const capture *c = captures->pdata[i];
        const journal_request *its = &c->header.request;
        if (c->header.nanoseconds && is_the_kernel(k, capture_at(c, c->header.symbol)) &&
            its->smem == sizes->smem && memcmp(its->grid, sizes->grid, sizeof its->grid) == 0 &&
            memcmp(its->threads, sizes->threads, sizeof its->threads) == 0) {
            others.launches--;
            others.microseconds -= 1e-3 * (double)c->header.nanoseconds;
        }
    }
    like = others.launches > 0 && others.microseconds > 0 ? others : like;
    return like.microseconds / (double)like.launches;
}

static void take_capture(survey *s, tuning *t, tuned_kernel *k, const GPtrArray *captures)
{
    const capture *best = NULL;
    kin like = {0};
    double most = -1;
    for (size_t i = 0; i < captures->len; i++) {
        const capture *c = captures->pdata[i];
        if (!is_the_kernel(k, capture_at(c, c->header.symbol)))
            continue;
        kin others = kin_of(s, k, &c->header.request);
        if (worth_of(c, others) > most)
            best = c, like = others, most = worth_of(c, others);
    }
    const outcome *as_run = like.cell ? like.cell->outcome : NULL;
    if (most <= 0 || !as_run) {
        k->skipped =
            most <= 0 ? why_not_captured(s, best) : "Its GPU is unknown. Give it in --catalog.";
        return;
    }
    t->gpu = t->gpu ? t->gpu : as_run->gpu;
    if (!g_str_equal(occplan_gpu_describe(t->gpu)->name, occplan_gpu_describe(as_run->gpu)->name)) {
        k->skipped = "It ran on another kind of GPU. Choose it with --kernel.";
        return;
    }
    k->capture = best;
    k->advice = like.advice;
    k->launches = like.launches;
    k->microseconds = usual_microseconds(k, best, like, captures);
    k->captured_share = like.share;
    k->largest_block = like.largest_block;
    read_code(s, k, best, t->gpu);
    add_original(t, k, best, as_run);
}

void choose_captures(question *q, tuning *t, const char *folder, size_t most)
{
    survey *s = q->survey;
    const GPtrArray *captures = KEEP(q, open_captures(folder), g_ptr_array_unref);
    list_kernels(s, t->kernels);
    size_t chosen = 0;
    EACH_KERNEL(k, t)
    {
        if (k->skipped)
            continue;
        if (chosen++ >= most ||
            (k->share < LEAST_SHARE && !s->pattern && !flag(q, "top") && chosen > 1))
            k->skipped = "Others take more of the time. Choose with --kernel, or raise --top.";
        else
            take_capture(s, t, k, captures);
    }
    if (!t->gpu && s->listed->len)
        t->gpu = cell_at(s->listed, 0)->public.gpu;
}
