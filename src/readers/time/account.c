#include "readers/time/account.h"

static guint part_hash(gconstpointer key)
{
    const counted_part *p = key;
    return g_direct_hash(p->kernel) * 31 + g_direct_hash(p->operator_name) * 7 +
           g_direct_hash(p->shapes);
}

static gboolean part_equal(gconstpointer left, gconstpointer right)
{
    const counted_part *a = left, *b = right;
    return a->kernel == b->kernel && a->operator_name == b->operator_name && a->shapes == b->shapes;
}

GHashTable *occplan_part_set_new(void)
{
    return g_hash_table_new(part_hash, part_equal);
}

time_account *occplan_account_new(void)
{
    time_account *account = g_new(time_account, 1);
    *account = (time_account){g_array_new(FALSE, FALSE, sizeof(gpu_time)),
                              g_ptr_array_new_with_free_func(g_free), occplan_part_set_new(), 0};
    return account;
}

void occplan_account_free(time_account *account)
{
    g_array_unref(account->gpus);
    g_hash_table_unref(account->part_set);
    g_ptr_array_unref(account->parts);
    g_free(account);
}

void occplan_account_add_part(time_account *account, const counted_part *part)
{
    counted_part *same = g_hash_table_lookup(account->part_set, part);
    if (same) {
        add_launches(&same->all, part->all);
        add_launches(&same->steady, part->steady);
        return;
    }
    g_ptr_array_add(account->parts, same = g_memdup2(part, sizeof *part));
    g_hash_table_add(account->part_set, same);
}
