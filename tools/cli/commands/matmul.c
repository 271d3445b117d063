#include "matmul_configs.h"

#include "matmul/matmul.h"
#include "show/reports/matmul.h"

enum {
    USUAL_TOP = 10
};

typedef struct {
    occplan_matmul matmul;
    occplan_matmul_config config;
    const char *tile; /* NULL for a ranking */
    GPtrArray *gpus, *plans;
    GArray *configs;
    ranking ranking;
} answer;

static void clear(void *data)
{
    answer *a = data;
    g_clear_pointer(&a->plans, g_ptr_array_unref);
    g_clear_pointer(&a->gpus, g_ptr_array_unref);
    g_clear_pointer(&a->configs, g_array_unref);
    occplan_gpu_free((occplan_gpu *)a->ranking.gpu);
    g_free((void *)a->ranking.ranks);
}

static occplan_status rank(cli *c, result *r, answer *a)
{
    if (!a->matmul.m)
        return BAD_INPUT(
            c->error, "matmul needs --tile MxNxK to plan a config, or --shape MxNxK to rank many");
    TRY(refuse_flags(c, (const char *[]){"min-blocks", "min-occupancy", "baseline", NULL},
                     "judges one config, so it needs --tile"));
    uint64_t top = c->format == FORMAT_JSON ? INT32_MAX : USUAL_TOP;
    TRY(flag_count(c, "top", 1, INT32_MAX, &top));
    GArray *configs = a->configs = g_array_new(FALSE, FALSE, sizeof(occplan_matmul_config));
    if (flag(c, "configs"))
        TRY_AT(read_configs(c, flag(c, "configs"), &a->config, configs), c->error, "--configs");
    else
        usual_configs(c, &a->matmul, &a->config, configs);
    occplan_gpu *gpu = NULL;
    TRY(need_gpu(c, NULL, a->config.cluster_m != 0, &gpu));
    occplan_matmul_rank *ranks = g_new(occplan_matmul_rank, configs->len);
    a->ranking = (ranking){.gpu = gpu,
                           .matmul = &a->matmul,
                           .configs = (occplan_matmul_config *)configs->data,
                           .ranks = ranks,
                           .count = configs->len,
                           .shown = MIN(top, configs->len)};
    a->ranking.caveat = configs_caveat(gpu, &a->matmul, a->ranking.configs, configs->len);
    TRY(occplan_rank_matmul(gpu, &a->matmul, a->ranking.configs, configs->len, ranks, c->error));
    r->no = !ranks->launchable;
    return OCCPLAN_OK;
}

static occplan_status plan_tile(cli *c, result *r, answer *a)
{
    TRY(refuse_flags(c, (const char *[]){"configs", "top", NULL},
                     "is for ranking, so leave out --tile"));
    TRY(choose_gpus(c, NULL, a->config.cluster_m != 0, &a->gpus));
    TRY(start_survey(c));
    a->plans = g_ptr_array_new_with_free_func((GDestroyNotify)occplan_matmul_plan_free);
    r->no = true; /* until it launches somewhere */
    for (size_t i = 0; i < a->gpus->len; i++) {
        occplan_matmul_plan *plan = NULL;
        TRY(occplan_plan_matmul(a->gpus->pdata[i], &a->matmul, &a->config, &plan, c->error));
        g_ptr_array_add(a->plans, plan);
        gate_launch(c, a->gpus->pdata[i], plan->plan->launch, occplan_matmul_refusal(plan));
        r->no = r->no && !plan->launchable;
    }
    return finish_gates(c, r);
}

static void warn_of_idle_flags(const cli *c, const answer *a)
{
    uint32_t style = a->matmul.style;
    if (style != OCCPLAN_STYLE_CUTLASS3)
        ignore_flags(c, (const char *[]){"schedule", "no-c", NULL}, "it is for --style cutlass3");
    else
        ignore_flags(c, (const char *[]){"warps", NULL}, "cutlass3 chooses its own");
    if (style != OCCPLAN_STYLE_WMMA)
        ignore_flags(c, (const char *[]){"skew", NULL}, "it is for --style wmma");
    static const char *const of_triton[] = {"b-dtype", "loads", "unaligned"};
    for (size_t i = 0; style != OCCPLAN_STYLE_TRITON && i < G_N_ELEMENTS(of_triton); i++)
        if (flag(c, of_triton[i]))
            warn("--%s is modelled only for --style triton", of_triton[i]);
    if (!a->matmul.m)
        ignore_flags(c, (const char *[]){"cache", NULL}, "without --shape there is no time");
    if (!a->config.regs)
        ignore_flags(c, (const char *[]){"regs", NULL}, "0 leaves it to the estimate");
    if (!a->config.smem)
        ignore_flags(c, (const char *[]){"smem", NULL}, "0 leaves it to the estimate");
}

static occplan_status run(cli *c, result *r)
{
    static const char *const keys[] = {
        "style",     "dtype",  "accumulate", "out-dtype", "shape",      "schedule", "no-c",
        "unaligned", "layout", "b-dtype",    "loads",     "persistent", "cache",    "tile",
        "warps",     "stages", "skew",       "split-k",   "cluster",    "regs",     "smem"};
    answer *a = r->answer;
    a->matmul = (occplan_matmul)OCCPLAN_MATMUL_INIT;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (flag(c, keys[i]))
            TRY_AT(occplan_matmul_set(&a->matmul, &a->config, keys[i], flag(c, keys[i]), c->error),
                   c->error, "--%s", keys[i]);
    a->tile = flag(c, "tile");
    warn_of_idle_flags(c, a);
    return a->tile ? plan_tile(c, r, a) : rank(c, r, a);
}

static json_t *json(const void *data)
{
    const answer *a = data;
    if (!a->tile)
        return json_of_ranking(&a->ranking);
    json_t *plans = json_array();
    for (size_t i = 0; i < a->plans->len; i++)
        json_array_append_new(plans, json_of_matmul(a->gpus->pdata[i], a->plans->pdata[i]));
    return json_of_one_or_many(plans);
}

static void report_on_each(document *doc, const answer *a)
{
    doc_table *table = report_comparison(doc, doc_text(doc, "--tile %s", a->tile));
    for (size_t i = 0; i < a->plans->len; i++) {
        const occplan_matmul_plan *plan = a->plans->pdata[i];
        report_compared_plan(
            doc, table, a->gpus->pdata[i], plan->plan,
            plan->launchable || !plan->plan->residency->launchable ? NULL : plan->findings);
    }
}

static void report(document *doc, const void *data)
{
    const answer *a = data;
    if (!a->tile)
        report_ranking(doc, &a->ranking);
    else if (a->plans->len == 1)
        report_matmul(doc, a->gpus->pdata[0], a->plans->pdata[0]);
    else
        report_on_each(doc, a);
}

/* clang-format off */
static const option own_options[] = {
    {"The launch", "regs", "N", "registers per thread, in place of the estimate"},
    {NULL, "smem", "SIZE", "shared memory per block, in place of the computed size"},
    {NULL, "cluster", "N|XxYxZ", "blocks in a cluster"},
    {"The matmul", "style", "STYLE", "how it is written: triton (the default), wmma, cutlass2 or cutlass3"},
    {NULL, "dtype", "TYPE", "the operands' type: fp16 (the default), bf16, tf32, fp32, fp8 or int8"},
    {NULL, "accumulate", "TYPE", "the accumulator's type: fp32, fp16 or int32"},
    {NULL, "out-dtype", "TYPE", "the type of the result"},
    {NULL, "b-dtype", "TYPE", "triton: B's type in memory, if B is converted to --dtype after loading"},
    {NULL, "layout", "AB", "rr (the default), rc, cr or cc: A, then B, is row- or column-major"},
    {NULL, "loads", "KIND", "triton: pointer (the default), or tma for tensor descriptors"},
    {NULL, "persistent", NULL, "launch one block per SM, which loops over the tiles"},
    {NULL, "cache", "STATE", "the L2 cache is warm (the default), or cold as in triton.autotune"},
    {NULL, "shape", "MxNxK", "the size of the whole matmul"},
    {NULL, "tile", "MxNxK", "the tile of one block; leave it out to rank many configs"},
    {NULL, "warps", "N", "warps in a block"},
    {NULL, "stages", "N", "pipeline stages"},
    {NULL, "skew", "BYTES", "wmma: padding after each row in shared memory"},
    {NULL, "split-k", "N", "the number of blocks that divide each tile's K loop among them"},
    {NULL, "schedule", "NAME", "cutlass3: cooperative (the default) or pingpong"},
    {NULL, "no-c", NULL, "cutlass3: the epilogue does not read the matrix C"},
    {NULL, "unaligned", NULL, "triton: pointers or strides are not multiples of 16"},
    {NULL, "configs", "FILE.csv", "configs to rank; columns: block_m,block_n,block_k,num_warps,num_stages"},
    {NULL, "top", "N", "show only the best N configs"},
    {0},
};

const command matmul_command = {
    .name = "matmul",
    .summary = "plan one matmul config (tile, warps and stages), or rank many by estimated time",
    .examples =
        "  occplan matmul --gpu titan-rtx --style wmma --tile 128x112x112 --warps 8 --skew 32\n"
        "  occplan matmul --gpu h100 --style triton --shape 4096x4096x4096 --top 5\n",
    .options = {gpu_options, own_options, block_gate_options, baseline_option, output_options},
    .answer_size = sizeof(answer),
    .run = run,
    .clear = clear,
    .report = report,
    .json = json,
};
/* clang-format on */
