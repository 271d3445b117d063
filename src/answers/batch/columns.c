#include "answers/batch/columns.h"

#include "answers/batch/batch.h"
#include "support/names.h"

static const char *measure_of(const char *key)
{
    static const char *const measures[][2] = {{"threads", "thread block cta total"},
                                              {"launch_bounds", "thread block cta"},
                                              {"regs", "reg register thread 32 bit"},
                                              {"smem", "bytes dynamic block cta"},
                                              {"static_smem", "bytes static block cta"},
                                              {"smem_per_thread", "bytes dynamic thread"},
                                              {"barriers", "barrier block cta"},
                                              {"carveout", "percent pct"},
                                              {"grid", "block cta total"},
                                              {"cluster", "block cta cluster"},
                                              {"tmem_columns", "column block cta"},
                                              {"sms", "sm total"},
                                              {"block_m", "element row m"},
                                              {"block_size_m", "element row m"},
                                              {"block_n", "element column"},
                                              {"block_size_n", "element column"},
                                              {"block_k", "element k"},
                                              {"block_size_k", "element k"},
                                              {"num_warps", "warp block cta"},
                                              {"warps", "warp block cta"},
                                              {"num_stages", "stage"},
                                              {"stages", "stage"},
                                              {"split_k", "block cta"},
                                              {"skew", "bytes row"}};
    for (size_t i = 0; i < G_N_ELEMENTS(measures); i++)
        if (g_str_equal(key, measures[i][0]))
            return measures[i][1];
    return "";
}

occplan_status locate_column(question *q, const occplan_csv *csv, const char *key,
                             occplan_csv_place *place)
{
    TRY(occplan_csv_locate(csv, key, measure_of(key), place, q->error));
    if (place->unread_note)
        warn(q, "the column '%.60s' is read as %s; what is in its brackets is ignored",
             occplan_csv_header(csv)->fields[place->index], key);
    return OCCPLAN_OK;
}

/* What profilers, compilers and people call it. The first pattern that fits the folded name wins.
 */
static const char *key_meant_by(const char *folded)
{
    static const char *const patterns[][2] = {
        {"carve|sharedmem.*config", "carveout"},
        {"stat.*(shared|smem|shm)|(shared|smem|shm).*stat|^s(tc)?smem", "static_smem"},
        {"shared|smem|shm|^lds|^sram", "smem"},
        {"regs|register|^(n|num|max|maxn)?reg(count|num|trd|perthread|used|usage)?$", "regs"},
        {"bounds|maxntid|maxthreads", "launch_bounds"},
        {"cluster|^numctas$", "cluster"},
        {"grid|^grd|^(n|num|total)?(blocks|ctas)$|blockcount", "grid"},
        {"thread|warps|^(block|blk|cta)(size|dims?|shape)?[xyz]?$|^(tpb|ntid)$|workgroup|localsize",
         "threads"},
        {"barrier", "barriers"},
        {"tmem|tensormem", "tmem_columns"},
        {"^coop", "cooperative"},
        {"optin", "no_opt_in"},
        {"capability|^(cc|sm|target|smversion)$|architecture", "arch"},
        {"^(n|num)sms?$|smcount|multiprocessor", "sms"},
        {"^(gpu|device|card)(name|model|type|id)?$", "gpu"}};
    static GRegex *compiled[G_N_ELEMENTS(patterns)];
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        if (!compiled[i])
            compiled[i] = g_regex_new(patterns[i][0], G_REGEX_RAW, 0, NULL);
        if (g_regex_match(compiled[i], folded, 0, NULL))
            return patterns[i][1];
    }
    return NULL;
}

/* A flag of `plan` that has no column. `kernel` is more likely a label. */
static const char *flag_named(const char *folded)
{
    static const char *const names[] = {"from",          "catalog",   "target-blocks", "min-blocks",
                                        "min-occupancy", "max-spill", "max-stack",     "baseline"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *name = occplan_fold_name(names[i]);
        if (g_str_equal(folded, name))
            return names[i];
    }
    return NULL;
}

bool warn_of_unread_column(const question *q, const occplan_csv *csv, const char *heading,
                           const char *const *keys)
{
    /* The results of an earlier run, when its output is read again. */
    if ((g_strv_contains(batch_results, heading) || g_str_equal(heading, "gpu_name")) &&
        occplan_csv_column(csv, "blocks_per_sm") >= 0)
        return false;
    g_autofree char *bare = g_strndup(heading, MIN(strcspn(heading, "(["), 200));
    g_autofree char *folded = occplan_fold_name(bare);
    if (flag_named(folded)) {
        warn(q, "the column '%.60s' is only passed through; --%s cannot be given row by row",
             heading, flag_named(folded));
        return true;
    }
    const char *meant = key_meant_by(folded);
    g_autofree char *near = !meant && strlen(folded) > 2 ? occplan_near_names(bare, keys) : NULL;
    if (meant && occplan_csv_column(csv, meant) >= 0)
        warn(q, "the column '%.60s' is only passed through; the column %s is used", heading, meant);
    else if (meant || near)
        warn(q, "the column '%.60s' is only passed through; did you mean %s?", heading,
             meant ? meant : near);
    return meant || near;
}

bool warn_of_overriding_cell(const question *q, const char *flag_name, const char *heading,
                             const char *value)
{
    const char *given = flag(q, flag_name);
    if (!given || g_ascii_strcasecmp(given, value) == 0)
        return false;
    warn(q, "--%s %.60s is not used where the column '%.60s' has a value, such as %.60s", flag_name,
         given, heading, value);
    return true;
}
