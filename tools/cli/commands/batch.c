/* A plan for each row of a CSV file, in constant memory. */
#include "batch_rows.h"
#include "columns.h"

enum {
    WHOLE_GPU_KEYS = 3,
    GPU_KEYS = 5,
    MOST_KEYS = 32,
    MOST_CACHED_GPUS = 256,
    COLUMNS_NAMED = 30,
    PROBLEMS_SHOWN = 5
};

typedef struct {
    cli *c;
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
    size_t planned, unsized, problems, below_gate;
} batch;

static void clear(void *data)
{
    batch *b = data;
    occplan_csv_free(b->csv);
    g_hash_table_unref(b->gpus);
    g_string_free(b->cells, TRUE);
    g_string_free(b->scaled, TRUE);
    for (size_t k = 0; k < MOST_KEYS; k++)
        g_free(b->rivals[k]);
}

static void warn_of_unread_columns(const batch *b)
{
    const occplan_csv_row *header = occplan_csv_header(b->csv);
    for (size_t i = 0, named = 0; i < header->count; i++) {
        if (named == COLUMNS_NAMED) {
            warn("more columns may be only passed through");
            return;
        }
        bool known = false;
        for (size_t k = 0; b->keys[k]; k++)
            known = known || b->columns[k].index == (int)i;
        if (!known)
            named += warn_of_unread_column(b->csv, header->fields[i], b->keys);
    }
}

/* A row's gpu, arch or device goes before all three flags, and its sms or mig before both. */
static char *rival_flag(const batch *b, size_t key)
{
    size_t first = key < WHOLE_GPU_KEYS ? 0 : key < GPU_KEYS ? WHOLE_GPU_KEYS : key;
    size_t end = key < WHOLE_GPU_KEYS ? WHOLE_GPU_KEYS : key < GPU_KEYS ? GPU_KEYS : key + 1;
    for (size_t k = first; k < end; k++) {
        g_autofree char *name = occplan_flag_name(b->keys[k]);
        if (flag(b->c, name))
            return g_steal_pointer(&name);
    }
    return NULL;
}

static occplan_status open_rows(batch *b, const char *path)
{
    for (size_t i = 0; occplan_launch_key(i); i++)
        b->keys[GPU_KEYS + i] = occplan_launch_key(i);
    TRY(occplan_csv_open(path, b->keys, &b->csv, b->c->error));
    for (size_t k = 0; b->keys[k]; k++) {
        TRY_AT(locate_column(b->csv, b->keys[k], &b->columns[k], b->c->error), b->c->error, "%s",
               path);
        if (b->columns[k].index < 0)
            continue;
        b->rivals[k] = rival_flag(b, k);
        if (k < GPU_KEYS)
            b->gpu_in_rows = true;
        else
            b->used[b->used_count++] = k;
    }
    warn_of_unread_columns(b);
    return OCCPLAN_OK;
}

/* NULL when it is empty. A size lasts until the next call. */
static const char *field(batch *b, const occplan_csv_row *row, size_t key)
{
    const occplan_csv_place *column = &b->columns[key];
    const char *text = row && column->index >= 0 ? row->fields[column->index] : "";
    while (*text == ' ')
        text++;
    if (!*text)
        return NULL;
    if (b->rivals[key] &&
        warn_of_overriding_cell(b->c, b->rivals[key],
                                occplan_csv_header(b->csv)->fields[column->index], text))
        g_clear_pointer(&b->rivals[key], g_free);
    return column->scale ? occplan_csv_with_unit(column, text, b->scaled) : text;
}

/* The row's own choice goes before the flags'. Without a row, the flags' alone. */
static occplan_status gpus_for(batch *b, const occplan_csv_row *row, GPtrArray **gpus)
{
    g_string_truncate(b->cells, 0);
    for (size_t k = 0; k < GPU_KEYS; k++)
        g_string_append_c(g_string_append(b->cells, field(b, row, k) ? field(b, row, k) : ""),
                          '\n');
    if ((*gpus = g_hash_table_lookup(b->gpus, b->cells->str)))
        return OCCPLAN_OK;
    gpu_choice choice = gpu_flags(b->c);
    gpu_choice own = {field(b, row, 0), field(b, row, 1), field(b, row, 2),
                      field(b, row, 3), field(b, row, 4), ""};
    if (own.gpu && own.arch && !b->arch_ignored)
        warn("the column 'arch' is not used where the column 'gpu' has a value");
    b->arch_ignored |= own.gpu && own.arch;
    if (names_gpu(own))
        choice = (gpu_choice){
            own.gpu, own.gpu ? NULL : own.arch, own.device, choice.sms, choice.mig, ""};
    if (own.sms || own.mig)
        choice = (gpu_choice){choice.gpu, choice.arch, choice.device, own.sms, own.mig, ""};
    occplan_gpu *gpu = NULL;
    TRY(occplan_choose_gpu(&b->c->source, choice, NULL,
                           b->flags.launch.cluster.x || occplan_csv_column(b->csv, "cluster") >= 0,
                           &gpu, b->c->error));
    if (!gpu && row)
        return BAD_INPUT(b->c->error, "gpu: is empty, and there is no --gpu to fill it in");
    *gpus = gpu ? gpu_list_new() : occplan_common_gpus(b->c->source.catalog);
    if (gpu)
        g_ptr_array_add(*gpus, gpu);
    if (g_hash_table_size(b->gpus) >= MOST_CACHED_GPUS)
        g_hash_table_remove_all(b->gpus);
    g_hash_table_insert(b->gpus, g_strdup(b->cells->str), *gpus);
    return OCCPLAN_OK;
}

static occplan_status plan_row(batch *b, const occplan_csv_row *row, row_writer *writer)
{
    occplan_error *error = b->c->error;
    TRY(occplan_csv_check_width(b->csv, row, error));
    occplan_launch given = b->flags.launch;
    for (size_t i = 0; i < b->used_count; i++) {
        const char *text = field(b, row, b->used[i]);
        if (text)
            TRY_AT(occplan_launch_set(&given, b->keys[b->used[i]], text, error), error, "%s",
                   b->keys[b->used[i]]);
    }
    GPtrArray *gpus = b->usual_gpus;
    if (b->gpu_in_rows)
        TRY(gpus_for(b, row, &gpus));
    for (size_t i = 0; i < gpus->len; i++) {
        const occplan_gpu_info *gpu = occplan_gpu_describe(gpus->pdata[i]);
        occplan_launch launch = occplan_with_block_size(gpu, &given);
        occplan_residency residency = occplan_residency_of(gpu, &launch);
        b->planned++;
        b->unsized += !given.threads.x;
        b->below_gate += !gates_allow(&b->flags.gates, &residency);
        rows_add(writer, row, gpus->pdata[i], &launch, &residency, NULL);
    }
    return OCCPLAN_OK;
}

static occplan_status plan_rows(batch *b, const char *path, FILE *out)
{
    row_writer writer = rows_begin(out, b->c->format == FORMAT_JSON, occplan_csv_header(b->csv));
    occplan_csv_row row;
    occplan_status status = OCCPLAN_OK;

    while ((status = occplan_csv_next(b->csv, &row, b->c->error)) == OCCPLAN_OK && row.count) {
        if (plan_row(b, &row, &writer) == OCCPLAN_OK)
            continue;
        rows_add(&writer, &row, NULL, NULL, NULL, b->c->error->message);
        if (b->problems++ < PROBLEMS_SHOWN)
            warn("%s: line %zu: %s", path, row.line, b->c->error->message);
    }
    rows_end(&writer);
    return status;
}

static occplan_status run(cli *c, result *r)
{
    batch *b = r->answer;
    *b = (batch){.c = c,
                 .keys = {"gpu", "arch", "device", "sms", "mig"},
                 .flags = KERNEL_SETTINGS_INIT,
                 .cells = g_string_new(NULL),
                 .scaled = g_string_new(NULL),
                 .gpus = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                               (GDestroyNotify)g_ptr_array_unref)};
    if (c->operands[1])
        return BAD_INPUT(c->error, "batch takes one file, but '%.60s' is a second", c->operands[1]);
    TRY(apply_flags(c, &b->flags));
    TRY(open_rows(b, c->operands[0]));
    return !b->gpu_in_rows || names_gpu(gpu_flags(c)) ? gpus_for(b, NULL, &b->usual_gpus)
                                                      : OCCPLAN_OK;
}

static occplan_status write_rows(cli *c, result *r, FILE *out)
{
    batch *b = r->answer;
    const char *path = c->operands[0];
    TRY(plan_rows(b, path, out));
    bool gated = gates_are_given(&b->flags.gates);
    r->no = b->below_gate > 0;
    if (gated && b->unsized)
        warn("the gate assumes the best block size for %zu row%s without `threads`", b->unsized,
             occplan_plural(b->unsized));
    if (b->below_gate)
        warn("the gate fails: %zu row%s below it", b->below_gate,
             b->below_gate == 1 ? " is" : "s are");
    if (b->problems)
        occplan_error_set(c->error, OCCPLAN_BAD_INPUT, "%s: %zu bad row%s; see the `error` column",
                          path, b->problems, occplan_plural(b->problems));
    else if (gated && !b->planned)
        return BAD_INPUT(c->error, "%s: the gate has no row to judge", path);
    r->spoilt = b->problems > 0;
    return OCCPLAN_OK;
}

/* clang-format off */
const command batch_command = {
    .name = "batch",
    .operands = "FILE.csv",
    .summary = "plan each row of a CSV file whose columns are named after the launch flags",
    .examples =
        "  occplan batch launches.csv --gpu a100\n",
    .options = {gpu_options, launch_options, block_gate_options, output_options},
    .answer_size = sizeof(batch),
    .run = run,
    .clear = clear,
    .write = write_rows,
    .reads_as_it_writes = true,
    .only_formats = "batch writes CSV, or JSON with --json",
};
/* clang-format on */
