/* The file of `occplan run --save`; docs/formats.md describes it. */
#include "advice/findings.h"
#include "readers/json_stream.h"
#include "readers/time/account_json.h"
#include "readers/timelines/gaps.h"
#include "readers/timelines/tally.h"
#include "support/arena.h"
#include "support/text.h"

enum {
    MOST_REFUSALS = 1 << 18
};

static const uint64_t MOST_LAUNCHES = UINT64_C(1) << 40;

static const struct {
    const char *spelling;
    finding_code code;
    const char *message, *fix;
} gaps[] = {
#define GAP(constant, spelling, code, message, fix) {spelling, CODE_##code, message, fix},
#include "readers/timelines/gaps.def"
#undef GAP
};

const char *occplan_gap_spelling(run_gap gap)
{
    return gaps[gap].spelling;
}

/* A refusal waits for the list of GPUs, which may come after it. */
typedef struct {
    launch_figures figures;
    occplan_failure facts;
    int64_t launches;
} refusal;

typedef struct {
    counted_part part;
    const occplan_kernel *const *kernel;
} future_part;

typedef struct {
    occplan_kernels *kernels;
    tally *tally;
    GArray *refusals, *parts;
    time_account *account;
    int64_t gpus;
    bool noted[GAP_COUNT];
} run;

/* Leaves `*value` alone when the key is missing or null. */
static occplan_status read_integer(const json_t *entry, const char *key, int64_t least,
                                   int64_t most, int64_t *value, occplan_error *error)
{
    const json_t *given = json_object_get(entry, key);
    if (!given || json_is_null(given))
        return OCCPLAN_OK;
    if (!json_is_integer(given) || json_integer_value(given) < least ||
        json_integer_value(given) > most)
        return BAD_INPUT(error, "%s: expected a whole number from %" PRId64 " to %" PRId64, key,
                         least, most);
    *value = json_integer_value(given);
    return OCCPLAN_OK;
}

#define READ(key, most, value) TRY(read_integer(entry, key, 0, (int64_t)(most), value, error))

static occplan_status read_dims(const json_t *entry, const char *key, int64_t dims[3],
                                occplan_error *error)
{
    const json_t *given = json_object_get(entry, key);
    if (given && json_array_size(given) != 3)
        return BAD_INPUT(error, "%s: expected [x, y, z]", key);
    for (size_t axis = 0; given && axis < 3; axis++)
        TRY(occplan_json_integer(json_array_get(given, axis), key, 0, UINT32_MAX,
                                 (uint64_t *)&dims[axis], error));
    return OCCPLAN_OK;
}

static occplan_status read_text(run *r, const json_t *entry, const char *key, const char **text,
                                occplan_error *error)
{
    const json_t *given = json_object_get(entry, key);
    if (!json_is_string(given) || json_string_length(given) > READER_LONGEST_NAME)
        return BAD_INPUT(error, "%s: expected a text of at most %d bytes", key,
                         READER_LONGEST_NAME);
    *text = occplan_kernels_keep(r->kernels, json_string_value(given));
    return OCCPLAN_OK;
}

static occplan_status read_figures(run *r, const json_t *entry, launch_figures *f,
                                   occplan_error *error)
{
    TRY(read_text(r, entry, "symbol", &f->symbol, error));
    TRY(read_dims(entry, "grid", f->grid, error));
    TRY(read_dims(entry, "threads", f->threads, error));
    TRY(read_dims(entry, "cluster", f->cluster, error));
    READ("gpu", INT32_MAX, &f->device);
    READ("regs", INT32_MAX, &f->regs);
    READ("static_smem", INT32_MAX, &f->static_smem);
    READ("smem", UINT32_MAX, &f->smem);
    READ("stack", INT32_MAX, &f->stack);
    READ("carveout", 100, &f->carveout);
    READ("cluster_policy", OCCPLAN_CLUSTER_BALANCE, &f->cluster_policy);
    READ("cooperative", 1, &f->cooperative);
    READ("executed_carveout", INT32_MAX, &f->executed_carveout);
    READ("active_clusters", INT32_MAX, &f->active_clusters);
    READ("one_warp_blocks", INT32_MAX, &f->one_warp_blocks);
    return OCCPLAN_OK;
}

static occplan_status read_launch(run *r, const json_t *entry, occplan_error *error)
{
    launch_figures f = LAUNCH_FIGURES_INIT;
    int64_t launches = 1;
    int64_t untimed = 0;
    int64_t nanoseconds = -1;
    TRY(read_figures(r, entry, &f, error));
    TRY(read_integer(entry, "launches", 1, (int64_t)MOST_LAUNCHES, &launches, error));
    READ("untimed", launches, &untimed);
    READ("nanoseconds", INT64_MAX, &nanoseconds);
    int64_t timed = nanoseconds < 0 ? 0 : launches - untimed;
    TRY(occplan_tally_add(r->tally, &f, launches, timed, (double)MAX(nanoseconds, 0), error));
    future_part read = {.part.all = {(double)timed, (double)nanoseconds / 1e3, -1},
                        .kernel = occplan_tally_future_kernel(r->tally)};
    TRY(occplan_read_part(entry, &read.part, error));
    if (timed)
        g_array_append_val(r->parts, read);
    return OCCPLAN_OK;
}

static occplan_status read_time(run *r, const json_t *entry, occplan_error *error)
{
    GArray *gpus = r->account->gpus;
    if (gpus->len == MOST_TIMED_GPUS)
        return BAD_INPUT(error, "is past the limit of %d GPUs", MOST_TIMED_GPUS);
    g_array_set_size(gpus, gpus->len + 1);
    return occplan_read_gpu_time(r->kernels, entry, &g_array_index(gpus, gpu_time, gpus->len - 1),
                                 error);
}

static occplan_status read_refusal(run *r, const json_t *entry, occplan_error *error)
{
    refusal read = {LAUNCH_FIGURES_INIT, OCCPLAN_FAILURE_INIT, 1};
    int64_t built[3] = {0};
    if (r->refusals->len == MOST_REFUSALS)
        return BAD_INPUT(error, "is past the limit of %d different refusals", MOST_REFUSALS);
    TRY(read_figures(r, entry, &read.figures, error));
    TRY(read_text(r, entry, "call", &read.facts.call, error));
    TRY(read_dims(entry, "built_cluster", built, error));
    TRY(read_integer(entry, "launches", 1, (int64_t)MOST_LAUNCHES, &read.launches, error));
    TRY(read_integer(entry, "value", INT32_MIN, INT32_MAX, &read.facts.value, error));
    READ("error", INT32_MAX, &read.facts.error);
    READ("attribute", INT32_MAX, &read.facts.attribute);
    READ("max_threads", INT32_MAX, &read.facts.max_threads);
    READ("max_smem", INT32_MAX, &read.facts.max_smem);
    READ("large_clusters", 1, &read.facts.large_clusters);
    read.facts.built_cluster = dims_of(built);
    g_array_append_val(r->refusals, read);
    return OCCPLAN_OK;
}

static occplan_status read_gpu(run *r, const json_t *entry, occplan_error *error)
{
    recorded_gpu gpu = {0};
    TRY(read_text(r, entry, "name", &gpu.name, error));
    READ("major", 99, &gpu.major);
    READ("minor", 9, &gpu.minor);
    READ("sms", INT32_MAX, &gpu.sms);
    return occplan_tally_device(r->tally, r->gpus++, gpu, error);
}

static occplan_status read_gap(run *r, const json_t *entry, occplan_error *error)
{
    const char *kind = NULL;
    int64_t status = 0;
    TRY(read_text(r, entry, "kind", &kind, error));
    READ("status", INT32_MAX, &status);
    size_t gap = 0;
    while (gap < GAP_COUNT && !g_str_equal(gaps[gap].spelling, kind))
        gap++;
    if (gap == GAP_COUNT)
        return BAD_INPUT(error, "kind: '%.60s' is unknown; it may need a newer occplan", kind);
    if (r->noted[gap])
        return OCCPLAN_OK;
    r->noted[gap] = true;
    r->kernels->loses_times |= GAPS_THAT_LOSE_TIMES >> gap & 1;
    occplan_findings *findings = r->kernels->findings;
    occplan_finding *finding =
        occplan_findings_add(findings, gaps[gap].code, OCCPLAN_CERTAIN, "%s", gaps[gap].message);
    finding->fix = gaps[gap].fix;
    if (status)
        finding->evidence =
            occplan_findings_text(findings, "NVIDIA's library returned %" PRId64 ".", status);
    return OCCPLAN_OK;
}

static occplan_status read_entry(void *data, const char *list, json_t *entry, occplan_error *error)
{
    return (g_str_equal(list, "launches")  ? read_launch
            : g_str_equal(list, "refused") ? read_refusal
            : g_str_equal(list, "time")    ? read_time
            : g_str_equal(list, "gpus")    ? read_gpu
                                           : read_gap)(data, entry, error);
}

static void add_refusals(run *r)
{
    r->kernels->refused = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < r->refusals->len; i++) {
        const refusal *read = &g_array_index(r->refusals, refusal, i);
        occplan_kernel *kernel =
            occplan_kernels_add_to(r->kernels->refused, r->kernels, "run", read->figures.symbol);
        kernel->launches = read->launches;
        recorded_facts *facts = occplan_tally_describe(r->tally, kernel, &read->figures);
        facts->refusal = arena_copy(r->kernels->arena, &read->facts, sizeof read->facts);
        kernel->static_smem = read->figures.static_smem;
    }
}

static void add_parts(run *r)
{
    for (size_t i = 0; i < r->parts->len; i++) {
        future_part *read = &g_array_index(r->parts, future_part, i);
        read->part.kernel = *read->kernel;
        occplan_account_add_part(r->account, &read->part);
    }
}

static occplan_status check_format(const json_t *root, occplan_error *error)
{
    return occplan_json_check_format(root, "occplan-run", RUN_FILE_VERSION, error);
}

static bool is_run(bytes input)
{
    g_autofree char *head = occplan_decode_head(input.data, input.length);
    return *g_strchug(head) == '{' && strstr(head, "\"occplan-run\"");
}

static occplan_status read_run(occplan_kernels *kernels, bytes input, occplan_error *error)
{
    static const char *const lists[] = {"gpus", "gaps", "launches", "refused", "time", NULL};
    static const char *const skipped[] = {NULL};
    g_autoptr(json_t) root = NULL;
    g_autoptr(tally) launches = occplan_tally_new(kernels, "run");
    g_autoptr(GArray) refusals = g_array_new(FALSE, FALSE, sizeof(refusal));
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(future_part));
    g_autoptr(time_account) account = occplan_account_new();
    run r = {kernels, launches, refusals, parts, .account = account};
    TRY(occplan_json_stream(kernels->path, input,
                            &(json_visitor){lists, skipped, read_entry, &r, check_format}, &root,
                            error));
    TRY(check_format(root, error));
    for (const char *const *list = lists; *list; list++)
        if (!json_is_array(json_object_get(root, *list)) &&
            (json_object_get(root, *list) || !g_str_equal(*list, "time")))
            return BAD_INPUT(error, "%s: expected a list", *list);
    TRY(read_integer(root, "calls", 0, INT64_MAX, (int64_t *)&account->host_events, error));
    occplan_tally_finish(launches);
    add_refusals(&r);
    if (account->gpus->len && parts->len && !kernels->account) {
        add_parts(&r);
        kernels->account = g_steal_pointer(&account);
    }
    return OCCPLAN_OK;
}

const kernel_format occplan_run_format = {"a saved run", is_run, read_run};
