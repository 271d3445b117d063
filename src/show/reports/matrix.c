#include "show/reports/matrix.h"

enum {
    MOST_SINGLE_COLUMNS = 6,
    STATE_COUNT = OCCPLAN_STATE_OLD_DRIVER + 1
};

/* One kernel: a run of cells. */
typedef struct {
    size_t first, count;
    double badness;
    bool troubled;
} matrix_row;

static double badness(const occplan_cell *c)
{
    return 20 * is_trouble(c) + (c->most_smem >= 0) + 2 * occplan_state_severity(c->state) -
           (c->residency ? c->residency->occupancy : 0);
}

static const occplan_cell *worse(const occplan_cell *a, const occplan_cell *b)
{
    return a && badness(a) >= badness(b) ? a : b;
}

const char *phrase_gpu_ids(document *doc, const GPtrArray *gpus)
{
    g_autoptr(GString) ids = g_string_new(NULL);
    for (size_t i = 0; i < gpus->len; i++)
        g_string_append_printf(ids, "%s%s", i ? ", " : "",
                               occplan_gpu_describe(gpus->pdata[i])->id);
    return doc_text(doc, "%s", ids->str);
}

const occplan_gpu_info *column_gpu(const matrix *m, size_t column)
{
    return occplan_gpu_describe(((const GPtrArray *)m->columns->pdata[column])->pdata[0]);
}

size_t column_of(const matrix *m, const occplan_gpu *gpu)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(m->column_of, gpu));
}

static bool is_by_arch(const matrix *m)
{
    return m->s->gpus->len > MOST_SINGLE_COLUMNS;
}

static void place_gpu(matrix *m, occplan_gpu *gpu)
{
    size_t column = is_by_arch(m) ? 0 : m->columns->len;
    while (column < m->columns->len &&
           !g_str_equal(column_gpu(m, column)->arch->name, occplan_gpu_describe(gpu)->arch->name))
        column++;
    if (column == m->columns->len)
        g_ptr_array_add(m->columns, g_ptr_array_new());
    g_ptr_array_add(m->columns->pdata[column], gpu);
    g_hash_table_insert(m->column_of, gpu, GSIZE_TO_POINTER(column));
}

/* A problem that only some kernels have says more than one that all have, so every cell counts. */
static int by_badness(gconstpointer a, gconstpointer b)
{
    double left = ((const matrix_row *)a)->badness;
    double right = ((const matrix_row *)b)->badness;
    return (left < right) - (left > right);
}

matrix matrix_of(const survey *s)
{
    matrix m = {s,
                g_array_new(FALSE, FALSE, sizeof(matrix_row)),
                g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                g_hash_table_new(NULL, NULL),
                0,
                0,
                0};
    for (size_t i = 0; i < s->gpus->len; i++)
        place_gpu(&m, s->gpus->pdata[i]);
    for (size_t next = 0; next < s->cells->len;) {
        matrix_row row = {.first = next};
        const occplan_cell *first = &cell_at(s->cells, next)->public;
        bool jitted = false;
        bool accepted = false;
        double total = 0;
        for (; next < s->cells->len && is_same_kernel(first, &cell_at(s->cells, next)->public);
             next++, row.count++) {
            const occplan_cell *c = &cell_at(s->cells, next)->public;
            row.troubled |= is_trouble(c);
            jitted |= c->state == OCCPLAN_STATE_JIT;
            accepted |= c->state == OCCPLAN_STATE_STUB && c->passed;
            total += badness(c);
        }
        row.badness = 100 * row.troubled + total / (double)row.count;
        m.troubled += row.troubled;
        m.jitted += jitted;
        m.accepted += accepted;
        g_array_append_val(m.rows, row);
    }
    g_array_sort(m.rows, by_badness);
    return m;
}

void matrix_clear(matrix *m)
{
    g_array_unref(m->rows);
    g_ptr_array_unref(m->columns);
    g_hash_table_unref(m->column_of);
}

static const char *phrase_cell(document *doc, const occplan_cell *c)
{
    if (!c)
        return "-";
    const char *text = c->state != OCCPLAN_STATE_RUNS || !c->residency
                           ? phrase_state(doc, c->state)
                           : doc_text(doc, "%s%u %3.0f%%", c->failed ? "! " : "",
                                      c->residency->blocks_per_sm, 100 * c->residency->occupancy);
    return c->most_smem < 0 || !c->passed
               ? text
               : doc_text(doc, "\u2264%" PRId64 "K", c->most_smem / 1024);
}

/* What a row's cells have in common, or the most of it. */
typedef struct {
    int64_t spills, stack;
    uint32_t threads;
    bool threads_vary, threads_assumed, has_room;
} row_figures;

static row_figures figures_of(const matrix *m, const matrix_row *row)
{
    row_figures all = {.spills = -1, .stack = -1};
    for (size_t i = 0; i < row->count; i++) {
        const occplan_cell *c = &cell_at(m->s->cells, row->first + i)->public;
        cell_figures own = occplan_cell_figures(c);
        all.spills = MAX(all.spills, own.spills);
        all.stack = MAX(all.stack, own.stack);
        all.threads_vary |= all.threads && c->threads && c->threads != all.threads;
        all.threads_assumed |= c->assumed & OCCPLAN_ASSUMED_THREADS;
        all.has_room |= c->most_smem >= 0 && c->passed;
        all.threads = MAX(all.threads, c->threads);
    }
    return all;
}

static void add_row(document *doc, doc_table *table, const matrix *m, const matrix_row *row,
                    bool local_memory)
{
    g_autofree const occplan_cell **shown = g_new0(const occplan_cell *, m->columns->len);
    for (size_t i = 0; i < row->count; i++) {
        const occplan_cell *c = &cell_at(m->s->cells, row->first + i)->public;
        shown[column_of(m, c->gpu)] = worse(shown[column_of(m, c->gpu)], c);
    }
    row_figures all = figures_of(m, row);
    table_name(table, cell_at(m->s->cells, row->first)->public.name);
    table_cell(table, "%s",
               all.threads_assumed ? "best"
               : all.threads_vary  ? "several"
                                   : phrase_count(doc, all.threads ? (int64_t)all.threads : -1));
    if (local_memory) {
        table_cell(table, "%s", phrase_count(doc, all.spills));
        table_cell(table, "%s", phrase_count(doc, all.stack));
    }
    for (size_t column = 0; column < m->columns->len; column++)
        table_cell(table, "%s", phrase_cell(doc, shown[column]));
    table_tone(table, row->troubled ? TONE_BAD : TONE_PLAIN);
}

/* How many kernels are in each state, at their worst. */
static void report_totals(document *doc, const matrix *m)
{
    size_t columns = m->columns->len;
    g_autofree size_t *totals = g_new0(size_t, columns * STATE_COUNT);
    g_autofree int *worst = g_new(int, columns);
    for (size_t r = 0; r < m->rows->len; r++) {
        const matrix_row *row = &g_array_index(m->rows, matrix_row, r);
        memset(worst, -1, columns * sizeof *worst);
        for (size_t i = 0; i < row->count; i++) {
            const occplan_cell *c = &cell_at(m->s->cells, row->first + i)->public;
            int *state = &worst[column_of(m, c->gpu)];
            *state =
                *state >= 0 && occplan_state_severity(*state) > occplan_state_severity(c->state)
                    ? *state
                    : (int)c->state;
        }
        for (size_t column = 0; column < columns; column++)
            if (worst[column] >= 0)
                totals[column * STATE_COUNT + worst[column]]++;
    }
    doc_heading(doc, "Kernels in each state");
    doc_table *table = doc_new_table(
        doc, "llrrrrrrr", "CC|GPUs|Runs|Cannot launch|JIT|No image|Unknown|Stub|Old driver");
    for (size_t column = 0; column < columns; column++) {
        table_cell(table, "%s", column_gpu(m, column)->arch->name);
        table_cell(table, "%s", phrase_gpu_ids(doc, m->columns->pdata[column]));
        for (size_t state = 0; state < STATE_COUNT; state++)
            table_cell(table, "%zu", totals[column * STATE_COUNT + state]);
    }
}

doc_table *table_by_gpus(document *doc, const matrix *m, const char *alignment, const char *header)
{
    for (size_t column = 0; column < m->columns->len; column++) {
        g_autofree char *title =
            g_strdup(is_by_arch(m) ? column_gpu(m, column)->arch->name : column_gpu(m, column)->id);
        header = doc_text(doc, "%s|%s", header, g_strdelimit(title, "|~", '/'));
        alignment = doc_text(doc, "%sr", alignment);
    }
    return doc_new_table(doc, alignment, header);
}

/* A package may have one kernel in many files, and the worst stands for them. */
static GPtrArray *worst_rows(const matrix *m, size_t most)
{
    GPtrArray *rows = g_ptr_array_new();
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    for (size_t r = 0; r < m->rows->len && rows->len < most; r++) {
        matrix_row *row = &g_array_index(m->rows, matrix_row, r);
        if (g_hash_table_add(names, (void *)cell_at(m->s->cells, row->first)->public.name))
            g_ptr_array_add(rows, row);
    }
    return rows;
}

void report_matrix(document *doc, const matrix *m, size_t most_rows)
{
    g_autoptr(GPtrArray) rows = worst_rows(m, most_rows);
    size_t count = rows->len;
    bool local_memory = false;
    bool shows_room = false;
    for (size_t r = 0; r < count; r++) {
        row_figures all = figures_of(m, rows->pdata[r]);
        shows_room |= all.has_room;
        local_memory |= all.spills > 0 || all.stack > 0;
    }
    if (count < m->rows->len || is_by_arch(m))
        report_totals(doc, m);
    doc_heading(doc, "Blocks per SM and occupancy%s",
                count < m->rows->len
                    ? doc_text(doc, ", for the worst %zu of %u kernels (--top N shows more)", count,
                               m->rows->len)
                    : "");
    doc_table *table = local_memory ? table_by_gpus(doc, m, "lrrr", "Kernel|Threads|Spills|Stack")
                                    : table_by_gpus(doc, m, "lr", "Kernel|Threads");
    table->spare = "Stack|Spills|Threads";
    for (size_t r = 0; r < count; r++)
        add_row(doc, table, m, rows->pdata[r], local_memory);
    g_hash_table_unref(shorten_names(doc, table, NULL, true));
    if (shows_room)
        doc_paragraph(doc,
                      "A size after \u2264 is the most dynamic shared memory that the kernel may "
                      "ask for. It uses some, so its blocks per SM are unknown.");
}
