/* libFuzzer's way into each reader, and into what then uses the result. OCCPLAN_FUZZ names it. */
#include "autoptr.h"
#include "support/csv_units.h"

#include <occplan/recording.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void plan_on(const occplan_gpu *gpu, const occplan_launch *launch)
{
    g_autoptr(occplan_plan) plan = NULL;
    if (occplan_plan_launch(gpu, launch, &plan, NULL) == OCCPLAN_OK &&
        !plan->residency->launchable && !occplan_findings_at(plan->findings, 0))
        abort();
}

static void explain(const occplan_gpu *gpu, const occplan_launch *launch,
                    const occplan_observation *seen)
{
    g_autoptr(occplan_explanation) explanation = NULL;
    if (occplan_explain(gpu, launch, seen, &explanation, NULL) == OCCPLAN_OK &&
        (!explanation->verdict || !occplan_findings_at(explanation->findings, 0)))
        abort();
}

static void fuzz_kernels(const char *path)
{
    g_autofree char *data = NULL;
    gsize length = 0;
    g_autoptr(occplan_kernels) kernels = NULL;
    /* On the heap and unterminated, where the sanitizer sees a read past the end. */
    g_file_get_contents(path, &data, &length, NULL);
    g_autofree char *exact = g_memdup2(data, length);
    if (occplan_kernels_parse(exact, length, "input", NULL, &kernels, NULL) != OCCPLAN_OK)
        return;
    const occplan_kernel *kernel = NULL;
    for (size_t i = 0; i < 4 && (kernel = occplan_kernels_at(kernels, i)); i++) {
        occplan_launch launch = OCCPLAN_LAUNCH_INIT;
        g_autoptr(occplan_gpu) gpu = NULL;
        free(occplan_demangle(kernel->symbol));
        occplan_kernel_apply(kernel, &launch);
        if (occplan_kernel_gpu(NULL, kernel, &gpu, NULL) == OCCPLAN_OK && gpu)
            plan_on(gpu, &launch);
    }
}

static void fuzz_triton(const char *path)
{
    static char *folder;
    folder = folder ? folder : g_dir_make_tmp("occplan-fuzz-XXXXXX", NULL);
    g_autofree char *link = g_build_filename(folder, "kernel.json", NULL);
    g_autoptr(occplan_kernels) kernels = NULL;
    if (symlink(path, link) == 0)
        occplan_kernels_load(folder, NULL, &kernels, NULL);
    unlink(link);
}

static void fuzz_gpu(const char *path)
{
    g_autoptr(occplan_gpu) gpu = NULL;
    if (occplan_gpu_read(NULL, path, &gpu, NULL) != OCCPLAN_OK)
        return;
    for (uint32_t i = 0; i < 4; i++) {
        occplan_launch launch = {.size = sizeof launch,
                                 .threads.x = 96 * i,
                                 .regs = 40,
                                 .smem = (uint64_t)5000 * i,
                                 .carveout = 30 * (int)i - 1,
                                 .cluster.x = i};
        plan_on(gpu, &launch);
        occplan_fit_one(gpu, 96 * i, 40, launch.smem, 1, launch.carveout);
    }
    free(occplan_gpu_to_json(gpu));
}

static void fuzz_trace(const char *path)
{
    g_autoptr(occplan_trace) trace = NULL;
    if (occplan_trace_load(path, &trace, NULL) == OCCPLAN_OK)
        explain(trace->gpu, trace->launch,
                &(occplan_observation){.size = sizeof(occplan_observation), .trace = trace});
}

static void fuzz_csv(const char *path)
{
    g_autoptr(occplan_csv) csv = NULL;
    g_autoptr(occplan_timings) timings = NULL;
    g_autoptr(occplan_gpu) gpu = NULL;
    occplan_launch launch = {
        .size = sizeof launch, .threads.x = 256, .smem = 61440, .carveout = -1};
    if (occplan_timings_load(path, &timings, NULL) == OCCPLAN_OK &&
        occplan_gpu_find(NULL, "titan-rtx", &gpu, NULL) == OCCPLAN_OK)
        explain(gpu, &launch,
                &(occplan_observation){.size = sizeof(occplan_observation), .timings = timings});
    if (occplan_csv_open(path, (const char *[]){"threads", "block_m", NULL}, &csv, NULL) !=
        OCCPLAN_OK)
        return;
    occplan_matmul matmul = OCCPLAN_MATMUL_INIT;
    occplan_matmul_config config = {0};
    occplan_csv_place smem = {.index = -1};
    g_autoptr(GString) room = g_string_new(NULL);
    occplan_csv_locate(csv, "smem", "bytes block", &smem, NULL);
    for (occplan_csv_row row; occplan_csv_next(csv, &row, NULL) == OCCPLAN_OK && row.count;)
        for (size_t i = 0; row.line < 5 && i < MIN(row.count, occplan_csv_header(csv)->count);
             i++) {
            occplan_launch_set(&launch, "smem", occplan_csv_with_unit(&smem, row.fields[i], room),
                               NULL);
            occplan_launch_set(&launch, occplan_csv_header(csv)->fields[i], row.fields[i], NULL);
            occplan_matmul_set(&matmul, &config, occplan_csv_header(csv)->fields[i], row.fields[i],
                               NULL);
        }
}

/* The input as each of `keys`, beside a log for whatever it is not. */
static void check_with(const char *path, const char *const *keys)
{
    g_autoptr(occplan_check) check = occplan_check_new(NULL);
    g_autoptr(occplan_survey) survey = NULL;
    occplan_check_set(check, "gpu", "t4,h100", NULL);
    if (!g_strv_contains(keys, "input"))
        occplan_check_set(check, "input", "tests/data/logs/ptxas.log", NULL);
    for (; *keys; keys++)
        occplan_check_set(check, *keys, path, NULL);
    if (occplan_check_run(check, &survey, NULL) != OCCPLAN_OK)
        return;
    const occplan_cell *cell = NULL;
    for (size_t i = 0; (cell = occplan_survey_cell(survey, i)); i++)
        if ((cell->state == OCCPLAN_STATE_RUNS) == (cell->reason != NULL) ||
            (cell->failed && survey->passed))
            abort();
}

static void fuzz_project(const char *path)
{
    check_with(path, (const char *[]){"config", NULL});
}

static void fuzz_baseline(const char *path)
{
    check_with(path, (const char *[]){"baseline", NULL});
}

static void fuzz_check(const char *path)
{
    check_with(path, (const char *[]){"input", "baseline", NULL});
    check_with(path, (const char *[]){"input", "launches", NULL});
}

static void fuzz_recording(const char *path)
{
    occplan_recording *recording = NULL;
    fuzz_kernels(path);
    if (occplan_recording_load(NULL, path, NULL, &recording, NULL) != OCCPLAN_OK)
        return;
    const occplan_usage *usage = NULL;
    for (size_t i = 0; (usage = occplan_recording_usage(recording, i)); i++)
        if (usage->share > 1 || usage->idle_microseconds > usage->cell->kernel->microseconds)
            abort();
    const occplan_refusal *refusal = NULL;
    for (size_t i = 0; (refusal = occplan_recording_refusal(recording, i)); i++)
        if (!occplan_findings_at(refusal->findings, 0))
            abort();
    if (occplan_recording_lead(recording, 0) &&
        !occplan_recording_lead(recording, 0)->usage->advice)
        abort();
    occplan_recording_free(recording);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length)
{
    static const struct {
        const char *name;
        void (*run)(const char *path);
    } readers[] = {{"text", fuzz_kernels},   {"profile", fuzz_kernels}, {"binary", fuzz_kernels},
                   {"triton", fuzz_triton},  {"gpu", fuzz_gpu},         {"trace", fuzz_trace},
                   {"csv", fuzz_csv},        {"project", fuzz_project}, {"baseline", fuzz_baseline},
                   {"check", fuzz_check},    {"run", fuzz_recording},   {"torch", fuzz_recording},
                   {"nsys", fuzz_recording}, {"table", fuzz_recording}, {"package", fuzz_kernels}};
    size_t chosen = 0;
    while (chosen < G_N_ELEMENTS(readers) &&
           g_strcmp0(readers[chosen].name, g_getenv("OCCPLAN_FUZZ")) != 0)
        chosen++;
    int file = memfd_create("input", 0);
    if (chosen == G_N_ELEMENTS(readers) || write(file, data, length) != (ssize_t)length)
        abort();
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    readers[chosen].run(path);
    close(file);
    return 0;
}
