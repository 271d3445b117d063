#include "support/csv_rows.h"

#include "support/file.h"
#include "support/text.h"

#include <errno.h>
#include <string.h>

enum {
    CHUNK = 1 << 16
};

static occplan_status read_chunk(csv_rows *rows, occplan_error *error)
{
    size_t done = rows->held_line ? rows->held : rows->start;
    g_string_erase(rows->buffer, 0, (gssize)done);
    rows->position -= done;
    rows->start -= done;
    rows->held = 0;
    char chunk[CHUNK];
    size_t got = fread(chunk, 1, sizeof chunk, rows->stream);
    if (ferror(rows->stream))
        return FAIL(error, OCCPLAN_IO_ERROR, "%s: %s", rows->origin, g_strerror(errno));
    rows->at_end = got < sizeof chunk;
    g_string_append_len(rows->buffer, chunk, (gssize)got);
    return OCCPLAN_OK;
}

occplan_status occplan_csv_rows_open(csv_rows *rows, FILE *stream, const char *origin,
                                     occplan_error *error)
{
    *rows = (csv_rows){.stream = stream,
                       .origin = g_strdup(origin),
                       .buffer = g_string_new(NULL),
                       .texts = g_string_new(NULL),
                       .next_line = 1};
    csv_init(&rows->parser, CSV_REPALL_NL | CSV_APPEND_NULL);
    csv_set_realloc_func(&rows->parser, g_realloc); /* or else a cell would be cut in silence */
    csv_set_blk_size(&rows->parser, 16 << 10);      /* a long cell grows by this much at a time */
    TRY(read_chunk(rows, error));
    GString *buffer = rows->buffer;
    if (occplan_marked_encoding(buffer->str, buffer->len)) {
        TRY(occplan_read_stream(stream, origin, OCCPLAN_STREAM_LIMIT, buffer, error));
        g_autofree char *text = occplan_decode_text(buffer->str, buffer->len);
        if (!text)
            return BAD_INPUT(error, "%s: broken UTF-16", origin);
        g_string_assign(buffer, text);
        rows->at_end = true;
    }
    rows->position = g_str_has_prefix(buffer->str, UTF8_MARK) ? strlen(UTF8_MARK) : 0;
    return OCCPLAN_OK;
}

void occplan_csv_rows_clear(csv_rows *rows)
{
    csv_free(&rows->parser);
    g_string_free(rows->buffer, TRUE);
    g_string_free(rows->texts, TRUE);
    g_free(rows->fields);
    g_free(rows->origin);
}

static void end_field(void *text, size_t length, void *data)
{
    csv_rows *rows = data;
    g_string_append_len(rows->texts, text, (gssize)length + 1);
    rows->count++;
}

static void end_row(G_GNUC_UNUSED int ending, void *data)
{
    ((csv_rows *)data)->ended = true;
}

/* Line by line, so that a row knows its number and a comment cannot open a quote. */
static occplan_status parse_line(csv_rows *rows, occplan_error *error)
{
    for (;;) {
        const char *line = rows->buffer->str + rows->position;
        size_t length = strcspn(line, "\r\n");
        size_t end = rows->position + length;
        if (!line[length] && end < rows->buffer->len)
            return BAD_INPUT(error, "%s: binary data, where CSV was expected", rows->origin);
        if (end - rows->start > OCCPLAN_CSV_ROW_LIMIT)
            return BAD_INPUT(error, "%s: line %zu: the row is longer than the limit of 1 MiB%s",
                             rows->origin, rows->line,
                             rows->position > rows->start ? "; is a quote left open?" : "");
        /* Two bytes in hand tell CR from CRLF. */
        if (!rows->at_end && end + 2 > rows->buffer->len) {
            TRY(read_chunk(rows, error));
            continue;
        }
        size_t ending = line[length] == '\r' && line[length + 1] == '\n' ? 2 : line[length] != '\0';
        csv_parse(&rows->parser, line, length + (ending > 0), end_field, end_row, rows);
        if (!rows->ended && ending != 1)
            csv_parse(&rows->parser, "\n", 1, end_field, end_row, rows);
        rows->position = end + ending;
        rows->next_line++;
        return OCCPLAN_OK;
    }
}

static void point_at_fields(csv_rows *rows)
{
    if (rows->count > rows->capacity)
        rows->fields = g_renew(char *, rows->fields, rows->capacity = 2 * rows->count);
    char *text = rows->texts->str;
    for (size_t i = 0; i < rows->count; text += strlen(text) + 1)
        rows->fields[i++] = text;
}

occplan_status occplan_csv_rows_next(csv_rows *rows, char separator, occplan_error *error)
{
    rows->start = rows->position;
    rows->line = rows->next_line;
    rows->count = 0;
    rows->ended = false;
    g_string_truncate(rows->texts, 0);
    csv_set_delim(&rows->parser, (unsigned char)separator);
    do {
        TRY(parse_line(rows, error));
    } while (!rows->ended && !csv_rows_is_comment(rows) && !csv_rows_are_over(rows));
    if (!rows->ended && !csv_rows_is_comment(rows))
        return BAD_INPUT(error, "%s: line %zu: a quote is never closed", rows->origin, rows->line);
    if (!rows->ended)
        csv_fini(&rows->parser, end_field, NULL, rows);
    point_at_fields(rows);
    return OCCPLAN_OK;
}

void occplan_csv_rows_rewind(csv_rows *rows)
{
    csv_fini(&rows->parser, NULL, NULL, NULL);
    rows->position = rows->start;
    rows->next_line = rows->line;
}

void occplan_csv_rows_hold(csv_rows *rows)
{
    rows->held = rows->position;
    rows->held_line = rows->next_line;
}

void occplan_csv_rows_go_back(csv_rows *rows)
{
    rows->start = rows->held;
    rows->line = rows->held_line;
    rows->held_line = 0;
    occplan_csv_rows_rewind(rows);
}
