#include "answers/matmul/configs.h"

#include "answers/batch/columns.h"
#include "support/names.h"

enum {
    MOST_CONFIGS = 1000000,
    NEEDED_COLUMNS = 3
};

static const struct {
    const char *key;
    const char *synonym; /* as Triton's tutorials and our own flags spell it */
    const char *flag;
} columns[] = {{"block_m", "block_size_m", NULL},
               {"block_n", "block_size_n", NULL},
               {"block_k", "block_size_k", NULL},
               {"num_warps", "warps", "warps"},
               {"num_stages", "stages", "stages"},
               {"skew", NULL, "skew"},
               {"split_k", NULL, "split-k"},
               {"cluster", NULL, "cluster"},
               {"regs", NULL, "regs"},
               {"smem", NULL, "smem"}};

typedef struct {
    occplan_csv_place place;
    bool warned; /* that it overrides its flag */
} column;

static void warn_of_unread_columns(const question *q, const occplan_csv_row *header,
                                   const column *found)
{
    const char *keys[G_N_ELEMENTS(columns) + 1] = {NULL};
    for (size_t k = 0; k < G_N_ELEMENTS(columns); k++)
        keys[k] = columns[k].key;
    for (size_t i = 0; i < header->count; i++) {
        bool known = !*header->fields[i];
        for (size_t k = 0; k < G_N_ELEMENTS(columns); k++)
            known = known || found[k].place.index == (int)i;
        g_autofree char *suggestion = known ? NULL : occplan_suggestion(header->fields[i], keys);
        if (!known)
            warn(q, "--configs: the column '%.60s' is ignored%s", header->fields[i], suggestion);
    }
}

static occplan_status find_columns(question *q, const occplan_csv *csv, column *found)
{
    for (size_t k = 0; k < G_N_ELEMENTS(columns); k++) {
        occplan_csv_place *place = &found[k].place;
        TRY(locate_column(q, csv, columns[k].key, place));
        if (place->index < 0 && columns[k].synonym)
            TRY(locate_column(q, csv, columns[k].synonym, place));
        if (place->index < 0 && k < NEEDED_COLUMNS)
            return BAD_INPUT(q->error, "the column %s is missing", columns[k].key);
    }
    warn_of_unread_columns(q, occplan_csv_header(csv), found);
    return OCCPLAN_OK;
}

static occplan_status read_config(question *q, const occplan_csv *csv, const occplan_csv_row *row,
                                  column *found, occplan_matmul_config *config)
{
    TRY(occplan_csv_check_width(csv, row, q->error));
    g_autoptr(GString) room = g_string_new(NULL);
    for (size_t k = 0; k < G_N_ELEMENTS(columns); k++) {
        const occplan_csv_place *place = &found[k].place;
        const char *text = place->index < 0 ? "" : row->fields[place->index];
        if (k >= NEEDED_COLUMNS && !text[strspn(text, " ")])
            continue;
        if (columns[k].flag && !found[k].warned)
            found[k].warned = warn_of_overriding_cell(
                q, columns[k].flag, occplan_csv_header(csv)->fields[place->index], text);
        TRY_AT(occplan_matmul_set(NULL, config, columns[k].key,
                                  occplan_csv_with_unit(place, text, room), q->error),
               q->error, "%s", columns[k].key);
    }
    return OCCPLAN_OK;
}

static occplan_status open_configs(question *q, const char *path, occplan_csv **csv)
{
    const char *names[2 * G_N_ELEMENTS(columns) + 1] = {NULL};
    size_t count = 0;
    for (size_t k = 0; k < G_N_ELEMENTS(columns); k++)
        names[count++] = columns[k].key;
    for (size_t k = 0; columns[k].synonym; k++)
        names[count++] = columns[k].synonym;
    return occplan_csv_open(path, names, csv, q->error);
}

occplan_status read_configs(question *q, const char *path, const occplan_matmul_config *flags,
                            GArray *configs)
{
    g_autoptr(occplan_csv) csv = NULL;
    TRY(open_configs(q, path, &csv));
    column found[G_N_ELEMENTS(columns)] = {0};
    TRY_AT(find_columns(q, csv, found), q->error, "%s", path);
    for (;;) {
        occplan_csv_row row;
        TRY(occplan_csv_next(csv, &row, q->error));
        if (!row.count)
            return configs->len ? OCCPLAN_OK
                                : BAD_INPUT(q->error, "%s: has no configs below its header", path);
        if (configs->len == MOST_CONFIGS)
            return BAD_INPUT(q->error, "%s: is past the limit of %d configs", path, MOST_CONFIGS);
        occplan_matmul_config config = *flags;
        TRY_AT(read_config(q, csv, &row, found, &config), q->error, "%s: line %zu", path, row.line);
        g_array_append_val(configs, config);
    }
}

void usual_configs(const question *q, const occplan_matmul *matmul,
                   const occplan_matmul_config *flags, GArray *configs)
{
    size_t count = occplan_matmul_candidates(matmul, NULL, 0);
    g_autofree occplan_matmul_config *usual = g_new(occplan_matmul_config, count);
    occplan_matmul_candidates(matmul, usual, count);
    for (const occplan_matmul_config *u = usual; u < usual + count; u++) {
        if ((flags->num_warps && u->num_warps != usual->num_warps) ||
            (flag(q, "stages") && u->num_stages != usual->num_stages))
            continue;
        occplan_matmul_config config = *flags;
        config.block_m = u->block_m;
        config.block_n = u->block_n;
        config.block_k = u->block_k;
        config.num_warps = flags->num_warps ? flags->num_warps : u->num_warps;
        config.num_stages = flag(q, "stages") ? flags->num_stages : u->num_stages;
        config.skew = flag(q, "skew") ? flags->skew : u->skew;
        g_array_append_val(configs, config);
    }
}
