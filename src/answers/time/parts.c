/* A recording's launches, added up by kernel and operator. */
#include "answers/time/elapsed.h"
#include "model/arithmetic.h"

static void add_counted(GArray *parts, const time_account *account, bool steady)
{
    for (size_t i = 0; i < account->parts->len; i++) {
        const counted_part *p = account->parts->pdata[i];
        time_sum sum = steady ? p->steady : p->all;
        if (sum.launches > 0)
            g_array_append_val(parts, ((time_part){p->kernel, p->operator_name, p->shapes,
                                                   sum.launches, sum.microseconds, sum.squares}));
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
    if (kernels->account)
        add_counted(parts, kernels->account, e && start_up_of(e) > 0);
    else
        add_totals(parts, kernels);
    g_array_sort(parts, most_time_first);
    return parts;
}
