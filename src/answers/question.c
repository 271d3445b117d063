#include "answers/question.h"

#include "support/names.h"
#include "support/number.h"

typedef struct {
    void *thing;
    GDestroyNotify release;
} kept_thing;

question *question_new(const char *dashes)
{
    question *q = g_new(question, 1);
    *q = (question){
        .flags = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_strfreev),
        .dashes = dashes,
        .gpus = g_ptr_array_new(),
        .warnings = g_ptr_array_new_with_free_func(g_free),
        .plans = g_ptr_array_new(),
        .kept = g_array_new(FALSE, FALSE, sizeof(kept_thing))};
    return q;
}

void question_free(question *q)
{
    for (size_t i = q->kept->len; i--;) {
        kept_thing kept = g_array_index(q->kept, kept_thing, i);
        kept.release(kept.thing);
    }
    g_array_unref(q->kept);
    g_ptr_array_unref(q->plans);
    g_ptr_array_unref(q->warnings);
    g_ptr_array_unref(q->gpus);
    g_hash_table_unref(q->flags);
    g_strfreev(q->operands);
    g_free(q);
}

void *question_keep(question *q, void *thing, GDestroyNotify release)
{
    if (thing)
        g_array_append_vals(q->kept, &(kept_thing){thing, release}, 1);
    return thing;
}

occplan_status question_ask(question *q, asker *ask, answer *a)
{
    occplan_status status = ask(q, a);
    for (size_t i = 0; q->survey && i < q->survey->warnings->len; i++)
        warn(q, "%s", (char *)q->survey->warnings->pdata[i]);
    return status;
}

void question_add_figures(question *q)
{
    for (size_t i = 0; i < q->plans->len; i++) {
        planned *p = q->plans->pdata[i];
        if (!p->curves)
            p->curves = KEEP(q, occupancy_curves(p->gpu, p->plan->launch), g_free);
    }
}

void warn(const question *q, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *message = g_strdup_vprintf(format, values);
    va_end(values);
    if (q->warn)
        q->warn(message);
    else
        g_ptr_array_add(q->warnings, g_steal_pointer(&message));
}

void add_flag(question *q, const char *name, const char *value)
{
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();
    for (GStrv old = g_hash_table_lookup(q->flags, name); old && *old; old++)
        g_strv_builder_add(values, *old);
    g_strv_builder_add(values, value);
    g_hash_table_insert(q->flags, (void *)name, g_strv_builder_end(values));
}

const char *flag(const question *q, const char *name)
{
    GStrv values = g_hash_table_lookup(q->flags, name);
    return values ? values[g_strv_length(values) - 1] : NULL;
}

occplan_status flag_count(question *q, const char *name, uint64_t least, uint64_t most,
                          uint64_t *value)
{
    if (flag(q, name))
        TRY_AT(occplan_parse_count(flag(q, name), least, most, value, q->error), q->error, "--%s",
               name);
    return OCCPLAN_OK;
}

occplan_status refuse_flags(question *q, const char *const *names, const char *why)
{
    for (; *names; names++)
        if (flag(q, *names))
            return BAD_INPUT(q->error, "--%s: %s", *names, why);
    return OCCPLAN_OK;
}

void ignore_flags(const question *q, const char *const *names, const char *why)
{
    for (; *names; names++)
        if (flag(q, *names))
            warn(q, "--%s is ignored: %s", *names, why);
}

occplan_status apply_flags(question *q, kernel_settings *settings)
{
    for (size_t i = 0; occplan_settings_key(i); i++) {
        g_autofree char *name = occplan_flag_name(occplan_settings_key(i));
        if (flag(q, name))
            TRY_AT(occplan_settings_set(settings, name, flag(q, name), q->error), q->error, "--%s",
                   name);
    }
    return OCCPLAN_OK;
}
