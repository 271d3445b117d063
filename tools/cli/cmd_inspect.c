/* Every kernel of some files. */
#include "gates.h"

#include "report/kernels.h"

enum {
    MOST_REMEMBERED = 8192
};

/* Shared by the kernels that have the same figures, as most of a library's do. */
typedef struct {
    occplan_gpu *gpu;
    occplan_plan *plan;
    char *json;
} verdict;

typedef struct {
    cli *c;
    occplan_launch flags;
    occplan_gpu *named;   /* by the flags */
    GHashTable *gpus;     /* by what a kernel says of its own; NULL when there is none to be had */
    GHashTable *verdicts; /* by figures, for the file at hand */
    GHashTable *names;    /* as JSON, by symbol */
    gates gates;
    kernel_report report;
    size_t count;
} inspection;

static void inspection_clear(inspection *in)
{
    occplan_gpu_free(in->named);
    g_hash_table_unref(in->gpus);
    g_hash_table_unref(in->verdicts);
    g_hash_table_unref(in->names);
    kernel_report_clear(&in->report);
    gates_clear(&in->gates);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(inspection, inspection_clear)

static occplan_status gpu_for(inspection *in, const occplan_kernel *kernel, occplan_gpu **gpu)
{
    g_autofree char *key = g_strdup_printf("%s %" PRId64 " %s", kernel->arch ? kernel->arch : "",
                                           kernel->sms, kernel->gpu ? kernel->gpu : "");
    if ((*gpu = in->named) || g_hash_table_lookup_extended(in->gpus, key, NULL, (gpointer *)gpu))
        return OCCPLAN_OK;
    g_autoptr(occplan_gpu) own = NULL;
    if (occplan_kernel_gpu(in->c->catalog, kernel, &own, in->c->error) != OCCPLAN_OK)
        warn("some kernels are not planned: %s", in->c->error->message);
    else
        TRY(choose_gpu(in->c, gpu_flags(in->c), own, false, gpu));
    g_hash_table_insert(in->gpus, g_steal_pointer(&key), *gpu);
    return OCCPLAN_OK;
}

static void verdict_free(gpointer data)
{
    verdict *v = data;
    occplan_plan_free(v->plan);
    g_free(v->json);
    g_free(v);
}

static char *members_of(json_t *object)
{
    char *text = json_dumps(object, JSON_EMBED);
    json_decref(object);
    return text;
}

/* Everything but the symbol. Equal texts of one file have one address. */
static GBytes *figures_of(const occplan_kernel *kernel)
{
    return g_bytes_new_static(&kernel->format, SIZE_THROUGH(occplan_kernel, cluster) -
                                                   offsetof(occplan_kernel, format));
}

static occplan_status judge(inspection *in, const char *path, const occplan_kernel *kernel,
                            verdict **result)
{
    g_autoptr(GBytes) key = figures_of(kernel);
    if ((*result = g_hash_table_lookup(in->verdicts, key)))
        return OCCPLAN_OK;
    if (g_hash_table_size(in->verdicts) >= MOST_REMEMBERED)
        g_hash_table_remove_all(in->verdicts);
    verdict *v = *result = g_new0(verdict, 1);
    g_hash_table_insert(in->verdicts, g_steal_pointer(&key), v);
    occplan_launch launch = in->flags;
    occplan_kernel_apply(kernel, &launch);
    TRY(gpu_for(in, kernel, &v->gpu));
    if (v->gpu)
        TRY(occplan_plan_launch(v->gpu, &launch, &v->plan, in->c->error));
    if (wants_json(in->c)) {
        json_t *json = json_of_kernel_figures(kernel, v->gpu, v->plan);
        JSON_SET(json, "file", occplan_json_string(path));
        v->json = members_of(json);
    }
    return OCCPLAN_OK;
}

static occplan_status inspect_kernel(inspection *in, const char *path, const occplan_kernel *kernel)
{
    cli *c = in->c;
    verdict *v = NULL;
    TRY(judge(in, path, kernel, &v));
    if (v->plan)
        gates_check(&in->gates, kernel->symbol, v->gpu, v->plan);
    else if (in->gates.given)
        return BAD_INPUT(
            c->error, "%s: the gate cannot judge %.80s, whose GPU is unknown; add --gpu or --arch",
            path, kernel->symbol);
    c->answered_no = c->answered_no || (v->plan ? !v->plan->residency->launchable
                                                : g_str_equal(kernel->format, "error"));
    if (!wants_json(c)) {
        report_kernel(&in->report, kernel, v->gpu, v->plan);
        return OCCPLAN_OK;
    }
    char *name = g_hash_table_lookup(in->names, kernel->symbol);
    if (!name)
        g_hash_table_insert(in->names, (void *)kernel->symbol,
                            name = members_of(json_of_kernel_name(kernel->symbol)));
    fprintf(c->stream, "%s\n{%s, %s}", in->count++ ? "," : "", name, v->json);
    return OCCPLAN_OK;
}

typedef struct {
    occplan_kernels *kernels;
    GPtrArray *selected;
} input;

static void input_clear(gpointer data)
{
    occplan_kernels_free(((input *)data)->kernels);
    g_ptr_array_unref(((input *)data)->selected);
}

static occplan_status check_complete(cli *c, const input *file)
{
    const occplan_finding *finding =
        occplan_findings_at(occplan_kernels_findings(file->kernels), 0);
    if (finding && g_str_equal(finding->code, "incomplete_input"))
        return BAD_INPUT(c->error, "%s", finding->message);
    for (size_t i = 0; i < file->selected->len; i++) {
        const occplan_kernel *kernel = file->selected->pdata[i];
        bool known = (kernel->regs >= 0 || flag(c, "regs")) &&
                     (kernel->static_smem >= 0 || flag(c, "static-smem"));
        if (!known && !g_str_equal(kernel->format, "error"))
            return BAD_INPUT(
                c->error,
                "%.80s lacks its registers or static shared memory; give --regs or --static-smem",
                kernel->symbol);
    }
    return OCCPLAN_OK;
}

/* All are read before anything is written, so that a bad file leaves no half answer. */
static occplan_status read_inputs(inspection *in, GArray *inputs)
{
    size_t found = 0;
    for (char **path = in->c->args.operands; *path; path++) {
        g_array_append_vals(inputs, &(input){NULL, g_ptr_array_new()}, 1);
        input *file = &g_array_index(inputs, input, inputs->len - 1);
        TRY(select_kernels(in->c, *path, in->named, &file->kernels, file->selected));
        found += file->selected->len;
        if (in->gates.given)
            TRY_AT(check_complete(in->c, file), in->c->error, "%s: the gate cannot judge it",
                   *path);
    }
    if (!found && flag(in->c, "kernel"))
        return BAD_INPUT(in->c->error, "--kernel: no kernel's name matches '%.80s'",
                         flag(in->c, "kernel"));
    if (!found && in->gates.given)
        return BAD_INPUT(in->c->error,
                         "the gate has no kernel to judge: there is only PTX, or no device code");
    return OCCPLAN_OK;
}

static occplan_status inspect_inputs(inspection *in, const GArray *inputs)
{
    cli *c = in->c;
    for (size_t i = 0; i < inputs->len; i++) {
        const input *file = &g_array_index(inputs, input, i);
        g_hash_table_remove_all(in->verdicts);
        for (size_t k = 0; k < file->selected->len; k++)
            TRY(inspect_kernel(in, c->args.operands[i], file->selected->pdata[k]));
    }
    report_kernels_end(&in->report);
    for (size_t i = 0; i < inputs->len; i++) {
        const occplan_findings *findings =
            occplan_kernels_findings(g_array_index(inputs, input, i).kernels);
        doc_findings(c->doc, c->args.operands[i], findings);
        if (c->json)
            json_add_findings(c->json, findings, false);
    }
    return gates_report(c, &in->gates);
}

occplan_status run_inspect(cli *c)
{
    g_auto(inspection)
        in = {.c = c,
              .flags = OCCPLAN_LAUNCH_INIT,
              .verdicts = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                                (GDestroyNotify)g_bytes_unref, verdict_free),
              .names = g_hash_table_new_full(NULL, NULL, NULL, g_free),
              .gpus = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                            (GDestroyNotify)occplan_gpu_free)};
    g_autoptr(GArray) inputs = g_array_new(FALSE, FALSE, sizeof(input));
    g_array_set_clear_func(inputs, input_clear);
    TRY(apply_launch_flags(c, &in.flags));
    if (names_gpu(gpu_flags(c)))
        TRY(need_gpu(c, NULL, false, &in.named));
    TRY(gates_read(c, in.named, &in.gates));
    TRY(read_inputs(&in, inputs));
    in.report = report_kernels_begin(c->doc);
    if (!wants_json(c))
        return inspect_inputs(&in, inputs);
    /* A library has too many kernels to hold their JSON at once. */
    c->json = json_pack("{s[]}", "findings");
    TRY(output_open(c));
    fputs("{\"schema\": 1, \"kernels\": [", c->stream);
    occplan_status status = inspect_inputs(&in, inputs);
    g_autofree char *rest = json_dumps(c->json, JSON_EMBED);
    fprintf(c->stream, "\n], %s}\n", rest);
    return status;
}
