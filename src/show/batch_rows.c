#include "show/batch_rows.h"

#include "show/document/posting.h"

#include <unistd.h>

enum {
    FLUSH_BYTES = 1 << 16,
    MOST_REMEMBERED = 1 << 16
};

typedef struct {
    FILE *out;
    const occplan_csv_row *header;
    GString *pending;
    GHashTable *written; /* the results so far, as text */
    bool on_terminal;
    char block_sizes[1025][5]; /* likewise */
} row_writer;

static void flush(row_writer *w)
{
    disarm_commands(w->pending);
    fwrite(w->pending->str, 1, w->pending->len, w->out);
    g_string_truncate(w->pending, 0);
}

static void add_field(row_writer *w, const char *text, char ending)
{
    if (w->on_terminal) {
        g_autoptr(document) scratch = doc_new(FORMAT_TEXT);
        occplan_csv_append_field(w->pending, doc_text(scratch, "%s", text));
    } else {
        occplan_csv_append_field(w->pending, text);
    }
    g_string_append_c(w->pending, ending);
}

/* A row's results but for its block size and waves. Few rows have theirs to themselves. */
typedef struct {
    uint64_t concurrent_blocks; /* UINT64_MAX without an SM count */
    double occupancy;
    uint32_t launchable, blocks_per_sm, api_blocks_per_sm, max_threads_per_block, carveout_bytes,
        limiters;
} figures;

/* printf would take most of the time of a row, so each text is made once. */
typedef struct {
    figures figures;
    GString *text;
    size_t waves_at;
} written;

static guint figures_hash(gconstpointer key)
{
    const figures *f = key;
    return ((guint)(f->occupancy * 4096) * 131 + f->limiters) * 1031 + f->max_threads_per_block +
           f->carveout_bytes * 33 + (guint)f->concurrent_blocks * 7919;
}

static gboolean figures_equal(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(figures)) == 0;
}

static void written_free(gpointer data)
{
    g_string_free(((written *)data)->text, TRUE);
    g_free(data);
}

/* To six decimals, without the zeros at the end. */
static void append_fraction(GString *out, double value)
{
    char text[32];
    int length = snprintf(text, sizeof text, value > 1e12 ? "%.6g" : "%.6f", value);
    while (value <= 1e12 && text[length - 1] == '0' && text[length - 2] != '.')
        length--;
    g_string_append_len(out, text, length);
}

static written *write_figures(const figures *f)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, ",%s,%u,%u,", f->launchable ? "true" : "false", f->blocks_per_sm,
                    f->api_blocks_per_sm);
    if (f->concurrent_blocks != UINT64_MAX)
        g_string_append_printf(text, "%" PRIu64, f->concurrent_blocks);
    append_fraction(g_string_append_c(text, ','), f->occupancy);
    g_string_append_printf(text, ",%u,", f->max_threads_per_block);
    written *made = g_memdup2(&(written){*f, text, text->len}, sizeof *made);
    g_string_append_printf(text, ",%u,", f->carveout_bytes);
    for (uint32_t left = f->limiters; left; left &= left - 1)
        g_string_append_printf(text, "%s%c",
                               occplan_resource_name((occplan_resource)__builtin_ctz(left)),
                               left & (left - 1) ? '+' : ',');
    g_string_append_c(text, '\n');
    return made;
}

static void add_block_size(row_writer *w, uint64_t threads)
{
    if (threads >= G_N_ELEMENTS(w->block_sizes)) {
        g_string_append_printf(w->pending, "%" PRIu64, threads);
        return;
    }
    char *text = w->block_sizes[threads];
    if (!*text)
        g_snprintf(text, sizeof *w->block_sizes, "%" PRIu64, threads);
    while (*text)
        g_string_append_c(w->pending, *text++);
}

static void add_results(row_writer *w, const occplan_gpu_info *gpu, const occplan_launch *launch,
                        const occplan_residency *r)
{
    figures f = {gpu->sms ? r->concurrent_blocks : UINT64_MAX,
                 r->occupancy,
                 r->launchable,
                 r->blocks_per_sm,
                 r->api_blocks_per_sm,
                 r->max_threads_per_block,
                 r->carveout_bytes,
                 r->limiters};
    written *known = g_hash_table_lookup(w->written, &f);
    if (!known) {
        if (g_hash_table_size(w->written) >= MOST_REMEMBERED)
            g_hash_table_remove_all(w->written);
        g_hash_table_add(w->written, known = write_figures(&f));
    }
    g_string_append_c(g_string_append_c(w->pending, '1'), ',');
    add_field(w, gpu->name, ',');
    add_block_size(w, occplan_dim3_count(launch->threads));
    size_t split = r->waves > 0 ? known->waves_at : 0;
    if (split)
        append_fraction(g_string_append_len(w->pending, known->text->str, (gssize)split), r->waves);
    g_string_append_len(w->pending, known->text->str + split, (gssize)(known->text->len - split));
}

static void add_header(row_writer *w)
{
    /* No name may come twice. The input keeps `gpu`; its other columns give way. */
    bool has_gpu = false;
    for (size_t i = 0; i < w->header->count; i++) {
        const char *name = w->header->fields[i];
        has_gpu = has_gpu || g_str_equal(name, "gpu");
        g_autofree char *free_name = g_strconcat(
            g_strv_contains(batch_results, name) && !g_str_equal(name, "gpu") ? "input_" : "", name,
            NULL);
        add_field(w, free_name, ',');
    }
    for (const char *const *name = batch_results; *name; name++)
        add_field(w, has_gpu && g_str_equal(*name, "gpu") ? "gpu_name" : *name,
                  name[1] ? ',' : '\n');
}

static void add_row(void *writer, const batch_row *row)
{
    row_writer *w = writer;
    for (size_t i = 0; i < w->header->count; i++)
        add_field(w, i < row->input->count ? row->input->fields[i] : "", ',');
    if (row->problem)
        for (const char *const *name = batch_results; *name; name++)
            add_field(w, name[1] ? "" : row->problem, name[1] ? ',' : '\n');
    else
        add_results(w, occplan_gpu_describe(row->gpu), row->launch, row->residency);
    if (w->pending->len >= FLUSH_BYTES)
        flush(w);
}

occplan_status write_batch_csv(FILE *out, const batch *rows)
{
    g_autoptr(GString) pending = g_string_new(NULL);
    g_autoptr(GHashTable) texts =
        g_hash_table_new_full(figures_hash, figures_equal, written_free, NULL);
    row_writer w = {out, rows->header, pending, texts, .on_terminal = isatty(fileno(out))};
    add_header(&w);
    occplan_status status = rows->each_row(rows, add_row, &w);
    flush(&w);
    return status;
}
