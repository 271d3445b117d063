/* The kernels and the GPUs of an export. */
#include "readers/timelines/nsys.h"

#include "advice/findings.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)

#define KERNEL_TABLE "CUPTI_ACTIVITY_KIND_KERNEL"
#define FIGURE(column, member)                                                                     \
    {                                                                                              \
        column, offsetof(launch_figures, member)                                                   \
    }
static const struct {
    const char *column;
    size_t offset;
} figure_columns[] = {
    FIGURE("gridX", grid[0]),
    FIGURE("gridY", grid[1]),
    FIGURE("gridZ", grid[2]),
    FIGURE("blockX", threads[0]),
    FIGURE("blockY", threads[1]),
    FIGURE("blockZ", threads[2]),
    FIGURE("clusterX", cluster[0]),
    FIGURE("clusterY", cluster[1]),
    FIGURE("clusterZ", cluster[2]),
    FIGURE("clusterSchedulingPolicy", cluster_policy),
    FIGURE("maxActiveClusters", active_clusters),
    FIGURE("registersPerThread", regs),
    FIGURE("staticSharedMemory", static_smem),
    FIGURE("dynamicSharedMemory", smem),
    FIGURE("localMemoryPerThread", stack),
    FIGURE("sharedMemoryExecuted", executed_carveout),
    FIGURE("sharedMemoryRequestedPercentage", carveout),
};

occplan_status occplan_nsys_select(nsys_export *e, const char *table, sqlite3_stmt **rows)
{
    g_autofree char *query = g_strconcat("SELECT * FROM ", table, NULL);
    int status = sqlite3_prepare_v2(e->database, query, -1, rows, NULL);
    return status == SQLITE_OK || status == SQLITE_ERROR ? OCCPLAN_OK
                                                         : damaged(e, "its list of tables");
}

static int64_t named_integer(sqlite3_stmt *row, const char *name)
{
    return integer_or(row, column_of(row, name), -1);
}

static const char *text_at(nsys_export *e, sqlite3_stmt *row, int column)
{
    const char *text = column < 0 ? NULL : (const char *)sqlite3_column_text(row, column);
    e->kernels->name_bytes += text ? strlen(text) : 0;
    return text ? occplan_kernels_keep(e->kernels, text) : NULL;
}

occplan_status occplan_nsys_read_names(nsys_export *e, const char *table, const char *column)
{
    g_autofree char *query = g_strdup_printf(
        "SELECT id, value FROM StringIds WHERE id IN (SELECT %s FROM %s)", column, table);
    g_autoptr(sqlite3_stmt) rows = NULL;
    int status = sqlite3_prepare_v2(e->database, query, -1, &rows, NULL);
    while (rows && (status = sqlite3_step(rows)) == SQLITE_ROW) {
        int64_t id = sqlite3_column_int64(rows, 0);
        g_hash_table_insert(e->names, g_memdup2(&id, sizeof id), (void *)text_at(e, rows, 1));
        TRY(occplan_kernels_check_limits(e->kernels, e->error));
    }
    return status == SQLITE_DONE ? OCCPLAN_OK : damaged(e, "StringIds");
}

/* Without a table of each process's devices, a kernel's is the export's own number in some
 * versions, and CUDA's in others. */
static occplan_status read_gpus(nsys_export *e)
{
    g_autoptr(sqlite3_stmt) rows = NULL;
    int status = SQLITE_DONE;
    TRY(occplan_nsys_select(e, "TARGET_INFO_GPU", &rows));
    while (rows && (status = sqlite3_step(rows)) == SQLITE_ROW) {
        recorded_gpu gpu = {text_at(e, rows, column_of(rows, "name")),
                            named_integer(rows, "computeMajor"),
                            named_integer(rows, "computeMinor"), named_integer(rows, "smCount")};
        int64_t id = named_integer(rows, "id");
        TRY(occplan_tally_device(e->tally, id, gpu, e->error));
        if (!g_hash_table_size(e->devices))
            TRY(occplan_tally_device(e->tally, integer_or(rows, column_of(rows, "cuDevice"), id),
                                     gpu, e->error));
    }
    return status == SQLITE_DONE ? OCCPLAN_OK : damaged(e, "TARGET_INFO_GPU");
}

typedef struct {
    int figures[G_N_ELEMENTS(figure_columns)];
    int name;
    event_columns event;
} kernel_columns;

static occplan_status add_launch(nsys_export *e, sqlite3_stmt *row, const kernel_columns *columns)
{
    launch_figures f = LAUNCH_FIGURES_INIT;
    for (size_t i = 0; i < G_N_ELEMENTS(figure_columns); i++) {
        int64_t *figure = (int64_t *)((char *)&f + figure_columns[i].offset);
        *figure = integer_or(row, columns->figures[i], *figure);
    }
    f.cluster_policy = policy_from_cuda(f.cluster_policy);
    /* CUPTI writes 0 here even for kernels that have local memory. */
    f.stack = f.stack ? f.stack : -1;
    int64_t name = integer_or(row, columns->name, -1);
    if (!(f.symbol = g_hash_table_lookup(e->names, &name)))
        return BAD_INPUT(e->error, "its name is not in StringIds");
    gpu_work work = occplan_nsys_work(e, row, &columns->event);
    int64_t start = integer_or(row, columns->event.start, 0);
    int64_t end = integer_or(row, columns->event.end, start);
    f.device = work.device;
    if (end < start)
        return BAD_INPUT(e->error, "it ends before it starts");
    TRY(occplan_tally_add(e->tally, &f, 1, end > start, (double)((uint64_t)end - (uint64_t)start),
                          e->error));
    if (end > start)
        occplan_tally_place(e->tally, work);
    return OCCPLAN_OK;
}

static occplan_status read_launches(nsys_export *e)
{
    g_autoptr(sqlite3_stmt) rows = NULL;
    int status = SQLITE_DONE;
    TRY(occplan_nsys_select(e, KERNEL_TABLE, &rows));
    if (!rows)
        return BAD_INPUT(e->error, "the database has no table " KERNEL_TABLE "; expected an export "
                                   "of Nsight Systems, from a run with --trace=cuda, and with "
                                   "--cuda-graph-trace=node if its kernels are in graphs");
    const char *name = column_of(rows, "demangledName") >= 0 ? "demangledName" : "shortName";
    kernel_columns columns = {.name = column_of(rows, name), .event = occplan_nsys_columns(rows)};
    for (size_t i = 0; i < G_N_ELEMENTS(figure_columns); i++)
        columns.figures[i] = column_of(rows, figure_columns[i].column);
    if (columns.name < 0 || column_of(rows, "blockX") < 0)
        return BAD_INPUT(e->error, KERNEL_TABLE ": has no column demangledName, or none blockX");
    TRY(occplan_nsys_read_names(e, KERNEL_TABLE, name));
    size_t count = 0;
    while ((status = sqlite3_step(rows)) == SQLITE_ROW) {
        count++;
        TRY_AT(add_launch(e, rows, &columns), e->error, KERNEL_TABLE ": row %zu", count);
    }
    if (status != SQLITE_DONE)
        return damaged(e, occplan_kernels_text(e->kernels, KERNEL_TABLE ": after row %zu", count));
    return count ? OCCPLAN_OK : BAD_INPUT(e->error, KERNEL_TABLE ": has no launches");
}

/* Nothing is written beside the file, and nothing that it holds is run. */
static occplan_status open_export(const char *path, bytes input, sqlite3 **database,
                                  occplan_error *error)
{
    g_autofree char *escaped = path ? g_uri_escape_string(path, NULL, FALSE) : NULL;
    g_autofree char *uri = path ? g_strconcat("file:", escaped, "?immutable=1", NULL) : NULL;
    int status =
        sqlite3_open_v2(path ? uri : ":memory:", database,
                        SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
    if (status == SQLITE_OK && !path)
        status = sqlite3_deserialize(*database, "main", (unsigned char *)input.data,
                                     (int64_t)input.length, (int64_t)input.length,
                                     SQLITE_DESERIALIZE_READONLY);
    if (status != SQLITE_OK)
        return FAIL(error, OCCPLAN_IO_ERROR, "%s", sqlite3_errstr(status));
    sqlite3_db_config(*database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(*database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_drop_modules(*database, NULL);
    sqlite3_limit(*database, SQLITE_LIMIT_LENGTH, 1 << 20);
    return OCCPLAN_OK;
}

#define REPORT_MARK "NVIDIA Tegra Profiler Report"

static bool is_export(bytes input)
{
    return starts_with(input, "SQLite format 3") || starts_with(input, REPORT_MARK);
}

static occplan_status read_export(occplan_kernels *kernels, bytes input, occplan_error *error)
{
    if (starts_with(input, REPORT_MARK))
        return BAD_INPUT(error, "only Nsight Systems reads its reports; inspect the result of "
                                "`nsys export --type sqlite` on this file");
    g_autoptr(sqlite3) database = NULL;
    g_autoptr(tally) launches = occplan_tally_new(kernels, "nsys");
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    TRY(open_export(kernels->path, input, &database, error));
    g_autoptr(GHashTable) devices = g_hash_table_new(NULL, NULL);
    nsys_export e = {database, kernels, launches, names, devices, error};
    occplan_tally_keep_times(launches);
    TRY(occplan_nsys_read_devices(&e));
    TRY(read_launches(&e));
    TRY(occplan_nsys_read_events(&e));
    TRY(read_gpus(&e));
    occplan_tally_finish(launches);
    occplan_findings_add(
        kernels->findings, CODE_PARTLY_RECORDED, OCCPLAN_CERTAIN,
        "Nsight Systems records no barriers, and seldom local memory. It lists the "
        "kernels of CUDA graphs only with --cuda-graph-trace=node.");
    return OCCPLAN_OK;
}

const kernel_format occplan_nsys_format = {"Nsight Systems' SQLite", is_export, read_export};
