/* Why the kernels of a profile left slots idle. */
#include "show/reports/kernels.h"
#include "support/names.h"

enum {
    MOST_EXPLAINED = 10
};

typedef struct {
    const cell *cell;
    const occplan_explanation *explanation;
    double cost; /* the idle share, times the duration if that is known */
} profiled;

static int costliest_first(gconstpointer a, gconstpointer b)
{
    double left = ((const profiled *)a)->cost;
    double right = ((const profiled *)b)->cost;
    return (left < right) - (left > right);
}

/* The worst launch of each kernel in which something is amiss. */
static GArray *find_troubled(const inspection *all, size_t *well_filled)
{
    const survey *s = all->survey;
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    GArray *troubled = g_array_new(FALSE, FALSE, sizeof(profiled));
    for (size_t i = 0; i < s->listed->len; i++) {
        const cell *c = cell_at(s->listed, i);
        const occplan_explanation *e = all->explanations->pdata[i];
        bool fine = e && occplan_findings_find(e->findings, CODE_AS_EXPECTED);
        *well_filled += fine;
        if (!e || fine)
            continue;
        double idle = 1 - MAX(e->slot_use, 0);
        profiled launch = {c, e, idle * (double)MAX(c->public.kernel->duration_ns, 1)};
        size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(places, c->public.name));
        if (!place) {
            g_array_append_val(troubled, launch);
            g_hash_table_insert(places, (void *)c->public.name, GSIZE_TO_POINTER(troubled->len));
        } else if (launch.cost > g_array_index(troubled, profiled, place - 1).cost) {
            g_array_index(troubled, profiled, place - 1) = launch;
        }
    }
    g_array_sort(troubled, costliest_first);
    return troubled;
}

void report_profiled(document *doc, const inspection *all, GHashTable *names)
{
    size_t well_filled = 0;
    g_autoptr(GArray) troubled = find_troubled(all, &well_filled);
    for (size_t i = 0; i < MIN(troubled->len, MOST_EXPLAINED); i++) {
        const cell *c = g_array_index(troubled, profiled, i).cell;
        const occplan_explanation *e = g_array_index(troubled, profiled, i).explanation;
        uint64_t grid = occplan_dim3_count(c->public.kernel->grid);
        doc_heading(doc, "%s%s", (char *)g_hash_table_lookup(names, c->public.name),
                    grid ? doc_text(doc, ", with %" PRIu64 " block%s", grid, occplan_plural(grid))
                         : "");
        doc_paragraph(doc, "%s", e->verdict);
        doc_findings(doc, NULL, e->findings);
    }
    if (troubled->len > MOST_EXPLAINED)
        doc_paragraph(doc,
                      "%u more kernels left slots idle; see --json, or `occplan explain --from "
                      "FILE --kernel NAME`.",
                      troubled->len - MOST_EXPLAINED);
    if (well_filled)
        doc_paragraph(doc, "In %zu %slaunch%s, the SMs held at least 80%% of the warps that fit.",
                      well_filled, troubled->len ? "other " : "", occplan_plural_es(well_filled));
}
