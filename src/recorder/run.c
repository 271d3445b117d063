/* The recorder is carried inside the command, and laid out in a folder for each run. So it works
 * however the command was installed, and wherever it is copied. */
#include "recorder/run.h"

#include "recorder/capture.h"
#include "support/file.h"
#include "trace/trace.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"
#define RECORDER_FILE "liboccplan-recorder.so"

enum {
    MOST_REMOVALS = 10
};

extern const unsigned char occplan_recorder_library[];
extern const unsigned long occplan_recorder_library_size;

static occplan_status lay_out(const program_run *run, const char *name, const unsigned char *data,
                              size_t length, occplan_error *error)
{
    g_autofree char *path = g_build_filename(run->folder, name, NULL);
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && length > limit.rlim_cur)
        return BAD_INPUT(error, "the recorder needs a file of %zu KiB; raise `ulimit -f`",
                         length / 1024 + 1);
    return occplan_write_file(path, (const char *)data, length, error);
}

static occplan_status lay_out_patches(const program_run *run, occplan_error *error)
{
#ifdef OCCPLAN_HAS_PATCHES
    extern const unsigned char occplan_block_patches[];
    extern const unsigned long occplan_block_patches_size;
    return lay_out(run, PATCHES_FILE, occplan_block_patches, occplan_block_patches_size, error);
#else
    (void)run;
    return FAIL(error, OCCPLAN_NO_GPU, "--trace-kernel: needs an occplan that was built with CUDA");
#endif
}

static occplan_status prepare_folder(program_run *run, occplan_error *error)
{
    g_autofree char *temporary = g_canonicalize_filename(g_get_tmp_dir(), NULL);
    g_autofree char *folder = g_build_filename(temporary, "occplan-XXXXXX", NULL);
    struct statvfs disk;
    if (statvfs(temporary, &disk) == 0 && disk.f_flag & ST_NOEXEC)
        return BAD_INPUT(error, "%s allows no libraries to be loaded; set TMPDIR to another folder",
                         temporary);
    if (!g_mkdtemp(folder))
        return FAIL(error, OCCPLAN_IO_ERROR, "cannot write in %s: %s; set TMPDIR to another folder",
                    temporary, g_strerror(errno));
    run->folder = g_steal_pointer(&folder);
    TRY(lay_out(run, RECORDER_FILE, occplan_recorder_library, occplan_recorder_library_size,
                error));
    return run->pattern && !run->capture ? lay_out_patches(run, error) : OCCPLAN_OK;
}

static GStrv environment_for(const program_run *run)
{
    g_autofree char *library = g_build_filename(run->folder, RECORDER_FILE, NULL);
    /* pip may have put NVIDIA's libraries where it put this command. */
    g_autofree char *command = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *prefix = command ? g_canonicalize_filename("../..", command) : NULL;
    const char *const variables[][2] = {
        {INJECTION_VARIABLE, library}, {FOLDER_VARIABLE, run->folder},
        {PREFIX_VARIABLE, prefix},     {PATTERN_VARIABLE, run->pattern},
        {SKIP_VARIABLE, run->skip},    {CAPTURE_VARIABLE, run->capture}};
    GStrv environment = g_get_environ();
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        environment = variables[i][1]
                          ? g_environ_setenv(environment, variables[i][0], variables[i][1], TRUE)
                          : g_environ_unsetenv(environment, variables[i][0]);
    return environment;
}

occplan_status occplan_run_program(program_run *run, char *const *argv, occplan_error *error)
{
    const char *taken = g_getenv(INJECTION_VARIABLE);
    if (taken && *taken)
        return BAD_INPUT(error, INJECTION_VARIABLE
                         " is set, so another tool is watching CUDA, which "
                         "serves one at a time; run outside that tool, or unset it");
    TRY(prepare_folder(run, error));
    g_auto(GStrv) environment = environment_for(run);
    g_autoptr(batch_reader) batches = occplan_batch_reader_new(run->folder);
    TRY(occplan_host_program(argv, environment, (chore){occplan_read_some_batches, batches},
                             &run->ending, error));
    run->started = true;
    FILE *out = open_memstream(&run->text, &run->length);
    occplan_status status = out ? occplan_collect_journals(run, batches, out, error) : OCCPLAN_OK;
    bool failed = !out || ferror(out);
    if ((out && fclose(out) != 0) || failed)
        return OUT_OF_MEMORY(error);
    return status;
}

occplan_status occplan_run_trace(const program_run *run, const char *name, const occplan_gpu *gpu,
                                 const occplan_launch *launch, occplan_trace **trace,
                                 occplan_error *error)
{
    g_autofree char *path = g_build_filename(run->folder, BLOCKS_FILE, NULL);
    g_autoptr(GBytes) content = NULL;
    TRY(occplan_map_file(path, &content, error));
    size_t count = g_bytes_get_size(content) / sizeof(occplan_block_record);
    g_autofree occplan_block_record *blocks =
        g_memdup2(g_bytes_get_data(content, NULL), count * sizeof *blocks);
    count_times_from(earliest_start(blocks, count), blocks, count);
    g_autofree char *driver =
        g_strdup_printf("%d.%d", run->driver_version / 1000, run->driver_version % 1000 / 10);
    occplan_trace draft = OCCPLAN_TRACE_INIT;
    draft.gpu = gpu;
    draft.launch = launch;
    draft.source = "run";
    draft.kernel = name;
    draft.driver = driver;
    draft.blocks = blocks;
    draft.block_count = count;
    draft.untraced_ns = run->traced.untraced_ns;
    draft.local_bytes = run->traced.local_bytes;
    return occplan_trace_new(&draft, trace, error);
}

/* False if a process that outlives the program has just put another file there. */
static bool remove_folder(const char *place)
{
    g_autoptr(GDir) folder = g_dir_open(place, 0, NULL);
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(place, name, NULL);
        remove(path);
    }
    return rmdir(place) == 0 || errno != ENOTEMPTY;
}

void occplan_run_clear(program_run *run)
{
    for (int tries = 0; run->folder && tries < MOST_REMOVALS && !remove_folder(run->folder);)
        tries++;
    g_clear_pointer(&run->folder, g_free);
    g_clear_pointer(&run->text, free);
    g_clear_pointer(&run->traced.symbol, g_free);
}
