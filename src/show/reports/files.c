/* Files down, GPUs across, with the driver that each needs. */
#include "show/reports/matrix.h"

#include "readers/drivers.h"

static const occplan_checked_file *file_at(const survey *s, size_t row, size_t gpu)
{
    return occplan_survey_file(&s->public, row * s->gpus->len + gpu);
}

static int badness(const occplan_checked_file *f)
{
    return 100 * !f->passed + 2 * occplan_state_severity(f->state) + !!f->cell_count;
}

static bool lacks_some(const occplan_checked_file *f)
{
    return f->state == OCCPLAN_STATE_NO_IMAGE && f->failing_count < f->cell_count;
}

static const char *phrase_file(document *doc, const occplan_checked_file *f)
{
    const char *driver = f->driver ? doc_text(doc, " %u.%u", DOTTED(f->driver)) : "";
    if (!f->cell_count)
        return f->passed ? "-" : "fails";
    if (f->passed)
        return doc_text(doc, "%s%s", f->state == OCCPLAN_STATE_JIT ? "jit" : "ok", driver);
    switch (f->state) {
    case OCCPLAN_STATE_OLD_DRIVER:
        return doc_text(doc, "driver%s", driver);
    case OCCPLAN_STATE_STUB:
        return doc_text(doc, "stubs%s", driver);
    case OCCPLAN_STATE_RUNS:
    case OCCPLAN_STATE_JIT:
        return "fails";
    default:
        return doc_text(doc, "%s%s", phrase_state(doc, f->state), lacks_some(f) ? "*" : "");
    }
}

static bool add_row(document *doc, doc_table *table, const matrix *m, size_t row, bool passing)
{
    const survey *s = m->s;
    g_autofree const occplan_checked_file **shown =
        g_new0(const occplan_checked_file *, m->columns->len);
    bool passed = true;
    for (size_t g = 0; g < s->gpus->len; g++) {
        const occplan_checked_file *f = file_at(s, row, g);
        const occplan_checked_file **place = &shown[column_of(m, f->gpu)];
        *place = *place && badness(*place) >= badness(f) ? *place : f;
        passed &= f->passed;
    }
    if (passed != passing)
        return false;
    const occplan_checked_file *first = file_at(s, row, 0);
    bool names_input = s->inputs->len > 1 && first->path != first->input;
    const char *slash = strrchr(first->path, '/');
    table_cell(table, "%s%s%s", names_input ? first->input : "", names_input ? "/" : "",
               first->path);
    table_briefly(table, doc_text(doc, "%s", slash ? slash + 1 : first->path));
    for (size_t column = 0; column < m->columns->len; column++)
        table_cell(table, "%s", phrase_file(doc, shown[column]));
    table_tone(table, passed ? TONE_PLAIN : TONE_BAD);
    return true;
}

/* "CUDA 12.0 (driver 525) on t4, h100-sxm; CUDA 12.8 (driver 570) on b200" */
static void state_drivers(document *doc, const survey *s)
{
    const char *list = NULL;
    for (uint32_t done = 0;;) {
        uint32_t next = UINT32_MAX;
        for (size_t g = 0; g < s->gpus->len; g++)
            next = file_at(s, 0, g)->driver > done ? MIN(next, file_at(s, 0, g)->driver) : next;
        if ((done = next) == UINT32_MAX)
            break;
        g_autoptr(GPtrArray) gpus = g_ptr_array_new();
        for (size_t g = 0; g < s->gpus->len; g++)
            if (file_at(s, 0, g)->driver == next)
                g_ptr_array_add(gpus, s->gpus->pdata[g]);
        g_autofree char *driver = occplan_describe_driver(next);
        list = doc_text(doc, "%s%s%s%s%s", list ? list : "", list ? "; for " : "", driver,
                        gpus->len < s->gpus->len ? " on " : "",
                        gpus->len < s->gpus->len ? phrase_gpu_ids(doc, gpus) : "");
    }
    if (list)
        doc_paragraph(doc, "It needs at least a driver for %s.", list);
}

void report_files(document *doc, const matrix *m, size_t most_rows)
{
    const survey *s = m->s;
    size_t rows = s->files->len / s->gpus->len;
    if (!has_many_files(s)) {
        if (rows)
            state_drivers(doc, s);
        return;
    }
    doc_heading(doc, "Files, with the CUDA version of the oldest driver that each needs");
    doc_table *table = table_by_gpus(doc, m, "l", "File");
    size_t shown = 0;
    for (int passing = 0; passing < 2; passing++)
        for (size_t row = 0; row < rows && shown < most_rows; row++)
            shown += add_row(doc, table, m, row, passing);
    bool starred = false;
    for (size_t i = 0; i < s->files->len; i++)
        starred |= lacks_some(occplan_survey_file(&s->public, i));
    if (starred)
        doc_paragraph(doc, "A file marked * has code for the GPU, but not for all of its kernels.");
    if (shown < rows)
        doc_paragraph(doc, "%zu more files are shown with --top N, or --json.", rows - shown);
}
