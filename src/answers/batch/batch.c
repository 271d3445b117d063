#include "answers/batch/batch.h"

#include "answers/answers.h"
#include "answers/batch/columns.h"
#include "answers/batch/summaries.h"
#include "support/names.h"

enum {
    WHOLE_GPU_KEYS = 3,
    GPU_KEYS = 5,
    MOST_KEYS = 32,
    MOST_CACHED_GPUS = 256,
    COLUMNS_NAMED = 30,
    PROBLEMS_SHOWN = 5
};

typedef struct {
    batch public;
    question *q;
    answer *verdict;
    occplan_csv *csv;
    const char *keys[MOST_KEYS]; /* the GPU's, then the launch's */
    occplan_csv_place columns[MOST_KEYS];
    char *rivals[MOST_KEYS]; /* the flag that a column would override, until that has been said */
    size_t used[MOST_KEYS], used_count; /* the launch's keys that have a column */
    bool gpu_in_rows, arch_ignored;
    kernel_settings flags;
    GHashTable *gpus; /* a list of GPUs by the cells that chose it */
    GPtrArray *usual_gpus;
    GString *cells, *scaled;
    size_t planned, unsized, problems, below_gate, unjudged, left_out;
    summaries summaries;
} batching;

static void clear(void *data)
{
    batching *b = data;
    occplan_csv_free(b->csv);
    g_hash_table_unref(b->gpus);
    g_string_free(b->cells, TRUE);
    g_string_free(b->scaled, TRUE);
    for (size_t k = 0; k < MOST_KEYS; k++)
        g_free(b->rivals[k]);
}

static void warn_of_unread_columns(const batching *b)
{
    const occplan_csv_row *header = occplan_csv_header(b->csv);
    for (size_t i = 0, named = 0; i < header->count; i++) {
        if (named == COLUMNS_NAMED) {
            warn(b->q, "more columns may be only passed through");
            return;
        }
        bool known = false;
        for (size_t k = 0; b->keys[k]; k++)
            known = known || b->columns[k].index == (int)i;
        if (!known)
            named += warn_of_unread_column(b->q, b->csv, header->fields[i], b->keys);
    }
}

/* A row's gpu, arch or device goes before all three flags, and its sms or mig before both. */
static char *rival_flag(const batching *b, size_t key)
{
    size_t first = key < WHOLE_GPU_KEYS ? 0 : key < GPU_KEYS ? WHOLE_GPU_KEYS : key;
    size_t end = key < WHOLE_GPU_KEYS ? WHOLE_GPU_KEYS : key < GPU_KEYS ? GPU_KEYS : key + 1;
    for (size_t k = first; k < end; k++) {
        g_autofree char *name = occplan_flag_name(b->keys[k]);
        if (flag(b->q, name))
            return g_steal_pointer(&name);
    }
    return NULL;
}

static occplan_status open_rows(batching *b, const char *path)
{
    for (size_t i = 0; occplan_launch_key(i); i++)
        b->keys[GPU_KEYS + i] = occplan_launch_key(i);
    TRY(occplan_csv_open(path, b->keys, &b->csv, b->q->error));
    for (size_t k = 0; b->keys[k]; k++) {
        TRY_AT(locate_column(b->q, b->csv, b->keys[k], &b->columns[k]), b->q->error, "%s", path);
        if (b->columns[k].index < 0)
            continue;
        b->rivals[k] = rival_flag(b, k);
        if (k < GPU_KEYS)
            b->gpu_in_rows = true;
        else
            b->used[b->used_count++] = k;
    }
    b->summaries.column = b->used_count ? b->columns[b->used[0]].index : -1;
    warn_of_unread_columns(b);
    return OCCPLAN_OK;
}

/* NULL when it is empty. A size lasts until the next call. */
static const char *field(batching *b, const occplan_csv_row *row, size_t key)
{
    const occplan_csv_place *column = &b->columns[key];
    const char *text = row && column->index >= 0 ? row->fields[column->index] : "";
    while (*text == ' ')
        text++;
    if (!*text)
        return NULL;
    if (b->rivals[key] &&
        warn_of_overriding_cell(b->q, b->rivals[key],
                                occplan_csv_header(b->csv)->fields[column->index], text))
        g_clear_pointer(&b->rivals[key], g_free);
    return column->scale ? occplan_csv_with_unit(column, text, b->scaled) : text;
}

/* The row's own choice goes before the flags'. Without a row, the flags' alone. */
static occplan_status gpus_for(batching *b, const occplan_csv_row *row, GPtrArray **gpus)
{
    g_string_truncate(b->cells, 0);
    for (size_t k = 0; k < GPU_KEYS; k++)
        g_string_append_c(g_string_append(b->cells, field(b, row, k) ? field(b, row, k) : ""),
                          '\n');
    if ((*gpus = g_hash_table_lookup(b->gpus, b->cells->str)))
        return OCCPLAN_OK;
    gpu_choice choice = gpu_flags(b->q);
    gpu_choice own = {field(b, row, 0), field(b, row, 1), field(b, row, 2),
                      field(b, row, 3), field(b, row, 4), ""};
    if (own.gpu && own.arch && !b->arch_ignored)
        warn(b->q, "the column 'arch' is not used where the column 'gpu' has a value");
    b->arch_ignored |= own.gpu && own.arch;
    if (names_gpu(own))
        choice = (gpu_choice){
            own.gpu, own.gpu ? NULL : own.arch, own.device, choice.sms, choice.mig, ""};
    if (own.sms || own.mig)
        choice = (gpu_choice){choice.gpu, choice.arch, choice.device, own.sms, own.mig, ""};
    occplan_gpu *gpu = NULL;
    TRY(occplan_choose_gpu(&b->q->source, choice, NULL,
                           b->flags.launch.cluster.x || occplan_csv_column(b->csv, "cluster") >= 0,
                           &gpu, b->q->error));
    if (!gpu && row)
        return BAD_INPUT(b->q->error, "gpu: is empty, and there is no --gpu to fill it in");
    *gpus = gpu_or_common(b->q->source.catalog, gpu);
    if (g_hash_table_size(b->gpus) >= MOST_CACHED_GPUS)
        g_hash_table_remove_all(b->gpus);
    g_hash_table_insert(b->gpus, g_strdup(b->cells->str), *gpus);
    return OCCPLAN_OK;
}

static void apply_gate(batching *b, const occplan_gpu_info *gpu, const occplan_launch *given,
                       const occplan_residency *residency)
{
    if (!gates_allow(&b->flags.gates, residency))
        b->below_gate++;
    else
        b->unjudged += occplan_gates_rest_on_regs(&b->flags.gates, gpu, given);
}

/* NULL when something else chooses the row's GPU. */
static const char *arch_of(batching *b, const occplan_csv_row *row)
{
    return field(b, row, 0) || field(b, row, 2) ? NULL
           : field(b, row, 1)                   ? field(b, row, 1)
                                                : flag(b->q, "arch");
}

static occplan_status plan_row(batching *b, const occplan_csv_row *row, row_taker *take,
                               void *taker)
{
    occplan_error *error = b->q->error;
    TRY(occplan_csv_check_width(b->csv, row, error));
    occplan_launch given = b->flags.launch;
    for (size_t i = 0; i < b->used_count; i++) {
        const char *text = field(b, row, b->used[i]);
        if (text)
            TRY_AT(occplan_launch_set(&given, b->keys[b->used[i]], text, error), error, "%s",
                   b->keys[b->used[i]]);
    }
    given.plain_target = given.static_smem && occplan_is_plain_target(arch_of(b, row));
    GPtrArray *gpus = b->usual_gpus;
    if (b->gpu_in_rows)
        TRY(gpus_for(b, row, &gpus));
    for (size_t i = 0; i < gpus->len; i++) {
        const occplan_gpu_info *gpu = occplan_gpu_describe(gpus->pdata[i]);
        occplan_launch launch = occplan_with_block_size(gpu, &given);
        occplan_residency residency = occplan_residency_of(gpu, &launch);
        b->planned++;
        b->unsized += !given.threads.x;
        apply_gate(b, gpu, &given, &residency);
        g_autoptr(occplan_plan) plan = NULL;
        if (b->q->for_json)
            TRY(occplan_plan_launch(gpus->pdata[i], &launch, &plan, error));
        take(taker, &(batch_row){row, gpus->pdata[i], &launch, &residency, plan, NULL});
    }
    return OCCPLAN_OK;
}

static occplan_status judge(batching *b, const char *path)
{
    bool gated = gates_are_given(&b->flags.gates);
    b->verdict->no = b->below_gate || b->unjudged;
    if (gated && b->unsized)
        warn(b->q, "the gate assumes the best block size for %zu row%s without `threads`",
             b->unsized, occplan_plural(b->unsized));
    if (b->below_gate)
        warn(b->q, "the gate fails: %zu row%s below it", b->below_gate,
             b->below_gate == 1 ? " is" : "s are");
    if (b->unjudged)
        warn(b->q,
             "the gate cannot be judged for %zu row%s without `regs`: whether it passes depends on "
             "the "
             "registers",
             b->unjudged, occplan_plural(b->unjudged));
    if (b->problems)
        occplan_error_set(b->q->error, OCCPLAN_BAD_INPUT,
                          "%s: %zu bad row%s; see the `error` column", path, b->problems,
                          occplan_plural(b->problems));
    else if (gated && !b->planned)
        return BAD_INPUT(b->q->error, "%s: the gate has no row to judge", path);
    b->verdict->spoilt = b->problems > 0;
    return OCCPLAN_OK;
}

static occplan_status plan_rows(const batch *rows, row_taker *take, void *taker)
{
    batching *b = (batching *)rows;
    const char *path = b->q->operands[0];
    for (occplan_csv_row row;;) {
        TRY(occplan_csv_next(b->csv, &row, b->q->error));
        if (!row.count)
            return judge(b, path);
        const char *label = summary_label(&b->summaries, &row);
        if (label && b->left_out++ < PROBLEMS_SHOWN)
            warn(b->q, "%s: line %zu: '%.40s' sums up other rows, and is left out", path, row.line,
                 label);
        if (label || plan_row(b, &row, take, taker) == OCCPLAN_OK)
            continue;
        take(taker, &(batch_row){.input = &row, .problem = b->q->error->message});
        if (b->problems++ < PROBLEMS_SHOWN)
            warn(b->q, "%s: line %zu: %s", path, row.line, b->q->error->message);
    }
}

occplan_status ask_batch(question *q, answer *a)
{
    batching *b = KEEP_NEW(q, batching, 1);
    *b = (batching){.q = q,
                    .verdict = a,
                    .keys = {"gpu", "arch", "device", "sms", "mig"},
                    .flags = KERNEL_SETTINGS_INIT,
                    .cells = g_string_new(NULL),
                    .scaled = g_string_new(NULL),
                    .gpus = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                  (GDestroyNotify)g_ptr_array_unref)};
    a->result = KEEP(q, b, clear);
    if (q->operands[1])
        return BAD_INPUT(q->error, "batch takes one file, but '%.60s' is a second", q->operands[1]);
    TRY(apply_flags(q, &b->flags));
    TRY(open_rows(b, q->operands[0]));
    b->public = (batch){occplan_csv_header(b->csv), plan_rows};
    return !b->gpu_in_rows || names_gpu(gpu_flags(q)) ? gpus_for(b, NULL, &b->usual_gpus)
                                                      : OCCPLAN_OK;
}
