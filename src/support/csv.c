/* A CSV file's columns and rows. */
#include "support/csv_header.h"

#include "support/file.h"
#include "support/guard.h"
#include "support/names.h"
#include "support/number.h"

#include <errno.h>
#include <string.h>

struct occplan_csv {
    csv_rows rows;
    char separator;
    occplan_csv_row header;
};

static int find_column(char **fields, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (occplan_csv_heading_is(fields[i], name))
            return (int)i;
    return -1;
}

static void keep_header(occplan_csv *csv)
{
    const csv_rows *rows = &csv->rows;
    csv->header = (occplan_csv_row){g_new0(char *, rows->count + 1),
                                    csv_filled_width(rows->fields, rows->count, 0), rows->line};
    for (size_t i = 0; i < csv->header.count; i++)
        csv->header.fields[i] = g_strstrip(g_strdup(rows->fields[i]));
}

static occplan_status check_repeats(const occplan_csv *csv, const char *const *columns,
                                    occplan_error *error)
{
    for (size_t i = 0; columns[i]; i++) {
        size_t after = (size_t)occplan_csv_column(csv, columns[i]) + 1;
        if (after &&
            find_column(csv->header.fields + after, csv->header.count - after, columns[i]) >= 0)
            return BAD_INPUT(error, "%s: line %zu: the column '%s' appears twice", csv->rows.origin,
                             csv->header.line, columns[i]);
    }
    return OCCPLAN_OK;
}

/* Takes the stream over, even when it fails. */
static occplan_status open_stream(FILE *stream, const char *origin, const char *const *columns,
                                  bool has_titles, occplan_csv **csv, occplan_error *error)
{
    if (!stream)
        return FAIL(error, OCCPLAN_IO_ERROR, "%s: %s", origin, g_strerror(errno));
    g_autoptr(occplan_csv) opened = g_new0(occplan_csv, 1);
    TRY(occplan_csv_rows_open(&opened->rows, stream, origin, error));
    TRY(occplan_csv_find_header(&opened->rows, columns, has_titles, &opened->separator, error));
    keep_header(opened);
    TRY(check_repeats(opened, columns, error));
    *csv = g_steal_pointer(&opened);
    return OCCPLAN_OK;
}

occplan_status occplan_csv_open_text(const char *text, size_t length, const char *origin,
                                     const char *const *columns, occplan_csv **csv,
                                     occplan_error *error)
{
    return open_stream(fmemopen((void *)text, length, "r"), origin, columns, false, csv, error);
}

occplan_status occplan_csv_open(const char *path, const char *const *columns, occplan_csv **csv,
                                occplan_error *error)
{
    if (!path)
        return BAD_INPUT(error, "the path is NULL");
    TRY(occplan_guard_reading(path, error));
    FILE *stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    return open_stream(stream, occplan_path_name(path), columns, true, csv, error);
}

const occplan_csv_row *occplan_csv_header(const occplan_csv *csv)
{
    return &csv->header;
}

int occplan_csv_column(const occplan_csv *csv, const char *name)
{
    return find_column(csv->header.fields, csv->header.count, name);
}

occplan_status occplan_csv_real(const occplan_csv *csv, const char *field, double *value,
                                occplan_error *error)
{
    /* With tabs or bars, 1,234 could be either; with semicolons it is a decimal comma. */
    const char *comma = strchr(field, ',');
    bool could_be_thousands = comma && strspn(comma + 1, "0123456789") == 3 && field[0] != '0';
    return occplan_parse_real(field, csv->separator == ';' || !could_be_thousands, value, error);
}

occplan_status occplan_csv_check_width(const occplan_csv *csv, const occplan_csv_row *row,
                                       occplan_error *error)
{
    if (row->count != csv->header.count)
        return BAD_INPUT(error, "the row has %zu field%s, but the header has %zu", row->count,
                         occplan_plural(row->count), csv->header.count);
    return OCCPLAN_OK;
}

occplan_status occplan_csv_next(occplan_csv *csv, occplan_csv_row *row, occplan_error *error)
{
    csv_rows *rows = &csv->rows;
    row->count = 0;
    while (!row->count && !csv_rows_are_over(rows)) {
        TRY(occplan_csv_rows_next(rows, csv->separator, error));
        size_t count = rows->count;
        /* "#3,256,..." is a row whose label starts with #. */
        if (csv_rows_is_comment(rows) &&
            (count < 2 || count != csv->header.count || csv_rows_raw(rows)[1] == ' '))
            continue;
        if (csv_filled_width(rows->fields, count, 0) == 0 ||
            (count == 1 && g_str_equal(*rows->fields, "```")))
            continue;
        *row = (occplan_csv_row){
            rows->fields, csv_filled_width(rows->fields, count, csv->header.count), rows->line};
    }
    return OCCPLAN_OK;
}

void occplan_csv_free(occplan_csv *csv)
{
    if (!csv)
        return;
    if (csv->rows.stream != stdin)
        fclose(csv->rows.stream);
    occplan_csv_rows_clear(&csv->rows);
    g_strfreev(csv->header.fields);
    g_free(csv);
}

void occplan_csv_append_field(GString *out, const char *text)
{
    size_t plain = strcspn(text, ",\"\r\n");
    /* A spreadsheet would run these as a formula; a signed number is only a number. */
    bool formula = *text == '=' || *text == '@' ||
                   ((*text == '+' || *text == '-') && text[1 + strspn(text + 1, "0123456789.,eE")]);
    if (!text[plain] && !formula) {
        g_string_append_len(out, text, (gssize)plain);
        return;
    }
    g_autofree char *field = g_strconcat(formula ? "'" : "", text, NULL);
    size_t used = out->len;
    size_t size = csv_write(NULL, 0, field, strlen(field));
    csv_write(g_string_set_size(out, used + size)->str + used, size, field, strlen(field));
}
