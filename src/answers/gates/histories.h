/* Which earlier builds and which cells are one kernel, although names and files may have changed.
 */
#ifndef OCCPLAN_ANSWERS_GATES_HISTORIES_H
#define OCCPLAN_ANSWERS_GATES_HISTORIES_H

#include "answers/gates/comparison.h"

/* One kernel, then and now. Either list may be empty, but not both. */
typedef struct {
    GArray *before; /* of `earlier` */
    GPtrArray *cells;
} history;

static inline earlier earlier_at(const GArray *list, size_t index)
{
    return g_array_index(list, earlier, index);
}

/* A list that owns them. With `any_name`, a baseline of one kernel is that of every cell. */
GPtrArray *occplan_find_histories(survey *s, const baseline *b, bool any_name);

#endif
