#include "show/json/survey.h"

enum {
    MOST_REMEMBERED = 32768
};

static json_t *json_of_dims(occplan_dim3 dim)
{
    return dim.x ? json_pack("[III]", (json_int_t)dim.x, (json_int_t)dim.y, (json_int_t)dim.z)
                 : json_null();
}

static json_t *json_of_figures(const cell *c)
{
    const occplan_kernel *kernel = c->public.kernel;
    json_t *object = json_object();
    const char *const texts[][2] = {{"format", kernel->format},
                                    {"arch", kernel->arch},
                                    {"target", kernel->target},
                                    {"note", kernel->note}};
    const struct {
        const char *key;
        int64_t value;
    } numbers[] = {{"regs", kernel->regs},
                   {"static_smem", kernel->static_smem},
                   {"smem", kernel->smem},
                   {"barriers", kernel->barriers},
                   {"tmem_columns", kernel->tmem_columns},
                   {"stack", kernel->stack_bytes},
                   {"spills", kernel->spill_bytes},
                   {"launch_bounds", kernel->launch_bounds}};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        JSON_SET(object, texts[i][0], occplan_json_string(texts[i][1]));
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        JSON_SET(object, numbers[i].key, json_count(numbers[i].value));
    JSON_SET(object, "threads", json_of_dims(kernel->threads));
    JSON_SET(object, "grid", json_of_dims(kernel->grid));
    JSON_SET(object, "cluster", json_of_dims(kernel->cluster));
    return object;
}

static json_t *json_of_outcome(const outcome *o)
{
    g_autoptr(occplan_plan) plan = NULL;
    return occplan_plan_launch(o->gpu, &o->launch, &plan, NULL) == OCCPLAN_OK
               ? json_of_plan(o->gpu, plan)
               : json_null();
}

static json_t *json_of_stated(const occplan_kernel *kernel)
{
    const stated_residency *stated = &build_of(kernel)->stated;
    json_t *threads = json_count(
        kernel->threads.x ? (int64_t)MIN(occplan_dim3_count(kernel->threads), INT64_MAX) : -1);
    return json_pack("{so so sb sb sI so so}", "arch", occplan_json_string(kernel->arch), "threads",
                     threads, "threads_chosen", false, "launchable", true, "blocks_per_sm",
                     (json_int_t)stated->blocks_per_sm, "occupancy",
                     stated->occupancy > 0 ? json_real(stated->occupancy) : json_null(), "limiters",
                     json_of_limiters(stated->limiters));
}

static json_t *json_of_build(const cell *c)
{
    const outcome *o = c->outcome;
    json_t *object = json_of_figures(c);
    if (o && o->launch.threads.x)
        JSON_SET(object, "plan", json_of_outcome(o));
    else if (o)
        JSON_SET(object, "best",
                 json_pack("{ss si sb sb si sf so}", "arch",
                           occplan_gpu_describe(o->gpu)->arch->name, "threads", o->threads,
                           "threads_chosen", true, "launchable", o->residency.launchable,
                           "blocks_per_sm", o->residency.blocks_per_sm, "occupancy",
                           o->residency.occupancy, "limiters",
                           json_of_limiters(o->residency.limiters)));
    else if (build_of(c->public.kernel)->stated.blocks_per_sm)
        JSON_SET(object, "best", json_of_stated(c->public.kernel));
    JSON_SET(object, "file", occplan_json_string(c->public.file));
    return object;
}

static json_t *json_of_name(const cell *c)
{
    return json_pack("{so so}", "name", occplan_json_string(c->public.name), "symbol",
                     occplan_json_string(c->public.kernel->symbol));
}

static json_t *json_of_row(const cell *c)
{
    return json_pack("{so so so}", "kernel", occplan_json_string(c->public.name), "symbol",
                     occplan_json_string(c->public.kernel->symbol), "file",
                     occplan_json_string(c->public.file));
}

static json_t *json_of_verdict(const cell *c)
{
    static const char *const assumptions[] = {"threads", "smem", "target", "linked"};
    const occplan_cell *p = &c->public;
    const occplan_gpu_info *gpu = occplan_gpu_describe(p->gpu);
    json_t *assumed = json_array();
    for (size_t bit = 0; bit < G_N_ELEMENTS(assumptions); bit++)
        if (p->assumed >> bit & 1)
            json_array_append_new(assumed, json_string(assumptions[bit]));
    return json_pack("{so ss ss so so sb so}", "gpu_id", occplan_json_string(gpu->id), "gpu_arch",
                     gpu->arch->name, "state", occplan_state_name(p->state), "reason",
                     json_of_finding(p->reason), "assumed", assumed, "gate_failed", p->failed,
                     "plan", p->residency ? json_of_outcome(c->outcome) : json_null());
}

/* Most kernels of a library have the same figures as others, so equal parts are written from one
 * text. */
static GHashTable *memory_new(void)
{
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                 g_free);
}

static const char *members(GHashTable *memory, const void *key, size_t key_size,
                           json_t *(*make)(const cell *), const cell *c)
{
    g_autoptr(GBytes) bytes = g_bytes_new(key, key_size);
    char *text = g_hash_table_lookup(memory, bytes);
    if (text)
        return text;
    if (g_hash_table_size(memory) >= MOST_REMEMBERED)
        g_hash_table_remove_all(memory);
    g_autoptr(json_t) object = make(c);
    g_hash_table_insert(memory, g_steal_pointer(&bytes), text = json_dumps(object, JSON_EMBED));
    return text;
}

/* Everything but the symbol. Equal texts of one file have one address. */
static const char *by_figures(GHashTable *memory, json_t *(*make)(const cell *), const cell *c)
{
    const size_t size = SIZE_THROUGH(occplan_kernel, cluster) - offsetof(occplan_kernel, format);
    /* What a profiler states is not among those bytes. */
    if (build_of(c->public.kernel)->stated.blocks_per_sm)
        g_hash_table_remove_all(memory);
    return members(memory, &c->public.kernel->format, size, make, c);
}

static void write_usage(FILE *out, const cell *c, const occplan_usage *u)
{
    g_autoptr(json_t) object = json_of_name(c);
    json_object_update_new(object, json_of_build(c));
    json_object_update_new(object, json_of_usage(u));
    json_dumpf(object, out, 0);
}

static void write_profiled(FILE *out, const cell *c)
{
    g_autoptr(occplan_explanation) explanation = occplan_explain_profiled_cell(c);
    if (!explanation)
        return;
    g_autoptr(json_t) object =
        json_pack("{so so}", "verdict", occplan_json_string(explanation->verdict), "causes",
                  json_of_findings(explanation->findings));
    json_add_slot_use(object, explanation);
    fputs(", ", out);
    json_dumpf(object, out, JSON_EMBED);
}

void json_write_inspection(FILE *out, const survey *s)
{
    json_write_run(out, s, NULL);
}

void json_write_run(FILE *out, const survey *s, const json_t *more)
{
    g_autoptr(GHashTable) names = memory_new();
    g_autoptr(GHashTable) builds = memory_new();
    fputs("{\"schema\": 1, \"kernels\": [", out);
    for (size_t i = 0; i < s->listed->len; i++) {
        const cell *c = cell_at(s->listed, i);
        if (i && c->public.file != c[-1].public.file)
            g_hash_table_remove_all(builds);
        fputs(i ? ",\n" : "\n", out);
        if (is_recorded(c)) {
            write_usage(out, c, &usage_at(s->recording, i)->public);
            continue;
        }
        fprintf(out, "{%s, %s", members(names, &c->public.name, sizeof(char *), json_of_name, c),
                by_figures(builds, json_of_build, c));
        write_profiled(out, c);
        fputc('}', out);
    }
    g_autoptr(json_t) rest = json_pack("{s[]}", "findings");
    if (s->recording)
        json_add_recording(rest, s->recording);
    for (size_t i = 0; i < s->inputs->len; i++) {
        const survey_input *input = s->inputs->pdata[i];
        if (!input->is_recording)
            json_add_findings(rest, input->kernels->findings, false);
    }
    json_object_update(rest, (json_t *)more);
    fputs("\n], ", out);
    json_dumpf(rest, out, JSON_EMBED);
    if (s->gated)
        json_write_gates(out, s);
    fputs("}\n", out);
}

void json_write_check(FILE *out, const survey *s)
{
    g_autoptr(GHashTable) rows = memory_new();
    g_autoptr(GHashTable) figures = memory_new();
    g_autoptr(GHashTable) verdicts = memory_new();
    g_autoptr(json_t) head = json_about(NULL);
    JSON_SET(head, "passed", json_boolean(s->public.passed));
    JSON_SET(head, "gpus", json_array());
    for (size_t i = 0; i < s->gpus->len; i++)
        json_array_append_new(json_object_get(head, "gpus"), json_of_gpu(s->gpus->pdata[i]));
    fputc('{', out);
    json_dumpf(head, out, JSON_EMBED);
    fputs(", \"cells\": [", out);
    for (size_t i = 0; i < s->cells->len; i++) {
        const cell *c = cell_at(s->cells, i);
        const occplan_cell *p = &c->public;
        const uintptr_t verdict[] = {(uintptr_t)p->gpu, (uintptr_t)p->residency,
                                     (uintptr_t)p->reason, p->assumed << 1 | p->failed};
        fprintf(out, "%s\n{%s, %s, %s}", i ? "," : "",
                members(rows, &p->name, sizeof p->name, json_of_row, c),
                by_figures(figures, json_of_figures, c),
                members(verdicts, verdict, sizeof verdict, json_of_verdict, c));
    }
    fputs("\n]", out);
    json_write_gates(out, s);
    fputs("}\n", out);
}
