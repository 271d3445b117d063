#include "gates.h"

#include "support/number.h"

#include <stdlib.h>

enum {
    BASELINE_JSON_LIMIT = 256 << 20,
    FAILURES_SHOWN = 50
};

typedef struct {
    char arch[16];
    uint32_t threads;
    bool threads_chosen;
    uint32_t blocks_per_sm;
    bool claimed;
} earlier;

static void remember(gates *g, const char *symbol, const char *arch, uint32_t threads, bool chosen,
                     uint32_t blocks_per_sm)
{
    GArray *list = g_hash_table_lookup(g->baseline, symbol);
    if (!list)
        g_hash_table_insert(g->baseline, g_strdup(symbol),
                            list = g_array_new(FALSE, FALSE, sizeof(earlier)));
    earlier entry = {.threads = threads, .threads_chosen = chosen, .blocks_per_sm = blocks_per_sm};
    g_strlcpy(entry.arch, arch, sizeof entry.arch);
    g_array_append_val(list, entry);
}

static occplan_status remember_json(cli *c, gates *g, const char *symbol, json_t *plan)
{
    const char *arch = NULL;
    int blocks = 0;
    int threads = 0;
    int chosen = 0;
    if (json_unpack(plan, "{ss si s?i s?b}", "arch", &arch, "blocks_per_sm", &blocks, "threads",
                    &threads, "threads_chosen", &chosen) ||
        blocks < 0 || threads < 0)
        return BAD_INPUT(
            c->error,
            "expected the --json output of a plan or of inspect, with `arch` and `blocks_per_sm`");
    remember(g, symbol ? symbol : "", arch, (uint32_t)threads, chosen, (uint32_t)blocks);
    return OCCPLAN_OK;
}

static occplan_status read_json_baseline(cli *c, gates *g, json_t *root)
{
    size_t i = 0;
    json_t *entry = NULL;
    if (!json_object_get(root, "kernels") && !json_object_get(root, "plans"))
        return remember_json(c, g, NULL, root);
    json_array_foreach (json_object_get(root, "plans"), i, entry)
        TRY_AT(remember_json(c, g, NULL, entry), c->error, "plans[%zu]", i);
    json_array_foreach (json_object_get(root, "kernels"), i, entry) {
        json_t *plan = json_object_get(entry, json_object_get(entry, "plan") ? "plan" : "best");
        if (plan)
            TRY_AT(remember_json(c, g, json_string_value(json_object_get(entry, "symbol")), plan),
                   c->error, "kernels[%zu]", i);
    }
    return OCCPLAN_OK;
}

static occplan_status read_kernel_baseline(cli *c, gates *g, const char *path,
                                           const occplan_gpu *gpu)
{
    g_autoptr(occplan_kernels) kernels = NULL;
    g_autoptr(GPtrArray) selected = g_ptr_array_new();
    TRY(select_kernels(c, path, gpu, &kernels, selected));
    occplan_launch flags = OCCPLAN_LAUNCH_INIT;
    TRY(apply_launch_flags(c, &flags));
    for (size_t i = 0; i < selected->len; i++) {
        const occplan_kernel *kernel = selected->pdata[i];
        occplan_launch launch = flags;
        occplan_kernel_apply(kernel, &launch);
        g_autoptr(occplan_gpu) own = NULL;
        g_autoptr(occplan_plan) plan = NULL;
        if (!gpu && (occplan_kernel_gpu(c->catalog, kernel, &own, NULL) != OCCPLAN_OK || !own))
            continue;
        TRY(occplan_plan_launch(gpu ? gpu : own, &launch, &plan, c->error));
        remember(g, kernel->symbol, occplan_gpu_describe(gpu ? gpu : own)->arch->name,
                 (uint32_t)MIN(occplan_dim3_count(plan->launch->threads), INT32_MAX),
                 plan->threads_chosen, plan->residency->blocks_per_sm);
    }
    return OCCPLAN_OK;
}

/* Our own output starts with its schema, in whichever encoding a shell saved it. */
static bool is_our_json(const char *path)
{
    char head[128];
    FILE *stream = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rb") : NULL;
    if (!stream)
        return false;
    size_t length = fread(head, 1, sizeof head, stream);
    fclose(stream);
    g_autofree char *text = occplan_decode_text(head, length);
    return text && *g_strchug(text) == '{';
}

static occplan_status read_baseline(cli *c, gates *g, const char *path, const occplan_gpu *gpu)
{
    g->baseline =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    if (!is_our_json(path))
        return read_kernel_baseline(c, g, path, gpu);
    g_autofree char *data = NULL;
    size_t length = 0;
    g_autoptr(json_t) root = NULL;
    TRY(occplan_read_file(path, BASELINE_JSON_LIMIT, &data, &length, c->error));
    TRY(occplan_json_parse(data, length, path, &root, c->error));
    TRY_AT(read_json_baseline(c, g, root), c->error, "%s", path);
    return OCCPLAN_OK;
}

occplan_status gates_read(cli *c, const occplan_gpu *gpu, gates *g)
{
    const char *occupancy = flag(c, "min-occupancy");
    g->given = flag(c, "min-blocks") || occupancy || flag(c, "baseline");
    g->failures = g_ptr_array_new_with_free_func(g_free);
    TRY(flag_count(c, "min-blocks", 0, INT32_MAX, &g->min_blocks));
    if (occupancy) {
        bool percent = g_str_has_suffix(occupancy, "%");
        g_autofree char *number = g_strndup(occupancy, strlen(occupancy) - percent);
        TRY_AT(occplan_parse_real(number, true, &g->min_occupancy, c->error), c->error,
               "--min-occupancy");
        g->min_occupancy /= percent ? 100 : 1;
        if (g->min_occupancy < 0 || g->min_occupancy > 1)
            return BAD_INPUT(
                c->error, "--min-occupancy: '%.40s' is outside 0 to 1; write a half as 0.5 or 50%%",
                occupancy);
    }
    if (flag(c, "baseline"))
        TRY_AT(read_baseline(c, g, flag(c, "baseline"), gpu), c->error, "--baseline");
    return OCCPLAN_OK;
}

void gates_clear(gates *g)
{
    g_clear_pointer(&g->baseline, g_hash_table_unref);
    g_clear_pointer(&g->failures, g_ptr_array_unref);
}

/* Kernels of one name and target are paired in the order they come. */
static const earlier *find_earlier(gates *g, const char *symbol, const char *arch)
{
    GArray *list = g_hash_table_lookup(g->baseline, symbol ? symbol : "");
    if (!list && !symbol && g_hash_table_size(g->baseline) == 1) {
        g_autoptr(GList) only = g_hash_table_get_values(g->baseline);
        list = only->data;
    }
    earlier *found = NULL;
    for (size_t i = 0; list && i < list->len && (!found || found->claimed); i++)
        if (g_str_equal(g_array_index(list, earlier, i).arch, arch))
            found = &g_array_index(list, earlier, i);
    if (found)
        found->claimed = true;
    return found;
}

static void fail(gates *g, const char *symbol, const occplan_gpu *gpu, char *reason)
{
    g_autofree char *name = occplan_demangle(symbol ? symbol : "The launch");
    g_ptr_array_add(g->failures,
                    g_strdup_printf("%s on %s %s.", name, occplan_gpu_describe(gpu)->name, reason));
    g_free(reason);
}

void gates_check(gates *g, const char *symbol, const occplan_gpu *gpu, const occplan_plan *plan)
{
    occplan_residency now = *plan->residency;
    if (now.blocks_per_sm < g->min_blocks)
        fail(g, symbol, gpu,
             g_strdup_printf("has %u per SM, below --min-blocks %" PRIu64, now.blocks_per_sm,
                             g->min_blocks));
    else if (!gates_pass(g, &now))
        fail(g, symbol, gpu,
             g_strdup_printf("has an occupancy of %.3g, below --min-occupancy %g", now.occupancy,
                             g->min_occupancy));
    const earlier *before =
        g->baseline ? find_earlier(g, symbol, occplan_gpu_describe(gpu)->arch->name) : NULL;
    if (!before)
        return;
    g->compared++;
    /* Counts at two different block sizes say nothing, so one that was searched for gives way. */
    occplan_launch launch = *plan->launch;
    if (before->threads && (before->threads_chosen || plan->threads_chosen))
        launch.threads = (occplan_dim3){before->threads, 1, 1};
    occplan_compute_residency(gpu, &launch, &now, NULL);
    if (now.blocks_per_sm < before->blocks_per_sm)
        fail(g, symbol, gpu,
             g_strdup_printf("went from %u to %u per SM, at %" PRIu64 " threads",
                             before->blocks_per_sm, now.blocks_per_sm,
                             occplan_dim3_count(launch.threads)));
}

occplan_status gates_report(cli *c, const gates *g)
{
    if (!g->given)
        return OCCPLAN_OK;
    if (g->baseline && !g->compared)
        return BAD_INPUT(c->error,
                         "--baseline: %s has no kernel of the same name and target, so nothing "
                         "could be compared",
                         flag(c, "baseline"));
    c->answered_no = c->answered_no || g->failures->len;
    json_t *failures = json_array();
    doc_heading(c->doc, g->failures->len ? "The gate fails" : "The gate passes");
    for (size_t i = 0; i < g->failures->len; i++) {
        json_array_append_new(failures, occplan_json_string(g->failures->pdata[i]));
        if (i < FAILURES_SHOWN)
            doc_item(c->doc, NULL, "%s", (char *)g->failures->pdata[i]);
    }
    if (g->failures->len > FAILURES_SHOWN)
        doc_item(c->doc, NULL, "%u more are in the --json output.",
                 g->failures->len - FAILURES_SHOWN);
    if (g->baseline)
        doc_item(c->doc, NULL, "%zu compared with the baseline.", g->compared);
    JSON_SET(c->json, "gate_failures", failures);
    return OCCPLAN_OK;
}
