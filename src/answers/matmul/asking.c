/* From the flags of `matmul` to one config's plan, or to a ranking. */
#include "answers/answers.h"

#include "answers/launch/one_launch.h"
#include "answers/matmul/configs.h"
#include "matmul/matmul.h"

enum {
    USUAL_TOP = 10
};

static void warn_of_idle_flags(const question *q, const occplan_matmul *matmul,
                               const occplan_matmul_config *config)
{
    uint32_t style = matmul->style;
    if (style != OCCPLAN_STYLE_CUTLASS3)
        ignore_flags(q, NAMES("schedule", "no-c"), "it is for --style cutlass3");
    else
        ignore_flags(q, NAMES("warps"), "cutlass3 chooses its own");
    if (style != OCCPLAN_STYLE_WMMA)
        ignore_flags(q, NAMES("skew"), "it is for --style wmma");
    static const char *const of_triton[] = {"b-dtype", "loads", "unaligned"};
    for (size_t i = 0; style != OCCPLAN_STYLE_TRITON && i < G_N_ELEMENTS(of_triton); i++)
        if (flag(q, of_triton[i]))
            warn(q, "--%s is modelled only for --style triton", of_triton[i]);
    if (!matmul->m)
        ignore_flags(q, NAMES("cache"), "without --shape there is no time");
    if (!config->regs)
        ignore_flags(q, NAMES("regs"), "0 leaves it to the estimate");
    if (!config->smem)
        ignore_flags(q, NAMES("smem"), "0 leaves it to the estimate");
}

static occplan_status read_flags(question *q, occplan_matmul *matmul, occplan_matmul_config *config)
{
    static const char *const keys[] = {
        "style",     "dtype",  "accumulate", "out-dtype", "shape",      "schedule", "no-c",
        "unaligned", "layout", "b-dtype",    "loads",     "persistent", "cache",    "tile",
        "warps",     "stages", "skew",       "split-k",   "cluster",    "regs",     "smem"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (flag(q, keys[i]))
            TRY_AT(occplan_matmul_set(matmul, config, keys[i], flag(q, keys[i]), q->error),
                   q->error, "--%s", keys[i]);
    warn_of_idle_flags(q, matmul, config);
    return OCCPLAN_OK;
}

occplan_status ask_ranking(question *q, answer *a)
{
    occplan_matmul matmul = OCCPLAN_MATMUL_INIT;
    occplan_matmul_config config = {0};
    TRY(read_flags(q, &matmul, &config));
    if (!matmul.m)
        return BAD_INPUT(
            q->error, "matmul needs --tile MxNxK to plan a config, or --shape MxNxK to rank many");
    TRY(refuse_flags(q, NAMES("min-blocks", "min-occupancy", "baseline"),
                     "judges one config, so it needs --tile"));
    uint64_t top = q->for_json ? INT32_MAX : USUAL_TOP;
    TRY(flag_count(q, "top", 1, INT32_MAX, &top));
    GArray *configs = KEEP(q, g_array_new(FALSE, FALSE, sizeof config), g_array_unref);
    if (flag(q, "configs"))
        TRY_AT(read_configs(q, flag(q, "configs"), &config, configs), q->error, "--configs");
    else
        usual_configs(q, &matmul, &config, configs);
    ranking *r = KEEP_NEW(q, ranking, 1);
    *r = (ranking){.matmul = matmul,
                   .configs = (occplan_matmul_config *)configs->data,
                   .count = configs->len,
                   .shown = top};
    TRY(need_gpu(q, NULL, config.cluster_m != 0, &r->gpu));
    TRY(rank_configs(q, r));
    *a = (answer){r, .no = !r->ranks->launchable};
    return OCCPLAN_OK;
}

occplan_status ask_tile(question *q, answer *a)
{
    occplan_matmul matmul = OCCPLAN_MATMUL_INIT;
    occplan_matmul_config config = {0};
    const GPtrArray *gpus = NULL;
    TRY(read_flags(q, &matmul, &config));
    TRY(refuse_flags(q, NAMES("configs", "top"), "is for ranking, so leave out --tile"));
    TRY(choose_gpus(q, NULL, config.cluster_m != 0, &gpus));
    TRY(start_survey(q));
    for (size_t i = 0; i < gpus->len; i++) {
        const planned *p = NULL;
        TRY(plan_tile(q, gpus->pdata[i], &matmul, &config, &p));
        gate_launch(q, p->gpu, p->plan->launch, occplan_matmul_refusal(p->matmul));
    }
    return list_plans(q, g_strconcat("--tile ", flag(q, "tile"), NULL), a);
}
