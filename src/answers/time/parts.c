/* A recording's launches, added up by kernel and operator. */
#include "answers/time/elapsed.h"

/* Equal texts have one address. */
static guint part_hash(gconstpointer key)
{
    const time_part *p = key;
    return g_direct_hash(p->kernel) * 31 + g_direct_hash(p->operator_name) * 7 +
           g_direct_hash(p->shapes);
}

static gboolean part_equal(gconstpointer left, gconstpointer right)
{
    const time_part *a = left, *b = right;
    return a->kernel == b->kernel && a->operator_name == b->operator_name && a->shapes == b->shapes;
}

static void add_work(GArray *parts, GHashTable *places, const timeline *t, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        const gpu_work *work = work_at(t, i);
        if (!work->kernel && work->kind != WORK_GRAPH)
            continue;
        time_part key = {work->kernel, work->operator_name, .shapes = work->shapes};
        size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(places, &key));
        if (!place) {
            g_array_append_val(parts, key);
            g_hash_table_insert(places, g_memdup2(&key, sizeof key),
                                GSIZE_TO_POINTER(place = parts->len));
        }
        time_part *part = &g_array_index(parts, time_part, place - 1);
        double microseconds = 1e-3 * (double)(work->end - work->start);
        part->launches++;
        part->microseconds += microseconds;
        part->squares += microseconds * microseconds;
    }
}

/* Launches without a time are taken to be like the others. */
static void add_totals(GArray *parts, const occplan_kernels *kernels)
{
    for (size_t i = 0; i < kernels->items->len; i++) {
        const occplan_kernel *k = kernel_at(kernels, i);
        int64_t timed = build_of(k)->recorded ? k->launches - build_of(k)->recorded->untimed : 0;
        if (timed > 0)
            g_array_append_val(
                parts, ((time_part){k, NULL, NULL, (double)k->launches,
                                    k->microseconds * (double)k->launches / (double)timed, -1}));
    }
}

static int most_time_first(const void *left, const void *right)
{
    return THREE_WAY(((const time_part *)right)->microseconds,
                     ((const time_part *)left)->microseconds);
}

GArray *occplan_list_parts(const occplan_kernels *kernels, const elapsed *e)
{
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(time_part));
    g_autoptr(GHashTable) places = g_hash_table_new_full(part_hash, part_equal, g_free, NULL);
    const timeline *t = kernels->timeline;
    if (!t)
        add_totals(parts, kernels);
    else if (!e)
        add_work(parts, places, t, 0, t->work->len);
    for (size_t i = 0; e && i < e->gpus->len; i++)
        if (t && gpu_time_at(e, i)->timeline == t)
            add_work(parts, places, t, gpu_time_at(e, i)->first_steady, gpu_time_at(e, i)->end);
    g_array_sort(parts, most_time_first);
    return parts;
}
