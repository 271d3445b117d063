/* What the gates found, and what changed since a baseline. */
#include "show/json/survey.h"

static json_t *json_of_side(const occplan_cell *c)
{
    if (!c)
        return json_null();
    const occplan_kernel *kernel = c->kernel;
    cell_figures f = occplan_cell_figures(c);
    return json_pack("{so so so so so so so so}", "state",
                     occplan_json_string(c->gpu ? occplan_state_name(c->state) : NULL), "target",
                     occplan_json_string(kernel ? kernel->target : NULL), "threads",
                     json_count(c->threads ? (int64_t)c->threads : -1), "regs", json_count(f.regs),
                     "smem", json_count(f.smem), "spills", json_count(f.spills), "stack",
                     json_count(f.stack), "blocks_per_sm", json_count(f.blocks_per_sm));
}

static json_t *json_of_difference(const occplan_difference *d)
{
    const occplan_cell *c = latest_side(d);
    bool changed = d->before && d->after;
    return json_pack("{so so ss so so so}", "kernel", occplan_json_string(c->name), "symbol",
                     occplan_json_string(c->kernel ? c->kernel->symbol : NULL), "change",
                     changed    ? "changed"
                     : d->after ? "added"
                                : "removed",
                     "gpu_id",
                     occplan_json_string(changed ? occplan_gpu_describe(c->gpu)->id : NULL),
                     "before", json_of_side(d->before), "after", json_of_side(d->after));
}

static json_t *failure_at(const survey *s, size_t index)
{
    return index < s->failures->len ? occplan_json_string(s->failures->pdata[index]) : NULL;
}

static json_t *note_at(const survey *s, size_t index)
{
    return occplan_findings_at(s->findings, index)
               ? json_of_finding(occplan_findings_at(s->findings, index))
               : NULL;
}

static json_t *change_at(const survey *s, size_t index)
{
    const occplan_difference *d = occplan_survey_difference(&s->public, index);
    return d ? json_of_difference(d) : NULL;
}

/* The last is there only with a baseline. */
static const struct {
    const char *key;
    json_t *(*at)(const survey *s, size_t index);
} lists[] = {{"gate_failures", failure_at}, {"gate_notes", note_at}, {"changes", change_at}};

static size_t list_count(const survey *s)
{
    return G_N_ELEMENTS(lists) - !s->baseline;
}

void json_add_gates(json_t *object, const survey *s)
{
    for (size_t l = 0; l < list_count(s); l++) {
        json_t *list = json_array();
        for (json_t *item = NULL; (item = lists[l].at(s, json_array_size(list)));)
            json_array_append_new(list, item);
        JSON_SET(object, lists[l].key, list);
    }
}

void json_write_gates(FILE *out, const survey *s)
{
    for (size_t l = 0; l < list_count(s); l++) {
        fprintf(out, ", \"%s\": [", lists[l].key);
        json_t *item = NULL;
        for (size_t i = 0; (item = lists[l].at(s, i)); i++) {
            g_autofree char *text = json_dumps(item, JSON_ENCODE_ANY);
            fprintf(out, "%s\n%s", i ? "," : "", text);
            json_decref(item);
        }
        fputc(']', out);
    }
}

void json_add_origin(json_t *object, const char *name, const occplan_kernel *kernel)
{
    JSON_SET(object, "kernel", occplan_json_string(name));
    JSON_SET(object, "stack", json_count(kernel->stack_bytes));
    JSON_SET(object, "spills", json_count(kernel->spill_bytes));
}
