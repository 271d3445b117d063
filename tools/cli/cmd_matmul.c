#include "gates.h"

#include "report/matmul.h"
#include "support/csv.h"

enum {
    USUAL_TOP = 10,
    MOST_CONFIGS = 1000000
};

static const char *const columns[] = {"block_m",    "block_n", "block_k", "num_warps",
                                      "num_stages", "skew",    "split_k", "cluster",
                                      "regs",       "smem",    NULL};

/* As Triton's tutorials and our own flags spell them. */
static int find_column(const occplan_csv *csv, const char *key)
{
    static const char *const synonyms[][2] = {{"block_m", "block_size_m"},
                                              {"block_n", "block_size_n"},
                                              {"block_k", "block_size_k"},
                                              {"num_warps", "warps"},
                                              {"num_stages", "stages"}};
    int column = occplan_csv_column(csv, key);
    for (size_t i = 0; column < 0 && i < G_N_ELEMENTS(synonyms); i++)
        if (g_str_equal(key, synonyms[i][0]))
            column = occplan_csv_column(csv, synonyms[i][1]);
    return column;
}

static occplan_status read_config(cli *c, const occplan_csv *csv, const occplan_csv_row *row,
                                  const int *places, occplan_matmul_config *config)
{
    TRY(occplan_csv_check_width(csv, row, c->error));
    for (size_t k = 0; columns[k]; k++) {
        const char *text = places[k] < 0 ? "" : row->fields[places[k]];
        if (k < 3 || text[strspn(text, " ")])
            TRY_AT(occplan_matmul_set(NULL, config, columns[k], text, c->error), c->error, "%s",
                   columns[k]);
    }
    return OCCPLAN_OK;
}

static occplan_status read_configs(cli *c, const char *path, const occplan_matmul_config *flags,
                                   GArray *configs)
{
    g_autoptr(occplan_csv) csv = NULL;
    TRY(occplan_csv_open(path, (const char *[]){"block_m", "block_size_m", NULL}, &csv, c->error));
    int places[G_N_ELEMENTS(columns)] = {0};
    for (size_t k = 0; columns[k]; k++)
        if ((places[k] = find_column(csv, columns[k])) < 0 && k < 3)
            return BAD_INPUT(c->error, "%s: the column %s is missing", path, columns[k]);
    for (;;) {
        occplan_csv_row row;
        TRY(occplan_csv_next(csv, &row, c->error));
        if (!row.count)
            return configs->len ? OCCPLAN_OK
                                : BAD_INPUT(c->error, "%s: has no configs below its header", path);
        if (configs->len == MOST_CONFIGS)
            return BAD_INPUT(c->error, "%s: is past the limit of %d configs", path, MOST_CONFIGS);
        occplan_matmul_config config = *flags;
        TRY_AT(read_config(c, csv, &row, places, &config), c->error, "%s: line %zu", path,
               row.line);
        g_array_append_val(configs, config);
    }
}

/* Warps and stages that were given choose among them; the other flags apply to all. */
static void usual_configs(const occplan_matmul *matmul, const occplan_matmul_config *flags,
                          GArray *configs)
{
    size_t count = occplan_matmul_candidates(matmul, NULL, 0);
    g_autofree occplan_matmul_config *usual = g_new(occplan_matmul_config, count);
    occplan_matmul_candidates(matmul, usual, count);
    for (const occplan_matmul_config *u = usual; u < usual + count; u++) {
        if ((flags->num_warps && u->num_warps != usual->num_warps) ||
            (flags->num_stages && u->num_stages != usual->num_stages))
            continue;
        occplan_matmul_config config = *flags;
        config.block_m = u->block_m;
        config.block_n = u->block_n;
        config.block_k = u->block_k;
        config.num_warps = flags->num_warps ? flags->num_warps : u->num_warps;
        config.num_stages = flags->num_stages ? flags->num_stages : u->num_stages;
        config.skew = flags->skew ? flags->skew : u->skew;
        g_array_append_val(configs, config);
    }
}

static occplan_status rank(cli *c, const occplan_matmul *matmul, const occplan_matmul_config *flags)
{
    if (!matmul->m)
        return BAD_INPUT(
            c->error, "matmul needs --tile MxNxK to plan a config, or --shape MxNxK to rank many");
    TRY(refuse_flags(c, (const char *[]){"min-blocks", "min-occupancy", "baseline", NULL},
                     "judges one config, so it needs --tile"));
    uint64_t top = wants_json(c) ? MOST_CONFIGS : USUAL_TOP;
    TRY(flag_count(c, "top", 1, INT32_MAX, &top));
    g_autoptr(GArray) configs = g_array_new(FALSE, FALSE, sizeof(occplan_matmul_config));
    if (flag(c, "configs"))
        TRY_AT(read_configs(c, flag(c, "configs"), flags, configs), c->error, "--configs");
    else
        usual_configs(matmul, flags, configs);
    g_autoptr(occplan_gpu) gpu = NULL;
    TRY(need_gpu(c, NULL, flags->cluster_m != 0, &gpu));
    g_autofree occplan_matmul_rank *ranks = g_new(occplan_matmul_rank, configs->len);
    ranking result = {gpu,   matmul,       (occplan_matmul_config *)configs->data,
                      ranks, configs->len, MIN(top, configs->len)};
    TRY(occplan_rank_matmul(gpu, matmul, result.configs, result.count, ranks, c->error));
    c->answered_no = !ranks->launchable;
    if (wants_json(c))
        c->json = json_of_ranking(&result);
    else
        report_ranking(c->doc, &result);
    return OCCPLAN_OK;
}

typedef struct {
    occplan_matmul matmul;
    occplan_matmul_config config;
} request;

static occplan_status answer(cli *c, const occplan_gpu *gpu, const void *data, gates *g,
                             doc_table *comparison, json_t **json)
{
    const request *asked = data;
    g_autoptr(occplan_matmul_plan) plan = NULL;
    TRY(occplan_plan_matmul(gpu, &asked->matmul, &asked->config, &plan, c->error));
    gates_check(g, NULL, gpu, plan->plan);
    c->answered_no = c->answered_no && !plan->launchable;
    if (wants_json(c))
        *json = json_of_matmul(gpu, plan);
    else if (comparison)
        report_compared_plan(
            c->doc, comparison, gpu, plan->plan,
            plan->launchable || !plan->plan->residency->launchable ? NULL : plan->findings);
    else
        report_matmul(c->doc, gpu, plan);
    return OCCPLAN_OK;
}

occplan_status run_matmul(cli *c)
{
    static const char *const keys[] = {
        "style", "dtype", "accumulate", "out-dtype", "shape",   "schedule", "no-c", "unaligned",
        "tile",  "warps", "stages",     "skew",      "split-k", "cluster",  "regs", "smem"};
    request asked = {OCCPLAN_MATMUL_INIT, {0}};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (flag(c, keys[i]))
            TRY_AT(occplan_matmul_set(&asked.matmul, &asked.config, keys[i], flag(c, keys[i]),
                                      c->error),
                   c->error, "--%s", keys[i]);
    if (!flag(c, "tile"))
        return rank(c, &asked.matmul, &asked.config);
    TRY(refuse_flags(c, (const char *[]){"configs", "top", NULL},
                     "is for ranking, so leave out --tile"));
    g_autoptr(occplan_gpu) gpu = NULL;
    TRY(choose_gpu(c, gpu_flags(c), NULL, asked.config.cluster_m != 0, &gpu));
    return answer_on_gpus(c, gpu, doc_text(c->doc, "--tile %s", flag(c, "tile")), answer, &asked);
}
