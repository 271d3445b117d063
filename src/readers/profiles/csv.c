/* Nsight Compute's CSV: a row for each metric (details), or a column for each (raw). */
#include "readers/profiles/profile.h"

#include "support/csv.h"
#include "support/names.h"
#include "support/text.h"

typedef struct {
    occplan_csv *csv;
    occplan_csv_row row;
    GStrv units; /* of a raw page */
    GString *launch;
    profile profile;
} sheet;

static const char *cell(const sheet *s, const char *column)
{
    int index = occplan_csv_column(s->csv, column);
    return index >= 0 && (size_t)index < s->row.count ? s->row.fields[index] : "";
}

static void start_launch(sheet *s)
{
    profile *p = &s->profile;
    occplan_profile_finish(p);
    p->name = g_strstrip(g_strdup(cell(s, "Kernel Name")));
    p->threads = occplan_profile_dims(cell(s, "Block Size"));
    p->grid = occplan_profile_dims(cell(s, "Grid Size"));
}

static occplan_status read_details_row(sheet *s, occplan_error *error)
{
    const char *section = cell(s, "Section Name");
    if (!*cell(s, "Kernel Name"))
        return OCCPLAN_OK; /* the program's own output */
    if (s->row.count <= (size_t)occplan_csv_column(s->csv, "Metric Name"))
        return BAD_INPUT(error, "row %zu of the CSV is cut off", s->row.line);
    g_autofree char *launch =
        g_strjoin("\n", cell(s, "ID"), cell(s, "Process ID"), cell(s, "Kernel Name"),
                  cell(s, "Block Size"), cell(s, "Grid Size"), cell(s, "Device"), NULL);
    if (strcmp(launch, s->launch->str) != 0)
        start_launch(s);
    g_string_assign(s->launch, launch);
    occplan_profile_set_capability(&s->profile, cell(s, "CC"));
    const char *metric = cell(s, "Metric Name");
    metric += strspn(metric, " ");
    if (strcasestr(section, "Tile") || !occplan_profile_metric_length(metric))
        return OCCPLAN_OK;
    if (occplan_csv_column(s->csv, "Average") >= 0)
        occplan_profile_set_summary(&s->profile, metric, cell(s, "Metric Unit"), cell(s, "Minimum"),
                                    cell(s, "Maximum"), cell(s, "Average"));
    else
        occplan_profile_set(&s->profile, metric, cell(s, "Metric Unit"), cell(s, "Metric Value"));
    return OCCPLAN_OK;
}

static occplan_status read_raw_row(sheet *s, occplan_error *error)
{
    const occplan_csv_row *header = occplan_csv_header(s->csv);
    if (!*cell(s, "Kernel Name")) {
        if (s->units || s->row.count < header->count / 2)
            return OCCPLAN_OK;
        s->units = g_new0(char *, header->count + 1);
        for (size_t i = 0; i < header->count; i++)
            s->units[i] = g_strdup(i < s->row.count ? s->row.fields[i] : "");
        return OCCPLAN_OK;
    }
    if (s->row.count < header->count)
        return BAD_INPUT(error, "row %zu of the CSV is cut off", s->row.line);
    start_launch(s);
    occplan_profile_set_capability(&s->profile, cell(s, "CC"));
    for (size_t i = 0; i < header->count; i++) {
        const char *metric = header->fields[i] + strspn(header->fields[i], " ");
        /* The profiler's window exports "metric [unit]". */
        const char *unit = strchr(metric, '[');
        occplan_profile_set(&s->profile, metric,
                            unit       ? unit
                            : s->units ? s->units[i]
                                       : "",
                            s->row.fields[i]);
    }
    return OCCPLAN_OK;
}

static occplan_status read_sheet(sheet *s, const GString *rows, occplan_error *error)
{
    TRY(occplan_csv_open_text(rows->str, rows->len, "the CSV",
                              (const char *[]){"Kernel Name", NULL}, &s->csv, error));
    bool details = occplan_csv_column(s->csv, "Metric Name") >= 0;
    for (;;) {
        TRY(occplan_csv_next(s->csv, &s->row, error));
        if (!s->row.count)
            return OCCPLAN_OK;
        g_autofree char *name = occplan_fold_name(cell(s, "Kernel Name"));
        if (g_str_equal(name, "kernelname"))
            return BAD_INPUT(error, "row %zu of the CSV is a header that names no metric",
                             s->row.line);
        TRY(details ? read_details_row(s, error) : read_raw_row(s, error));
        TRY(occplan_kernels_check_limits(s->profile.kernels, error));
    }
}

static bool is_header(const char *line)
{
    if (*line == '#' || !strcasestr(line, "kernel") || !strpbrk(line, ",;\t"))
        return false;
    g_autofree char *folded = occplan_fold_name(line);
    return strstr(folded, "kernelname") && (strstr(folded, "metricname") || strstr(line, "__")) &&
           !g_ascii_isdigit(line[strspn(line, " \"")]);
}

/* For rows that were pasted without theirs. Newer ones have the block and grid, as "(x, y, z)". */
static const char *missing_header(const char *row)
{
#define HEADER(middle)                                                                             \
    "ID,Process ID,Process Name,Host Name,Kernel Name," middle                                     \
    ",Section Name,Metric Name,Metric Unit,Metric Value\n"
    return strstr(row, ")\",\"(") || strstr(row, ")\", \"(")
               ? HEADER("Context,Stream,Block Size,Grid Size,Device,CC")
               : HEADER("Kernel Time,Context,Stream");
}

/* Reads the rows under one header, and empties them. */
static occplan_status read_rows(occplan_kernels *kernels, GString *rows, occplan_error *error)
{
    if (!rows->len)
        return OCCPLAN_OK;
    g_autoptr(GString) launch = g_string_new(NULL);
    sheet s = {.launch = launch, .profile = {.kernels = kernels}};
    occplan_status status = read_sheet(&s, rows, error);
    occplan_profile_finish(&s.profile);
    occplan_csv_free(s.csv);
    g_strfreev(s.units);
    g_string_truncate(rows, 0);
    return status;
}

static bool starts_with_quote(const char *line)
{
    return line[strspn(line, " ")] == '"';
}

static bool is_details_row(const char *line)
{
    return starts_with_quote(line) &&
           (strstr(line, "\"Launch Statistics\",") || strstr(line, "\"Occupancy\",")) &&
           g_ascii_isdigit(line[strspn(line, " \"")]);
}

/* Under a quoted header, a line that starts like no row is the program's own output. */
static bool is_row(const char *line, const char *header)
{
    if (starts_with_quote(header) && !strchr(line, '"'))
        return line[strspn(line, "0123456789")] == header[strcspn(header, ",;\t")];
    return !g_str_has_prefix(line, "==") &&
           (!starts_with_quote(header) || strchr("\"0123456789,;\t", line[strspn(line, " ")]));
}

occplan_status occplan_read_profile_csv(occplan_kernels *kernels, const char *text,
                                        occplan_error *error)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) rows = g_string_new(NULL);
    for (const char *at = text; occplan_next_line(&at, line);) {
        /* Each run has its own columns and units. */
        if (is_header(line->str))
            TRY(read_rows(kernels, rows, error));
        else if (!rows->len && is_details_row(line->str))
            g_string_append(rows, missing_header(line->str));
        else if (!rows->len || !is_row(line->str, rows->str))
            continue;
        g_string_append_c(g_string_append(rows, line->str), '\n');
    }
    return read_rows(kernels, rows, error);
}

/* The profiler's own file. Rows that were pasted, or that follow a program's output, are a log. */
static bool is_export(bytes input)
{
    g_autofree char *head = occplan_decode_head(input.data, input.length);
    head[strcspn(head, "\r\n")] = '\0';
    return input.length <= READER_TEXT_LIMIT && g_str_has_prefix(head, "\"ID\"") && is_header(head);
}

static occplan_status read_export(occplan_kernels *kernels, bytes input, occplan_error *error)
{
    g_autofree char *text = occplan_decode_text((const char *)input.data, input.length);
    if (!text)
        return BAD_INPUT(error, "broken UTF-16");
    TRY(occplan_read_profile_csv(kernels, text, error));
    /* Another run may have added its page to the same file. */
    TRY(occplan_read_profile_text(kernels, text, error));
    return kernels->items->len ? OCCPLAN_OK : occplan_refuse_emptiness(kernels, text, error);
}

const kernel_format occplan_profile_csv_format = {"Nsight Compute's CSV", is_export, read_export};
