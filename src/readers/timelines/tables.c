#include "readers/timelines/tables.h"

#include "advice/findings.h"
#include "readers/scan.h"
#include "readers/timelines/table_row.h"
#include "support/csv.h"

enum {
    MOST_WORDS = 40
};

/* The place in the text. */
typedef struct {
    const char *at;
    GString *line;
    size_t number;
} cursor;

static bool is_nsys_header(const char *line)
{
    return strcasestr(line, "GrdX") && strcasestr(line, "DymSMem") && strcasestr(line, "Name");
}

static bool is_summary_header(const char *line)
{
    return strcasestr(line, "GridXYZ") && strcasestr(line, "Instances") && strcasestr(line, "Name");
}

static bool is_nvprof_header(const char *line)
{
    return strcasestr(line, "Duration") && strcasestr(line, "Name") &&
           (strcasestr(line, "DSMem*") || strcasestr(line, "Dynamic SMem"));
}

static bool is_csv(const char *header)
{
    const char *first = strcasestr(header, "GrdX") ? "GrdX" : "GridXYZ";
    const char *column = strcasestr(header, first);
    if (!column)
        return strcasestr(header, "Dynamic SMem");
    column += strlen(first);
    return strspn(column + strspn(column, "\" "), ",;\t") > 0;
}

/* Another table's header ends it too, as do the tools' own remarks. */
static bool ends_table(const char *line)
{
    static const char *const starts[] = {"Regs:", "==", "**", "Processing", "SSMem:"};
    line += strspn(line, " \t|\"");
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        if (g_str_has_prefix(line, starts[i]))
            return true;
    if (g_str_has_suffix(line, "' stats report"))
        return true;
    return g_ascii_isalpha(*line) && strcasestr(line, "Name") &&
           (strcasestr(line, "Time") || strcasestr(line, "Duration"));
}

/* Moves to the table's next line. At its end the cursor stays where it is. */
static char *next_row(cursor *c)
{
    const char *at = c->at;
    if (!occplan_next_line(&at, c->line) || ends_table(c->line->str))
        return NULL;
    c->at = at;
    c->number++;
    return c->line->str;
}

/* Ends the next word in place; NULL after the last. nvprof's "(1 1 1)" is three words. */
static char *next_word(char **rest)
{
    char *word = *rest + strspn(*rest, " \t|(");
    size_t length = strcspn(word, " \t|)");
    *rest = word + length + (word[length] != '\0');
    word[length] = '\0';
    return length ? word : NULL;
}

/* The column of each word of a kernel's row, up to the dynamic shared memory. A paste may have lost
 * its alignment, so places within the line are not relied on. */
static size_t lay_out_words(table *t, const char *header, table_column *layout)
{
    static const char nvprof_words[] =
        "Start Duration GridX GridY GridZ BlockX BlockY BlockZ Regs SSMem DSMem";
    g_autoptr(GString) text = g_string_new(t->kind == NVPROF_TRACE ? nvprof_words : header);
    g_string_replace(text, " (", "(", 0);
    g_string_replace(text, "Total Time", "TotalTime", 0);
    g_string_replace(text, "GridXYZ", "GrdX GrdY GrdZ", 0);
    g_string_replace(text, "BlockXYZ", "BlkX BlkY BlkZ", 0);
    table_column last = t->kind == NSYS_SUMMARY ? COLUMN_BLOCK + 2 : COLUMN_SMEM;
    g_auto(GStrv) words = g_strsplit_set(text->str, " \t|", -1);
    size_t count = 0;
    for (char **word = words; *word && count < MOST_WORDS; word++)
        if (**word && (layout[count++] = occplan_table_heading(t, *word)) == last)
            break;
    return count;
}

/* After the figures: empty columns, the device, its context and stream, and the name. */
static const GRegex *tail_pattern(table_kind kind)
{
    static const char *const texts[] = {
        ("^[-|\\s]*+([a-z].{0,99}?\\(\\d+\\)|[a-z].{0,99}?)(?:[|\\s]++\\d++){2,3}"
         "[|\\s]++([^|\\d].*+)"),
        "^[-\\s]*+([a-z].{0,99}?)(?:\\s++\\d++){2}\\s++(?:-\\s++)*+(\\D.*+)",
        "^[|\\s]*+()(\\D.*+)"};
    static GRegex *patterns[TABLE_KINDS];
    if (g_once_init_enter(&patterns[kind]))
        g_once_init_leave(
            &patterns[kind],
            g_regex_new(texts[kind], G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_OPTIMIZE, 0, NULL));
    return patterns[kind];
}

static occplan_status read_aligned_row(table *t, char *line, const table_column *layout,
                                       size_t count, occplan_error *error)
{
    const char *cells[COLUMN_COUNT + 1] = {0};
    for (size_t i = 0; i < count; i++)
        cells[layout[i]] = next_word(&line);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(tail_pattern(t->kind), line, 0, &match))
        return BAD_INPUT(error, "the row is cut off, or lacks a column");
    g_autofree char *device = g_match_info_fetch(match, 1);
    g_autofree char *name = g_strchomp(g_match_info_fetch(match, 2));
    if (g_str_has_suffix(name, " |"))
        name[strlen(name) - 1] = '\0';
    cells[COLUMN_DEVICE] = device;
    cells[COLUMN_NAME] = g_strchomp(name);
    for (size_t column = 0; column < COLUMN_COUNT; column++)
        if (!cells[column] && has_column(t, column))
            return BAD_INPUT(error, "the table lacks a column of the launch");
    return occplan_table_add(t, cells, error);
}

/* A row starts with two times. Other lines are the program's output, or a writer's remarks. */
static bool starts_as_row(const char *line)
{
    line += strspn(line, " \t|");
    const char *second = line + strcspn(line, " \t|");
    return g_ascii_isdigit(*line) && g_ascii_isdigit(second[strspn(second, " \t|")]);
}

static occplan_status read_aligned(table *t, cursor *c, occplan_error *error)
{
    table_column layout[MOST_WORDS];
    size_t count = lay_out_words(t, c->line->str, layout);
    for (char *line = NULL; (line = next_row(c));)
        if (starts_as_row(line) && !occplan_is_memory_row(line))
            TRY_AT(read_aligned_row(t, line, layout, count, error), error, "line %zu", c->number);
    return OCCPLAN_OK;
}

static occplan_status read_csv_row(table *t, const occplan_csv_row *row, const size_t *places,
                                   size_t width, occplan_error *error)
{
    const char *cells[COLUMN_COUNT];
    char sizes[2][80]; /* a summary has all three of each in one cell */
    for (size_t column = 0; column < COLUMN_COUNT; column++)
        cells[column] = places[column] < row->count ? row->fields[places[column]] : "";
    for (size_t first = COLUMN_GRID; t->kind == NSYS_SUMMARY && first <= COLUMN_BLOCK; first += 3) {
        char *rest = sizes[first == COLUMN_BLOCK];
        g_strlcpy(rest, cells[first], sizeof *sizes);
        for (size_t axis = 0; axis < 3; axis++) {
            const char *word = next_word(&rest);
            cells[first + axis] = word ? word : "";
        }
    }
    /* nvprof's second row has the units. */
    if (g_ascii_isalpha(*cells[COLUMN_DURATION]) && !*cells[COLUMN_GRID] && row->count > width / 2)
        for (size_t column = 0; column < COLUMN_DEVICE; column++)
            g_strlcpy(t->units[column], cells[column], sizeof *t->units);
    if (!g_ascii_isdigit(*cells[COLUMN_DURATION]))
        return OCCPLAN_OK;
    if (row->count < width)
        return BAD_INPUT(error, "the row is cut off");
    if (!*cells[COLUMN_GRID] && !*cells[COLUMN_BLOCK])
        return OCCPLAN_OK;
    return occplan_table_add(t, cells, error);
}

static occplan_status read_csv(table *t, cursor *c, const char *start, occplan_error *error)
{
    size_t first_line = c->number;
    while (next_row(c))
        continue;
    g_autoptr(occplan_csv) csv = NULL;
    TRY(occplan_csv_open_text(start, (size_t)(c->at - start), "the table",
                              (const char *[]){"Name", "Duration", NULL}, &csv, error));
    const occplan_csv_row *header = occplan_csv_header(csv);
    size_t places[COLUMN_COUNT + 1];
    memset(places, 0xff, sizeof places);
    for (size_t i = 0; i < header->count; i++)
        places[occplan_table_heading(t, header->fields[i])] = i;
    for (size_t column = 0; column < COLUMN_COUNT; column++)
        if (places[column] == SIZE_MAX && column != COLUMN_DEVICE && has_column(t, column) &&
            !(t->kind == NSYS_SUMMARY && column > COLUMN_GRID && column < COLUMN_REGS &&
              column != COLUMN_BLOCK))
            return BAD_INPUT(error, "line %zu: the table lacks a column of the launch", first_line);
    for (occplan_csv_row row;;) {
        TRY(occplan_csv_next(csv, &row, error));
        if (!row.count)
            return OCCPLAN_OK;
        TRY_AT(read_csv_row(t, &row, places, header->count, error), error, "line %zu",
               first_line + row.line - 1);
    }
}

static void note_gaps(const table *t)
{
    occplan_findings_add(
        t->kernels->findings, CODE_PARTLY_RECORDED, OCCPLAN_CERTAIN,
        "The table has no %sclusters, barriers, carve-out hints or local memory, so a kernel that "
        "uses them may hold fewer blocks.%s%s",
        t->kind == NSYS_SUMMARY ? "registers, shared memory, " : "",
        t->rounded ? " It rounds shared memory, so occplan takes the multiple of the largest power "
                     "of two that rounds to the figure shown."
                   : "",
        t->names_cut ? " It cuts long names, so different kernels may be counted as one." : "")
        ->fix =
        t->kind == NVPROF_TRACE ? NULL : "The result of `nsys export --type sqlite` has more.";
}

static occplan_status read_tables(occplan_kernels *kernels, const char *text, table_kind kind,
                                  occplan_error *error)
{
    static bool (*const is_header[])(const char *) = {is_nsys_header, is_nvprof_header,
                                                      is_summary_header};
    g_autoptr(tally) launches =
        occplan_tally_new(kernels, kind == NVPROF_TRACE ? "nvprof" : "nsys");
    g_autoptr(GString) line = g_string_new(NULL);
    table t = {.kernels = kernels, .kind = kind, .tally = launches};
    cursor c = {text, line, 0};
    for (const char *start = text; occplan_next_line(&c.at, line); start = c.at) {
        c.number++;
        if (!is_header[kind](line->str))
            continue;
        TRY(is_csv(line->str) ? read_csv(&t, &c, start, error) : read_aligned(&t, &c, error));
    }
    occplan_tally_finish(launches);
    if (t.launches)
        note_gaps(&t);
    return OCCPLAN_OK;
}

occplan_status occplan_read_timeline_tables(occplan_kernels *kernels, const char *text,
                                            occplan_error *error)
{
    if (strcasestr(text, "DymSMem"))
        TRY(read_tables(kernels, text, NSYS_TRACE, error));
    else if (strcasestr(text, "GridXYZ"))
        TRY(read_tables(kernels, text, NSYS_SUMMARY, error));
    if (strcasestr(text, "DSMem*") || strcasestr(text, "Dynamic SMem"))
        TRY(read_tables(kernels, text, NVPROF_TRACE, error));
    return OCCPLAN_OK;
}
