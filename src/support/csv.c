#include "support/csv.h"

#include "support/number.h"
#include "support/text.h"

#include <errno.h>
#include <string.h>

enum {
    CHUNK = 1 << 16
};

struct occplan_csv {
    FILE *stream;
    bool owns_stream, at_end;
    char *origin;
    GIConv utf16;     /* NULL for a byte encoding */
    GString *pending; /* UTF-16 bytes that end in the middle of a character */
    GString *buffer;
    size_t position, next_line;
    char separator;
    char **fields;
    size_t field_capacity;
    occplan_csv_row header;
};

static occplan_status append_utf16(occplan_csv *csv, const char *data, size_t length,
                                   occplan_error *error)
{
    g_string_append_len(csv->pending, data, (gssize)length);
    gsize used = 0;
    gsize written = 0;
    g_autofree char *text = g_convert_with_iconv(csv->pending->str, (gssize)csv->pending->len,
                                                 csv->utf16, &used, &written, NULL);
    if (!text || (csv->at_end && used < csv->pending->len))
        return BAD_INPUT(error, "%s: broken UTF-16 after line %zu", csv->origin, csv->next_line);
    g_string_erase(csv->pending, 0, (gssize)used);
    g_string_append_len(csv->buffer, text, (gssize)written);
    return OCCPLAN_OK;
}

static occplan_status refill(occplan_csv *csv, bool first, occplan_error *error)
{
    g_string_erase(csv->buffer, 0, (gssize)csv->position);
    csv->position = 0;
    char chunk[CHUNK];
    size_t got = fread(chunk, 1, sizeof chunk, csv->stream);
    if (ferror(csv->stream))
        return FAIL(error, OCCPLAN_IO_ERROR, "%s: %s", csv->origin, g_strerror(errno));
    csv->at_end = got < sizeof chunk;
    const char *encoding = first ? occplan_utf16_encoding(chunk, got) : NULL;
    if (encoding) {
        GIConv converter = g_iconv_open("UTF-8", encoding);
        if (converter == (GIConv)-1)
            return BAD_INPUT(error, "%s: this system cannot read %s", csv->origin, encoding);
        csv->utf16 = converter;
    }
    if (csv->utf16)
        TRY(append_utf16(csv, chunk, got, error));
    else
        g_string_append_len(csv->buffer, chunk, (gssize)got);
    if (strlen(csv->buffer->str) != csv->buffer->len)
        return BAD_INPUT(error, "%s: binary data, where CSV was expected", csv->origin);
    if (first && g_str_has_prefix(csv->buffer->str, "\xef\xbb\xbf"))
        csv->position = 3;
    return OCCPLAN_OK;
}

static bool opens_field(const occplan_csv *csv, const char *start, const char *quote)
{
    while (quote > start && quote[-1] == ' ')
        quote--;
    return quote == start ||
           (csv->separator ? quote[-1] == csv->separator : strchr(",;\t|", quote[-1]) != NULL);
}

/* The line ending (or the terminator) that ends the record at `start`; NULL in an open quote. */
static char *record_end(const occplan_csv *csv, char *start, size_t *inner_lines)
{
    *inner_lines = 0;
    if (*start == '#')
        return start + strcspn(start, "\r\n");
    for (char *c = start;; c++) {
        c += strcspn(c, "\r\n\"");
        if (*c != '"')
            return c;
        if (!opens_field(csv, start, c))
            continue;
        for (c++; *c != '"' || c[1] == '"'; c += *c == '"' ? 2 : 1) {
            if (*c == '\0')
                return NULL;
            *inner_lines += *c == '\n';
        }
    }
}

/* The next record, terminated in place; NULL at the end of the file. */
static occplan_status next_record(occplan_csv *csv, char **record, size_t *line,
                                  occplan_error *error)
{
    for (;;) {
        char *start = csv->buffer->str + csv->position;
        size_t inner_lines = 0;
        char *end = record_end(csv, start, &inner_lines);
        /* Two bytes in hand tell CR from CRLF. */
        if (end && (csv->at_end || (end[0] && end[1]))) {
            *record = *start ? start : NULL;
            *line = csv->next_line;
            csv->next_line += 1 + inner_lines;
            size_t ending = end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0';
            csv->position += (size_t)(end - start) + ending;
            *end = '\0';
            return OCCPLAN_OK;
        }
        if (csv->at_end)
            return BAD_INPUT(error, "%s: line %zu: a quote is never closed", csv->origin,
                             csv->next_line);
        if (csv->buffer->len - csv->position > OCCPLAN_CSV_ROW_LIMIT)
            return BAD_INPUT(error, "%s: line %zu: the row is longer than the limit of 1 MiB%s",
                             csv->origin, csv->next_line, end ? "" : "; is a quote left open?");
        TRY(refill(csv, false, error));
    }
}

/* Unquotes in place, and returns where the field's separator or terminator is. */
static char *unquote(char *field, char *quote, char separator)
{
    char *out = field;
    char *c = quote + 1;
    for (; *c && (*c != '"' || c[1] == '"'); c += *c == '"' ? 2 : 1)
        *out++ = *c;
    for (c += *c == '"'; *c && *c != separator; c++)
        if (*c != ' ')
            *out++ = *c;
    *out = '\0';
    return c;
}

static size_t split(occplan_csv *csv, char *record, char separator)
{
    for (size_t count = 0;;) {
        if (count == csv->field_capacity) {
            csv->field_capacity = 2 * count + 16;
            csv->fields = g_renew(char *, csv->fields, csv->field_capacity);
        }
        csv->fields[count++] = record;
        char *c = record;
        while (*c == ' ')
            c++;
        if (*c == '"')
            c = unquote(record, c, separator);
        while (*c && *c != separator)
            c++;
        if (!*c)
            return count;
        *c = '\0';
        record = c + 1;
    }
}

static bool is_blank(const char *field)
{
    while (*field == ' ' || *field == '\t')
        field++;
    return *field == '\0';
}

static size_t without_blank_tail(char **fields, size_t count, size_t least)
{
    while (count > least && is_blank(fields[count - 1]))
        count--;
    return count;
}

static int find_column(char **fields, size_t count, const char *name)
{
    g_autofree char *wanted = occplan_fold_name(name);
    for (size_t i = 0; i < count; i++) {
        /* A unit may follow the name: "time (ms)". */
        g_autofree char *bare = g_strndup(fields[i], strcspn(fields[i], "(["));
        g_autofree char *folded = occplan_fold_name(bare);
        if (strcmp(folded, wanted) == 0)
            return (int)i;
    }
    return -1;
}

/* Takes the record as the header if some separator shows a known column in it. */
static bool try_header(occplan_csv *csv, const char *record, const char *const *columns)
{
    size_t most = 0;
    for (const char *separator = ",;\t|"; *separator; separator++) {
        g_autofree char *copy = g_strdup(record);
        size_t count = split(csv, copy, *separator);
        size_t known = 0;
        for (size_t i = 0; columns[i]; i++)
            known += find_column(csv->fields, count, columns[i]) >= 0;
        if (known <= most)
            continue;
        most = known;
        csv->separator = *separator;
        csv->header.count = without_blank_tail(csv->fields, count, 0);
        g_strfreev(csv->header.fields);
        csv->header.fields = g_new0(char *, count + 1);
        for (size_t i = 0; i < csv->header.count; i++)
            csv->header.fields[i] = g_strstrip(g_strdup(csv->fields[i]));
    }
    return most > 0;
}

static occplan_status check_repeats(const occplan_csv *csv, const char *const *columns,
                                    occplan_error *error)
{
    for (size_t i = 0; columns[i]; i++) {
        size_t after = (size_t)occplan_csv_column(csv, columns[i]) + 1;
        if (after &&
            find_column(csv->header.fields + after, csv->header.count - after, columns[i]) >= 0)
            return BAD_INPUT(error, "%s: line %zu: the column '%s' appears twice", csv->origin,
                             csv->header.line, columns[i]);
    }
    return OCCPLAN_OK;
}

static occplan_status find_header(occplan_csv *csv, const char *const *columns,
                                  occplan_error *error)
{
    TRY(refill(csv, true, error));
    bool empty = true;
    while (csv->next_line <= OCCPLAN_CSV_HEADER_SEARCH_LINES) {
        char *record = NULL;
        TRY(next_record(csv, &record, &csv->header.line, error));
        if (!record)
            break;
        empty = empty && is_blank(record);
        if (try_header(csv, record, columns))
            return check_repeats(csv, columns, error);
    }
    g_autofree char *names = g_strjoinv(", ", (char **)columns);
    return BAD_INPUT(error, "%s: line 1: %s; expected a header row with columns such as %.200s",
                     csv->origin, empty ? "the file is empty" : "no header", names);
}

occplan_status occplan_csv_open_stream(FILE *stream, const char *origin, const char *const *columns,
                                       occplan_csv **csv, occplan_error *error)
{
    g_autoptr(occplan_csv) opened = g_new0(occplan_csv, 1);
    opened->stream = stream;
    opened->origin = g_strdup(origin);
    opened->pending = g_string_new(NULL);
    opened->buffer = g_string_new(NULL);
    opened->next_line = 1;
    TRY(find_header(opened, columns, error));
    *csv = g_steal_pointer(&opened);
    return OCCPLAN_OK;
}

occplan_status occplan_csv_open(const char *path, const char *const *columns, occplan_csv **csv,
                                occplan_error *error)
{
    if (!path)
        return BAD_INPUT(error, "the path is NULL");
    if (strcmp(path, "-") == 0)
        return occplan_csv_open_stream(stdin, "standard input", columns, csv, error);
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return FAIL(error, OCCPLAN_IO_ERROR, "%s: %s", path, g_strerror(errno));
    occplan_status status = occplan_csv_open_stream(stream, path, columns, csv, error);
    if (status == OCCPLAN_OK)
        (*csv)->owns_stream = true;
    else
        fclose(stream);
    return status;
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
    for (;;) {
        char *record = NULL;
        row->count = 0;
        TRY(next_record(csv, &record, &row->line, error));
        if (!record)
            return OCCPLAN_OK;
        bool commented = *record == '#';
        size_t count = split(csv, record, csv->separator);
        /* "#3,256,..." is a row whose label starts with #. */
        if (commented && (count < 2 || count != csv->header.count || record[1] == ' '))
            continue;
        if (without_blank_tail(csv->fields, count, 0) == 0 ||
            (count == 1 && g_str_equal(*csv->fields, "```")))
            continue;
        row->fields = csv->fields;
        row->count = without_blank_tail(csv->fields, count, csv->header.count);
        return OCCPLAN_OK;
    }
}

void occplan_csv_free(occplan_csv *csv)
{
    if (!csv)
        return;
    if (csv->owns_stream)
        fclose(csv->stream);
    if (csv->utf16)
        g_iconv_close(csv->utf16);
    g_string_free(csv->pending, TRUE);
    g_string_free(csv->buffer, TRUE);
    g_strfreev(csv->header.fields);
    g_free(csv->fields);
    g_free(csv->origin);
    g_free(csv);
}

char *occplan_csv_write_field(char *out, const char *text)
{
    char *start = out;
    const char *c = text;
    while (*c && *c != ',' && *c != '"' && *c != '\n' && *c != '\r')
        *out++ = *c++;
    /* A spreadsheet would run these as a formula; a signed number is only a number. */
    bool formula = *text == '=' || *text == '@' ||
                   ((*text == '+' || *text == '-') && text[1 + strspn(text + 1, "0123456789.,eE")]);
    if (!*c && !formula)
        return out;
    out = start;
    *out++ = '"';
    if (formula)
        *out++ = '\'';
    for (c = text; *c; c++) {
        if (*c == '"')
            *out++ = '"';
        *out++ = *c;
    }
    *out++ = '"';
    return out;
}
