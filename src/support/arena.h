/* Allocations that are freed together. */
#ifndef OCCPLAN_SUPPORT_ARENA_H
#define OCCPLAN_SUPPORT_ARENA_H

#include <glib.h>

static inline GPtrArray *arena_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

static inline void *arena_keep(GPtrArray *arena, void *block)
{
    g_ptr_array_add(arena, block);
    return block;
}

static inline void *arena_copy(GPtrArray *arena, const void *block, size_t size)
{
    return arena_keep(arena, g_memdup2(block, size));
}

static inline const char *arena_text(GPtrArray *arena, const char *text)
{
    return arena_keep(arena, g_strdup(text));
}

#define ARENA_ARRAY(arena, type, count) ((type *)arena_keep(arena, g_new0(type, count)))

#endif
