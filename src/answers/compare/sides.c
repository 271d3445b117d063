/* What changed together with a time. */
#include "answers/compare/difference.h"

#include "readers/kernel_names.h"

#include <math.h>

static const double OTHER_COUNT = 1.02;

static char *build_key(survey *s, const time_part *part)
{
    const occplan_kernel *k = part->kernel;
    const char *name = occplan_part_name(s, part, false);
    return !k ? g_strdup(name)
              : g_strdup_printf("%s %" PRId64 " %" PRId64 " %" PRIu64 " %" PRIu64, name, k->regs,
                                k->smem + k->static_smem, occplan_dim3_count(k->grid),
                                occplan_dim3_count(k->threads));
}

/* The costliest that the other side lacks; or NULL. */
static const time_part *own_part(survey *s, const GPtrArray *parts, const GPtrArray *others)
{
    g_autoptr(GHashTable) theirs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < others->len; i++)
        g_hash_table_add(theirs, build_key(s, others->pdata[i]));
    for (size_t i = 0; i < parts->len; i++) {
        g_autofree char *key = build_key(s, parts->pdata[i]);
        if (!g_hash_table_contains(theirs, key))
            return parts->pdata[i];
    }
    return NULL;
}

static void take_part(survey *s, const time_part *part, change_side *side)
{
    if (!part || !part->kernel)
        return;
    side->kernel = part->kernel;
    side->name = occplan_survey_name(s, part->kernel->symbol);
    side->shapes = part->shapes;
}

static void note_figure(survey *s, time_change *c, const char *what, int64_t before, int64_t after)
{
    if (before >= 0 && after >= 0 && before != after)
        g_ptr_array_add(c->with, (void *)occplan_survey_text(s, "%s %" PRId64 " \u2192 %" PRId64,
                                                             what, before, after));
}

static void note_figures(survey *s, time_change *c)
{
    const occplan_kernel *old = c->sides[0].kernel, *new = c->sides[1].kernel;
    note_figure(s, c, "registers", old->regs, new->regs);
    note_figure(s, c, "shared memory", recorded_smem(old), recorded_smem(new));
    note_figure(s, c, "spills and stack", old->stack_bytes, new->stack_bytes);
    note_figure(s, c, "blocks per SM", c->sides[0].blocks_per_sm, c->sides[1].blocks_per_sm);
    note_figure(s, c, "grid", recorded_size(old->grid), recorded_size(new->grid));
    note_figure(s, c, "threads", recorded_size(old->threads), recorded_size(new->threads));
}

static const char *bare_name(survey *s, const char *name)
{
    g_auto(GStrv) forms = occplan_name_forms(name);
    return occplan_survey_text(s, "%.100s", forms[FORM_BARE]);
}

static void note_kernel(survey *s, time_change *c, const time_part *old, const time_part *new)
{
    const char *before = occplan_part_name(s, old, false);
    const char *after = occplan_part_name(s, new, false);
    const char *names[] = {bare_name(s, c->sides[0].name), bare_name(s, c->sides[1].name)};
    if (old->shapes && new->shapes && !g_str_equal(old->shapes, new->shapes))
        g_ptr_array_add(c->with, "other input shapes");
    if (!g_str_equal(names[0], names[1]))
        g_ptr_array_add(c->with,
                        (void *)occplan_survey_text(s, "kernel %s \u2192 %s", names[0], names[1]));
    else if (!g_str_equal(before, after))
        g_ptr_array_add(c->with,
                        (void *)occplan_survey_text(s, "other template arguments of %s", names[0]));
}

void occplan_describe_change(survey *s, const counterparts *c, GHashTable *blocks,
                             time_change *change)
{
    const time_part *own[] = {own_part(s, c->parts[0], c->parts[1]),
                              own_part(s, c->parts[1], c->parts[0])};
    for (size_t i = 0; i < 2; i++) {
        change_side *side = &change->sides[i];
        take_part(s, own[i] ? own[i] : c->parts[i]->len ? c->parts[i]->pdata[0] : NULL, side);
        side->blocks_per_sm = GPOINTER_TO_INT(g_hash_table_lookup(blocks, side->kernel)) - 1;
    }
    if (!change->sides[0].kernel || !change->sides[1].kernel)
        return;
    if (own[0] && own[1]) {
        note_kernel(s, change, own[0], own[1]);
        note_figures(s, change);
    } else if (own[0] || own[1]) {
        g_ptr_array_add(change->with, (void *)occplan_survey_text(
                                          s, "%s launch of %s", own[1] ? "a new" : "one less",
                                          bare_name(s, change->sides[!own[0]].name)));
    } else {
        note_figures(s, change);
    }
    double counts[] = {change->sides[0].launches, change->sides[1].launches};
    if (MAX(counts[0], counts[1]) > OTHER_COUNT * MIN(counts[0], counts[1]))
        note_figure(s, change, "launches", llround(counts[0]), llround(counts[1]));
}
