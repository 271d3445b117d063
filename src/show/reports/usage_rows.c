#include "show/reports/usage_rows.h"

static char *likeness(const usage *u)
{
    const occplan_cell *c = u->public.cell;
    const occplan_kernel *k = c->kernel;
    return g_strdup_printf("%" PRIu64 " %" PRIu64 " %" PRId64 " %" PRId64 " %" PRId64
                           " %u %s %s %s",
                           occplan_dim3_count(k->threads), occplan_dim3_count(k->cluster), k->regs,
                           k->smem, k->static_smem, c->residency ? c->residency->blocks_per_sm : 0,
                           c->gpu ? occplan_gpu_describe(c->gpu)->name : "",
                           u->public.advice ? u->public.advice->code : "", c->name);
}

static int by_share(gconstpointer left, gconstpointer right)
{
    double a = ((const usage_row *)left)->share;
    double b = ((const usage_row *)right)->share;
    return (a < b) - (a > b);
}

GArray *list_usage_rows(const recording *r)
{
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(usage_row));
    for (size_t i = 0; i < r->usages->len; i++) {
        const usage *u = usage_at(r, i);
        const occplan_kernel *kernel = u->public.cell->kernel;
        uint64_t blocks = occplan_dim3_count(kernel->grid);
        g_autofree char *key = likeness(u);
        size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(places, key));
        if (!place) {
            g_array_append_vals(
                rows, &(usage_row){u, kernel->launches, u->public.share, blocks, blocks}, 1);
            g_hash_table_insert(places, g_steal_pointer(&key), GSIZE_TO_POINTER(rows->len));
            continue;
        }
        usage_row *row = &g_array_index(rows, usage_row, place - 1);
        row->launches += kernel->launches;
        row->share += MAX(u->public.share, 0);
        row->least_blocks = MIN(row->least_blocks, blocks);
        row->most_blocks = MAX(row->most_blocks, blocks);
    }
    g_array_sort(rows, by_share);
    return rows;
}

const char *phrase_time(document *doc, double microseconds)
{
    return microseconds >= 999500  ? doc_text(doc, "%.2f s", microseconds / 1e6)
           : microseconds >= 999.5 ? doc_text(doc, "%.3g ms", microseconds / 1e3)
                                   : doc_text(doc, "%.3g us", microseconds);
}

const char *phrase_operator(document *doc, const char *name, const char *shapes)
{
    enum {
        LONGEST = 60
    };
    g_autoptr(GString) list = g_string_new(shapes);
    g_string_truncate(list, list->len - (list->len > 0));
    g_string_replace(list, ",", ", ", 0);
    return !list->len ? doc_text(doc, "%s", name)
                      : doc_text(doc, "%s(%.*s%s)", name, LONGEST, list->str,
                                 list->len > LONGEST ? "..." : "");
}

const char *phrase_share(document *doc, double share)
{
    return share < 0 ? "-" : doc_text(doc, "%.1f%%", 100 * share);
}

static const char *phrase_blocks(document *doc, const usage_row *row)
{
    if (!row->least_blocks)
        return "-";
    return row->least_blocks == row->most_blocks
               ? doc_text(doc, "%" PRIu64, row->most_blocks)
               : doc_text(doc, "%" PRIu64 "-%" PRIu64, row->least_blocks, row->most_blocks);
}

static const char *phrase_waves(document *doc, double waves)
{
    return waves < 0      ? "-"
           : waves < 0.01 ? "<0.01"
                          : doc_text(doc, "%.*f", waves < 10 ? 2 : 0, waves);
}

static void add_row(document *doc, doc_table *table, const usage_row *row, bool local_memory)
{
    const usage *u = row->costliest;
    const occplan_kernel *kernel = u->public.cell->kernel;
    const occplan_residency *residency = kernel->threads.x ? u->public.cell->residency : NULL;
    table_cell(table, "%s", phrase_share(doc, row->share));
    table_name(table, u->public.cell->name);
    table_cell(table, "%" PRId64, row->launches);
    table_cell(table, "%s", phrase_blocks(doc, row));
    if (row->least_blocks < row->most_blocks)
        table_briefly(table, doc_text(doc, "%" PRIu64 "+", row->least_blocks));
    table_cell(table, "%s", phrase_count(doc, recorded_size(kernel->threads)));
    table_cell(table, "%s", phrase_count(doc, kernel->regs));
    table_cell(table, "%s", phrase_count(doc, recorded_smem(kernel)));
    if (local_memory)
        table_cell(table, "%s", phrase_count(doc, kernel->stack_bytes));
    table_cell(table, "%s", phrase_count(doc, residency ? (int64_t)residency->blocks_per_sm : -1));
    table_cell(table, "%s", residency ? doc_text(doc, "%.0f%%", 100 * residency->occupancy) : "-");
    /* Only the first, since the table is wide enough as it is. */
    uint32_t limiter =
        residency && residency->launchable ? residency->limiters & -residency->limiters : 0;
    table_cell(table, "%s",
               limiter     ? phrase_limiters(doc, limiter)
               : residency ? "cannot launch"
                           : "-");
    if (limiter)
        table_briefly(table, phrase_limiters_briefly(doc, limiter));
    table_cell(table, "%s", phrase_waves(doc, u->public.waves));
    table_cell(table, "%s", phrase_count(doc, u->public.idle_sms));
    table_cell(table, "%s", u->hint ? u->hint : "-");
    if (residency && !residency->launchable)
        table_tone(table, TONE_BAD);
}

doc_table *report_usage_rows(document *doc, const GArray *rows, size_t count)
{
    const usage_row *all = &g_array_index(rows, usage_row, 0);
    bool timed = all->share >= 0;
    bool local_memory = false;
    bool ranges = false;
    for (size_t i = 0; i < count; i++) {
        local_memory |= all[i].costliest->public.cell->kernel->stack_bytes > 0;
        ranges |= all[i].least_blocks < all[i].most_blocks;
    }
    doc_heading(doc, "Kernels%s", timed ? " by their share of the GPU time" : "");
    doc_table *table = doc_new_table(
        doc, local_memory ? "rlrrrrrrrrlrrl" : "rlrrrrrrrlrrl",
        doc_text(doc,
                 "Time|Kernel|Launches~Calls|Blocks|Threads~Thr.|Regs|Smem|%sPer SM|Occ.|"
                 "Limited by~Limit|Waves|Idle SMs|Worth timing~To time",
                 local_memory ? "Local|" : ""));
    table->spare = "Local|Smem|Regs|Waves|Launches|Threads|Occ.|Per SM";
    for (size_t i = 0; i < count; i++)
        add_row(doc, table, &all[i], local_memory);
    double rest = 0;
    for (size_t i = count; i < rows->len; i++)
        rest += MAX(all[i].share, 0);
    if (ranges)
        doc_paragraph(doc, "Where the blocks vary, the waves, idle SMs and advice are for the grid "
                           "with the most time.");
    if (count < rows->len)
        doc_paragraph(doc, "Not shown: %zu more row%s%s. The --json output has every launch.",
                      rows->len - count, occplan_plural(rows->len - count),
                      timed ? doc_text(doc, ", with %s of the time", phrase_share(doc, rest)) : "");
    return table;
}
