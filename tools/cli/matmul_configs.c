#include "matmul_configs.h"

#include "support/csv.h"

enum {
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

occplan_status read_configs(cli *c, const char *path, const occplan_matmul_config *flags,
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

void usual_configs(const occplan_matmul *matmul, const occplan_matmul_config *flags,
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
