#include "readers/timelines/table_row.h"

#include "readers/inference.h"
#include "support/names.h"

#include <math.h>

/* nsys's, nvprof's as text, and nvprof's as CSV. */
static const char *const headings[COLUMN_COUNT][3] = {
    [COLUMN_DURATION] = {"duration", "totaltime"},
    [COLUMN_GRID] = {"grdx", "gridx", "gridxyz"},
    {"grdy", "gridy"},
    {"grdz", "gridz"},
    [COLUMN_BLOCK] = {"blkx", "blockx", "blockxyz"},
    {"blky", "blocky"},
    {"blkz", "blockz"},
    [COLUMN_REGS] = {"regtrd", "regs", "registersperthread"},
    [COLUMN_STATIC_SMEM] = {"stcsmem", "ssmem", "staticsmem"},
    [COLUMN_SMEM] = {"dymsmem", "dsmem", "dynamicsmem"},
    [COLUMN_LAUNCHES] = {"instances"},
    [COLUMN_DEVICE] = {"device"},
    [COLUMN_NAME] = {"name"},
};

table_column occplan_table_heading(table *t, const char *heading)
{
    size_t length = strcspn(heading, "(");
    g_autofree char *bare = g_strndup(heading, length);
    g_autofree char *folded = occplan_fold_name(bare);
    for (table_column column = 0; column < COLUMN_COUNT; column++)
        for (size_t i = 0; i < G_N_ELEMENTS(*headings); i++)
            if (g_strcmp0(headings[column][i], folded) == 0) {
                const char *unit = heading + length + (heading[length] != '\0');
                g_strlcpy(t->units[column], unit, MIN(strcspn(unit, ")") + 1, sizeof *t->units));
                return column;
            }
    return COLUMN_COUNT;
}

/* In nanoseconds or bytes; 0 for a unit that is unknown. A kilobyte is 1024 B only to nvprof. */
static double scale_of(const table *t, const char *unit, table_column column)
{
    static const struct {
        const char *unit;
        bool is_time;
        double nsys, nvprof;
    } units[] = {{"ns", true, 1, 1},
                 {"nsec", true, 1, 1},
                 {"us", true, 1e3, 1e3},
                 {"\u00b5s", true, 1e3, 1e3},
                 {"\u03bcs", true, 1e3, 1e3},
                 {"usec", true, 1e3, 1e3},
                 {"ms", true, 1e6, 1e6},
                 {"msec", true, 1e6, 1e6},
                 {"s", true, 1e9, 1e9},
                 {"sec", true, 1e9, 1e9},
                 {"", true, 1, 0},
                 {"", false, 1, 0},
                 {"b", false, 1, 1},
                 {"bytes", false, 1, 1},
                 {"kb", false, 1e3, 1024},
                 {"kib", false, 1024, 1024},
                 {"mb", false, 1e6, 1 << 20},
                 {"mib", false, 1 << 20, 1 << 20}};
    if (column != COLUMN_DURATION && column != COLUMN_STATIC_SMEM && column != COLUMN_SMEM)
        return !*unit;
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (units[i].is_time == (column == COLUMN_DURATION) &&
            g_ascii_strcasecmp(units[i].unit, unit) == 0)
            return t->kind == NVPROF_TRACE ? units[i].nvprof : units[i].nsys;
    return 0;
}

/* In a whole unit, a mark before three digits groups thousands. Any other last mark is decimal. */
static occplan_status read_figure(const table *t, const char *cell, table_column column,
                                  double *value, double *scale, occplan_error *error)
{
    size_t length = strspn(cell, "0123456789.,'");
    const char *unit = cell[length] ? cell + length : t->units[column];
    char digits[25] = "";
    size_t decimals = 0;
    if (!g_ascii_isdigit(*cell) || length >= sizeof digits || !(*scale = scale_of(t, unit, column)))
        return BAD_INPUT(error, "'%.40s' is no figure, or its unit is unknown", cell);
    for (size_t i = 0, count = 0; i < length; i++)
        if (g_ascii_isdigit(cell[i]))
            digits[count++] = cell[i];
        else
            decimals = length - i - 1;
    bool grouped = *scale == 1 && decimals == 3 && t->kind != NVPROF_TRACE;
    *value =
        MIN(g_ascii_strtod(digits, NULL) * *scale / pow(10, grouped ? 0 : (double)decimals), 9e18);
    return OCCPLAN_OK;
}

/* Drops a closing " (0)" or " [112]": a device's number, or a launch's. */
static char *without_number(const char *text, char open, char close)
{
    const char *last = strrchr(text, open);
    size_t digits = last ? strspn(last + 1, G_CSET_DIGITS) : 0;
    bool numbered =
        digits && last > text && last[-1] == ' ' && last[1 + digits] == close && !last[2 + digits];
    return g_strstrip(g_strndup(text, numbered ? (size_t)(last - text) : strlen(text)));
}

occplan_status occplan_table_add(table *t, const char *const cells[COLUMN_COUNT],
                                 occplan_error *error)
{
    double values[COLUMN_DEVICE] = {[COLUMN_LAUNCHES] = 1};
    double scales[COLUMN_DEVICE] = {0};
    for (table_column column = 0; column < COLUMN_DEVICE; column++)
        if (has_column(t, column))
            TRY(read_figure(t, cells[column], column, &values[column], &scales[column], error));
    g_autofree char *name = without_number(cells[COLUMN_NAME], '[', ']');
    g_autofree char *device =
        without_number(t->kind == NSYS_SUMMARY ? "" : cells[COLUMN_DEVICE], '(', ')');
    if (!*name || strlen(name) > READER_LONGEST_NAME)
        return BAD_INPUT(error, "the kernel's name is missing, or past the limit of %d bytes",
                         READER_LONGEST_NAME);
    launch_figures f = LAUNCH_FIGURES_INIT;
    f.symbol = occplan_kernels_keep(t->kernels, name);
    for (size_t axis = 0; axis < 3; axis++) {
        f.grid[axis] = (int64_t)values[COLUMN_GRID + axis];
        f.threads[axis] = (int64_t)values[COLUMN_BLOCK + axis];
    }
    f.regs = (int64_t)values[COLUMN_REGS];
    /* Sizes have three decimals or more. */
    int64_t slack[] = {(int64_t)scales[COLUMN_STATIC_SMEM] / 2000,
                       (int64_t)scales[COLUMN_SMEM] / 2000};
    f.static_smem = occplan_roundest(llround(values[COLUMN_STATIC_SMEM]), slack[0]);
    f.smem = occplan_roundest(llround(values[COLUMN_SMEM]), slack[1]);
    f.smem_slack = 2 * (slack[0] + slack[1]);
    if (t->kind == NSYS_SUMMARY)
        f.regs = f.static_smem = f.smem = -1;
    /* The table names the device in every row, so the name's address serves as its number. */
    recorded_gpu gpu = {.name =
                            *device ? occplan_kernels_text(t->kernels, "%.200s", device) : NULL};
    f.device = (intptr_t)gpu.name;
    TRY(occplan_tally_device(t->tally, f.device, gpu, error));
    t->launches++;
    t->rounded |= f.smem_slack > 0;
    t->names_cut |= g_str_has_suffix(name, "\u2026") || g_str_has_suffix(name, "...");
    int64_t launches = (int64_t)CLAMP(values[COLUMN_LAUNCHES], 1, 1e12);
    return occplan_tally_add(t->tally, &f, launches, launches, values[COLUMN_DURATION], error);
}

bool occplan_is_memory_row(const char *line)
{
    return strcasestr(line, "[CUDA ") || strcasestr(line, "[Unified ");
}
