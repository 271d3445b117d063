/* Summing up the cells for each file and GPU. */
#include "answers/check/checked.h"

static void add_file(survey *s, GHashTable *rows, const survey_input *input, const char *path)
{
    g_hash_table_insert(rows, (void *)path, GSIZE_TO_POINTER(s->files->len));
    for (size_t g = 0; g < s->gpus->len; g++) {
        occplan_checked_file file = {input->path, path, s->gpus->pdata[g],
                                     .passed = !input->faulty};
        g_array_append_val(s->files, file);
    }
}

static void add_cell(occplan_checked_file *file, const occplan_cell *c)
{
    file->cell_count++;
    file->failing_count += !c->passed;
    file->driver = MAX(file->driver, c->driver);
    /* What fails says more than an accepted stub does. */
    bool first_to_fail = !c->passed && file->failing_count == 1;
    if (first_to_fail || ((!c->passed || !file->failing_count) &&
                          occplan_state_severity(c->state) > occplan_state_severity(file->state)))
        file->state = c->state;
    file->passed &= c->passed;
}

void occplan_sum_up_files(survey *s)
{
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL); /* by the address of the path */
    for (size_t i = 0; i < s->inputs->len; i++) {
        const survey_input *input = s->inputs->pdata[i];
        const GArray *inside = input->kernels->files;
        for (size_t f = 0; inside && f < inside->len; f++)
            add_file(s, rows, input, g_array_index(inside, package_file, f).path);
        if (!inside)
            add_file(s, rows, input, input->path);
    }
    for (size_t i = 0; i < s->cells->len; i++) {
        const occplan_cell *c = &cell_at(s->cells, i)->public;
        guint column = 0;
        void *row = NULL;
        if (g_ptr_array_find(s->gpus, c->gpu, &column) &&
            g_hash_table_lookup_extended(rows, c->file, NULL, &row))
            add_cell(&g_array_index(s->files, occplan_checked_file, GPOINTER_TO_SIZE(row) + column),
                     c);
    }
}
