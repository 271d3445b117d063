/* The memory that the program was given. The driver says what it has given back. */
#include "recorder/injected/capturing.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

static struct {
    pthread_mutex_t lock;
    void *tree;
    size_t count;
    holding *listed;
    size_t listed_count;
} holdings = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Those that overlap are equal. */
static int by_place(const void *left, const void *right)
{
    const holding *a = left;
    const holding *b = right;
    return (a->address >= b->address + b->size) - (b->address >= a->address + a->size);
}

void note_holding(holding held)
{
    holding *copy = held.size ? malloc(sizeof *copy) : NULL;
    if (!copy)
        return;
    *copy = held;
    pthread_mutex_lock(&holdings.lock);
    holding **found = NULL;
    while ((found = tsearch(copy, &holdings.tree, by_place)) && *found != copy) {
        holding *freed = *found;
        tdelete(freed, &holdings.tree, by_place);
        free(freed);
        holdings.count--;
    }
    holdings.count += found != NULL;
    pthread_mutex_unlock(&holdings.lock);
    if (!found)
        free(copy);
}

static void add_to_list(const void *node, VISIT visit, int depth)
{
    (void)depth;
    if (visit == postorder || visit == leaf)
        holdings.listed[holdings.listed_count++] = **(holding *const *)node;
}

static bool is_mapped(uint64_t address)
{
    uint64_t mapped = 0;
    return copier.cuPointerGetAttribute(&mapped, POINTER_MAPPED, address) == 0 && mapped;
}

holding *list_holdings(size_t *count)
{
    pthread_mutex_lock(&holdings.lock);
    holding *all = holdings.listed = calloc(holdings.count + 1, sizeof *all);
    holdings.listed_count = 0;
    if (all)
        twalk(holdings.tree, add_to_list);
    size_t listed = holdings.listed_count;
    pthread_mutex_unlock(&holdings.lock);
    *count = 0;
    for (size_t i = 0; all && i < listed; i++) {
        holding *last = *count ? &all[*count - 1] : NULL;
        if (!is_mapped(all[i].address) || !is_mapped(all[i].address + all[i].size - 1))
            continue;
        if (last && last->kind == MEMORY_MAPPED && all[i].kind == MEMORY_MAPPED &&
            last->address + last->size == all[i].address)
            last->size += all[i].size;
        else
            all[(*count)++] = all[i];
    }
    return all;
}
