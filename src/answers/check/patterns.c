/* Each pattern is filed under a few of its letters, which any text that it matches must have. */
#include "answers/check/patterns.h"

#include <stdint.h>
#include <string.h>

enum {
    LONGEST_KEY = sizeof(uint64_t)
};

struct pattern_index {
    GHashTable *by_key; /* a GArray of numbers for each */
    uint32_t lengths;   /* of the keys, as bits */
};

pattern_index *occplan_patterns_new(void)
{
    pattern_index *index = g_new0(pattern_index, 1);
    index->by_key =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    return index;
}

void occplan_patterns_free(pattern_index *index)
{
    g_hash_table_unref(index->by_key);
    g_free(index);
}

static GArray *filed_under(const pattern_index *index, const char *letters, size_t length)
{
    char key[LONGEST_KEY + 1] = "";
    memcpy(key, letters, length);
    return g_hash_table_lookup(index->by_key, key);
}

void occplan_patterns_add(pattern_index *index, const char *pattern, guint number)
{
    /* The longest key that the fewest others share. */
    const char *best = pattern;
    size_t best_length = 0;
    size_t fewest = SIZE_MAX;
    for (const char *at = pattern; *at; at++) {
        size_t length = 0;
        while (length < LONGEST_KEY && at[length] && !strchr("*?", at[length]))
            length++;
        const GArray *others = filed_under(index, at, length);
        size_t count = others ? others->len : 0;
        if (length && (count < fewest || (count == fewest && length > best_length))) {
            best = at;
            best_length = length;
            fewest = count;
        }
    }
    GArray *numbers = filed_under(index, best, best_length);
    if (!numbers)
        g_hash_table_insert(index->by_key, g_strndup(best, best_length),
                            numbers = g_array_new(FALSE, FALSE, sizeof number));
    g_array_append_val(numbers, number);
    index->lengths |= 1U << best_length;
}

static void gather(const pattern_index *index, const char *text, GHashTable *seen, GArray *found)
{
    size_t size = strlen(text);
    for (size_t length = 0; length <= LONGEST_KEY; length++)
        for (size_t at = 0; index->lengths >> length & 1 && at + length <= size; at++) {
            GArray *numbers = filed_under(index, text + at, length);
            if (numbers && g_hash_table_add(seen, numbers))
                g_array_append_vals(found, numbers->data, numbers->len);
        }
}

static int ascending(gconstpointer a, gconstpointer b)
{
    return (*(const guint *)a > *(const guint *)b) - (*(const guint *)a < *(const guint *)b);
}

GArray *occplan_patterns_near(const pattern_index *index, const char *one, const char *other)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    gather(index, one, seen, found);
    gather(index, other, seen, found);
    g_array_sort(found, ascending);
    return found;
}
