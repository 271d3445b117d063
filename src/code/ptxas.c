#include "code/ptxas.h"

#include <errno.h>
#include <glob.h>
#include <sys/wait.h>
#include <unistd.h>

#define IN_PACKAGES "{nvidia/*,triton/backends/nvidia}/bin/ptxas"

static void look_in(GPtrArray *found, const char *folder, const char *below)
{
    if (!folder || !g_path_is_absolute(folder))
        return;
    g_autoptr(GString) pattern = g_string_new(NULL);
    for (const char *c = folder; *c; c++)
        g_string_append_printf(pattern, "%s%c", strchr("\\*?[{,}", *c) ? "\\" : "", *c);
    g_string_append_printf(pattern, "/%s", below);
    glob_t matches = {0};
    glob(pattern->str, GLOB_BRACE, NULL, &matches);
    for (size_t i = 0; i < matches.gl_pathc; i++)
        if (g_file_test(matches.gl_pathv[i], G_FILE_TEST_IS_EXECUTABLE) &&
            !g_ptr_array_find_with_equal_func(found, matches.gl_pathv[i], g_str_equal, NULL))
            g_ptr_array_add(found, g_strdup(matches.gl_pathv[i]));
    globfree(&matches);
}

GPtrArray *find_assemblers(const char *prefix)
{
    static const char in_prefix[] = "{bin/ptxas,lib/python3*/*-packages/" IN_PACKAGES "}";
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) path = g_strsplit(g_getenv("PATH") ? g_getenv("PATH") : "", ":", -1);
    g_auto(GStrv) packages =
        g_strsplit(g_getenv("PYTHONPATH") ? g_getenv("PYTHONPATH") : "", ":", -1);
    for (char **folder = path; *folder; folder++)
        look_in(found, *folder, "ptxas");
    const char *prefixes[] = {g_getenv("CUDA_HOME"),   g_getenv("CUDA_PATH"),    prefix,
                              g_getenv("VIRTUAL_ENV"), g_getenv("CONDA_PREFIX"), "/usr/local/cuda"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        look_in(found, prefixes[i], in_prefix);
    for (char **folder = packages; *folder; folder++)
        look_in(found, *folder, IN_PACKAGES);
    for (char **folder = path; *folder; folder++)
        look_in(found, *folder, "../lib/python3*/*-packages/" IN_PACKAGES);
    return found;
}

char *assembler_version(const char *path)
{
    g_autofree char *said = NULL;
    g_autoptr(GRegex) release = g_regex_new("release (\\d+\\.\\d+)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_spawn_sync(NULL, (char *[]){(char *)path, "--version", NULL}, NULL,
                        G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &said, NULL, NULL, NULL) &&
                   g_regex_match(release, said, 0, &match)
               ? g_match_info_fetch(match, 1)
               : NULL;
}

/* A binary may come from anywhere, so none of its options may name a file. */
static void add_options(GPtrArray *words, const char *options)
{
    g_autoptr(GRegex) known = g_regex_new(
        "(?<!\\S)(-O\\d|-c|--compile-only|-g|--device-debug|--dont-merge-basicblocks|"
        "--return-at-end|--?(?:maxrregcount|opt-level|fmad|dlcm|dscm|register-usage-level|"
        "regUsageLevel|allow-expensive-optimizations)[= ]\\w+)(?!\\S)",
        G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(known, options ? options : "", 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        g_ptr_array_add(words, g_strdelimit(g_match_info_fetch(match, 1), " ", '='));
}

enum {
    INPUT,
    OUTPUT,
    LOG,
    FILE_COUNT
};

typedef struct {
    int of[FILE_COUNT];
} unnamed_files;

static void close_files(unnamed_files *files)
{
    for (size_t i = 0; i < FILE_COUNT; i++)
        if (files->of[i] >= 0)
            close(files->of[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(unnamed_files, close_files)

static GBytes *content_of(int file)
{
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(file, FALSE, NULL);
    return mapped
               ? g_bytes_new(g_mapped_file_get_contents(mapped), g_mapped_file_get_length(mapped))
               : g_bytes_new(NULL, 0);
}

static occplan_status run(assembler_call call, const unnamed_files *files, int *ending,
                          occplan_error *error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    const char *fixed[] = {call.path, "-v", "/proc/self/fd/3", "-o", "/proc/self/fd/4"};
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        g_ptr_array_add(words, g_strdup(fixed[i]));
    g_ptr_array_add(words, g_strconcat("--gpu-name=", call.target, NULL));
    g_ptr_array_add(words, g_strconcat("--entry=", call.symbol, NULL));
    if (call.lines)
        g_ptr_array_add(words, g_strdup("--generate-line-info"));
    add_options(words, call.options);
    g_ptr_array_add(words, NULL);
    GPid child = 0;
    g_autoptr(GError) problem = NULL;
    if (!g_spawn_async_with_pipes_and_fds(NULL, (const char *const *)words->pdata, NULL,
                                          G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, -1, files->of[LOG],
                                          files->of[LOG], files->of, (const int[]){3, 4}, 2, &child,
                                          NULL, NULL, NULL, &problem))
        return BAD_INPUT(error, "%s", problem->message);
    while (waitpid(child, ending, 0) < 0)
        if (errno != EINTR)
            return BAD_INPUT(error, "cannot wait for ptxas: %s", g_strerror(errno));
    return OCCPLAN_OK;
}

static occplan_status quote_refusal(const char *log, int ending, occplan_error *error)
{
    g_autoptr(GRegex) line = g_regex_new("(?:error|fatal) *: (.*)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (WIFSIGNALED(ending))
        return BAD_INPUT(error, "it was ended by signal %d", WTERMSIG(ending));
    g_autofree char *said =
        g_regex_match(line, log, 0, &match) ? g_match_info_fetch(match, 1) : g_strdup(log);
    return BAD_INPUT(error, "%.300s", g_strstrip(said));
}

occplan_status assemble(assembler_call call, const GString *ptx, GBytes **cubin, char **log,
                        occplan_error *error)
{
    g_auto(unnamed_files) files = {{-1, -1, -1}};
    for (size_t i = 0; i < FILE_COUNT; i++) {
        g_autofree char *path = NULL;
        g_autoptr(GError) problem = NULL;
        if ((files.of[i] = g_file_open_tmp("occplan-XXXXXX", &path, &problem)) < 0)
            return BAD_INPUT(error, "%s", problem->message);
        unlink(path);
    }
    if (write(files.of[INPUT], ptx->str, ptx->len) != (ssize_t)ptx->len)
        return BAD_INPUT(error, "there is no room for the PTX in %s", g_get_tmp_dir());
    int ending = 0;
    TRY(run(call, &files, &ending, error));
    g_autoptr(GBytes) said = content_of(files.of[LOG]);
    size_t length = g_bytes_get_size(said);
    *log = g_utf8_make_valid(length ? g_bytes_get_data(said, NULL) : "", (gssize)length);
    if (ending)
        return quote_refusal(*log, ending, error);
    *cubin = content_of(files.of[OUTPUT]);
    return OCCPLAN_OK;
}
