/* Which launches of two recordings do the same job. */
#include "answers/compare/difference.h"

#include "readers/kernel_names.h"
#include "support/kernel_library.h"

/* What finds no counterpart by one likeness goes on to the next. */
typedef enum {
    BY_OPERATOR_AND_SHAPES,
    BY_OPERATOR,
    BY_KERNEL,
    BY_TEMPLATE,
    ALONE
} likeness;

static const char *name_of(survey *s, const time_part *part)
{
    return part->kernel ? occplan_survey_name(s, part->kernel->symbol) : "(whole CUDA graphs)";
}

const char *occplan_part_name(survey *s, const time_part *part, bool without_arguments)
{
    const char *name = name_of(s, part);
    GStrv plain = g_hash_table_lookup(s->likenesses, name);
    if (!plain) {
        g_auto(GStrv) forms = occplan_name_forms(name);
        g_hash_table_insert(s->likenesses, (void *)name, plain = g_new0(char *, 3));
        plain[false] = occplan_plain_name(forms[FORM_QUALIFIED]);
        plain[true] = occplan_plain_name(forms[FORM_TEMPLATE]);
    }
    return plain[without_arguments];
}

static bool goes_by_operator(const time_part *part, likeness by)
{
    return by <= BY_OPERATOR || (by == ALONE && part->operator_name);
}

/* NULL for a part that cannot be matched so. */
static char *key_of(survey *s, const time_part *part, likeness by)
{
    if (!goes_by_operator(part, by))
        return g_strdup(occplan_part_name(s, part, by == BY_TEMPLATE));
    return part->operator_name ? g_strconcat(part->operator_name, "\n",
                                             by == BY_OPERATOR ? NULL : part->shapes, NULL)
                               : NULL;
}

static void counterparts_free(gpointer data)
{
    counterparts *c = data;
    if (!c)
        return;
    g_ptr_array_unref(c->parts[0]);
    g_ptr_array_unref(c->parts[1]);
    g_free(c);
}

static counterparts *counterparts_new(survey *s, const time_part *part, likeness by)
{
    bool is_operator = goes_by_operator(part, by);
    counterparts *c = g_new(counterparts, 1);
    *c = (counterparts){is_operator ? part->operator_name : name_of(s, part),
                        is_operator,
                        {g_ptr_array_new(), g_ptr_array_new()}};
    return c;
}

static bool is_settled(const counterparts *c, likeness by)
{
    return c && (by == ALONE || (c->parts[0]->len && c->parts[1]->len));
}

/* Moves what it matches from `left` to `matched`. */
static void match(survey *s, GPtrArray *left[2], likeness by, GPtrArray *matched)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) by_part = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(counterparts_free);
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < left[side]->len; i++) {
            time_part *part = left[side]->pdata[i];
            g_autofree char *key = key_of(s, part, by);
            counterparts *c = key ? g_hash_table_lookup(by_key, key) : NULL;
            if (key && !c) {
                g_ptr_array_add(found, c = counterparts_new(s, part, by));
                g_hash_table_insert(by_key, g_steal_pointer(&key), c);
            }
            if (c)
                g_ptr_array_add(c->parts[side], part);
            g_hash_table_insert(by_part, part, c);
        }
    for (size_t side = 0; side < 2; side++) {
        gint kept = 0;
        for (size_t i = 0; i < left[side]->len; i++)
            if (!is_settled(g_hash_table_lookup(by_part, left[side]->pdata[i]), by))
                left[side]->pdata[kept++] = left[side]->pdata[i];
        g_ptr_array_set_size(left[side], kept);
    }
    for (size_t i = 0; i < found->len; i++)
        if (is_settled(found->pdata[i], by))
            g_ptr_array_add(matched, g_steal_pointer(&found->pdata[i]));
}

GPtrArray *occplan_match_parts(survey *s, GArray *const parts[2])
{
    GPtrArray *matched = g_ptr_array_new_with_free_func(counterparts_free);
    g_autoptr(GPtrArray) before = g_ptr_array_new();
    g_autoptr(GPtrArray) after = g_ptr_array_new();
    GPtrArray *left[] = {before, after};
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < parts[side]->len; i++) {
            time_part *part = &g_array_index(parts[side], time_part, i);
            if (occplan_role_of(name_of(s, part)) != AUTOTUNES &&
                (part->kernel ? occplan_survey_chooses(s, part->kernel) : !s->pattern))
                g_ptr_array_add(left[side], part);
        }
    for (likeness by = 0; by <= ALONE; by++)
        match(s, left, by, matched);
    return matched;
}
