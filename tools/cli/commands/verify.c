/* Random probes against the model. */
#include "cli.h"
#include "random_launch.h"

#include "show/reports/experiments.h"
#include "support/file.h"

/* Compiling a kernel takes far longer than probing it. */
enum {
    LAUNCHES_PER_KERNEL = 20,
    KERNEL_POOL = 48
};

typedef struct {
    occplan_device *device;
    const occplan_gpu *gpu;
    GRand *random;
    GString *csv;
    document *texts;
    occplan_launch kernels[KERNEL_POOL];
    uint64_t refused, disturbed, api_mismatches;
    GPtrArray *mismatches; /* commands that repeat them */
} trial;

static void record(trial *t, const occplan_launch *launch)
{
    g_string_append_printf(t->csv, "%u,%u,%" PRIu64 ",%" PRIu64 ",%d,%u,", launch->threads.x,
                           launch->regs, launch->static_smem, launch->smem, launch->carveout,
                           launch->barriers);
}

static bool api_agrees(const occplan_trace *trace, const occplan_trace_summary *seen)
{
    if (trace->launch->cluster.x)
        return (uint64_t)MAX(trace->api_clusters, 0) * trace->launch->cluster.x ==
               seen->measured_concurrent_blocks;
    return MAX(trace->api_blocks_per_sm, 0) == seen->measured_blocks_per_sm;
}

static occplan_status try_launch(cli *c, trial *t, uint64_t index)
{
    if (index % LAUNCHES_PER_KERNEL == 0)
        t->kernels[0] = random_kernel(t->random);
    occplan_launch launch =
        random_launch(t->random, occplan_gpu_describe(t->gpu)->arch, t->kernels[0]);
    g_autoptr(occplan_trace) trace = NULL;
    TRY_AT(occplan_device_probe(t->device, &launch, &trace, c->error), c->error, "%s",
           phrase_launch(t->texts, &launch));
    const occplan_trace_summary *seen = occplan_trace_summarize(trace);
    t->disturbed += seen->disturbed;
    if (seen->disturbed)
        return OCCPLAN_OK;
    t->refused += trace->launch_error != NULL;
    t->api_mismatches += !api_agrees(trace, seen);
    if (!seen->agrees)
        g_ptr_array_add(t->mismatches,
                        g_strconcat("occplan probe ", phrase_launch(t->texts, &launch), NULL));
    record(t, trace->launch);
    g_string_append_printf(t->csv, "%s,%s,%u,%" PRId64 ",%u,%" PRIu64 "\n",
                           launch.cluster.x ? phrase_count(t->texts, launch.cluster.x) : "",
                           launch.cluster_policy ? "balance" : "spread", launch.no_opt_in,
                           trace->api_blocks_per_sm, seen->measured_blocks_per_sm,
                           seen->measured_concurrent_blocks);
    return OCCPLAN_OK;
}

static const char *as_settings(trial *t, const occplan_launch *launch)
{
    const char *settings = "";
    char value[48];
    for (size_t i = 0; occplan_launch_key(i); i++)
        if (occplan_launch_get(launch, occplan_launch_key(i), value, sizeof value))
            settings = doc_text(t->texts, "%s%s%s=%s", settings, *settings ? "," : "",
                                occplan_launch_key(i), value);
    return settings;
}

static occplan_status try_pair(cli *c, trial *t, uint64_t index)
{
    for (size_t i = 0; index == 0 && i < KERNEL_POOL; i++)
        t->kernels[i] = random_kernel(t->random);
    occplan_launch pair[2];
    for (size_t i = 0; i < 2; i++)
        pair[i] = random_plain_launch(t->random, t->gpu,
                                      t->kernels[g_rand_int_range(t->random, 0, KERNEL_POOL)]);
    occplan_residency alone = OCCPLAN_RESIDENCY_INIT;
    TRY(occplan_compute_residency(t->gpu, &pair[0], &alone, c->error));
    int per_sm = g_rand_int_range(t->random, 0, 4)
                     ? 1
                     : g_rand_int_range(t->random, 1, (int)alone.blocks_per_sm + 1);
    pair[0].grid.x = (uint32_t)per_sm * occplan_gpu_describe(t->gpu)->sms;

    g_autoptr(occplan_trace) first = NULL;
    g_autoptr(occplan_trace) second = NULL;
    g_autoptr(occplan_corun) predicted = NULL;
    TRY(occplan_device_probe_pair(t->device, &pair[0], &pair[1], &first, &second, c->error));
    if (occplan_trace_summarize(first)->disturbed || occplan_trace_summarize(second)->disturbed) {
        t->disturbed++;
        return OCCPLAN_OK;
    }
    TRY(occplan_plan_corun(t->gpu, first->launch, second->launch, &predicted, c->error));
    uint32_t measured = occplan_measured_corun(first, second);
    if (measured != predicted->second_blocks_per_sm)
        g_ptr_array_add(t->mismatches,
                        g_strdup_printf("occplan corun --probe --first %s --second %s",
                                        as_settings(t, &pair[0]), as_settings(t, &pair[1])));
    record(t, first->launch);
    g_string_append_printf(t->csv, "%u,", pair[0].grid.x);
    record(t, second->launch);
    g_string_append_printf(t->csv, "%u\n", measured);
    return OCCPLAN_OK;
}

typedef verify_result answer;

static void clear(void *data)
{
    answer *a = data;
    occplan_gpu_free((occplan_gpu *)a->gpu);
    g_strfreev(a->mismatches);
}

static occplan_status run(cli *c, result *r)
{
    bool pairs = flag(c, "pairs");
    uint64_t count = 200;
    uint64_t seed = 1;
    if (pairs)
        TRY(refuse_flags(c, (const char *[]){"launches", NULL}, "give either that or --pairs"));
    TRY(flag_count(c, pairs ? "pairs" : "launches", 1, 1000000, &count));
    TRY(flag_count(c, "seed", 0, UINT32_MAX, &seed));
    g_autoptr(occplan_device) device = NULL;
    TRY(open_device(c, &device));
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)seed);
    g_autoptr(GPtrArray) mismatches = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) csv =
        g_string_new(pairs ? "first_threads,first_regs,first_static_smem,first_smem,first_carveout,"
                             "first_barriers,first_grid,"
                             "second_threads,second_regs,second_static_smem,second_smem,second_"
                             "carveout,second_barriers,measured\n"
                           : "threads,regs,static_smem,smem,carveout,barriers,cluster,cluster_"
                             "policy,no_opt_in,runtime_api,measured,measured_blocks\n");
    g_autoptr(document) texts = doc_new(FORMAT_TEXT);
    trial t = {.device = device,
               .texts = texts,
               .gpu = occplan_device_gpu(device),
               .random = random,
               .csv = csv,
               .mismatches = mismatches};
    for (uint64_t i = 0; i < count; i++) {
        TRY((pairs ? try_pair : try_launch)(c, &t, i));
        show_progress("probing", i + 1, count);
    }
    r->no = mismatches->len || t.disturbed == count;
    g_ptr_array_add(mismatches, NULL);
    *(answer *)r->answer = (answer){occplan_gpu_copy(t.gpu),
                                    pairs,
                                    seed,
                                    count - t.disturbed,
                                    t.refused,
                                    t.disturbed,
                                    t.api_mismatches,
                                    g_strdupv((char **)mismatches->pdata),
                                    mismatches->len - 1};
    return flag(c, "save") ? occplan_write_file(flag(c, "save"), csv->str, csv->len, c->error)
                           : OCCPLAN_OK;
}

static json_t *json(const void *data)
{
    return json_of_verification(data);
}

static void report(document *doc, const void *data)
{
    report_verification(doc, data);
}

/* clang-format off */
static const option own_options[] = {
    {"Measuring", "launches", "N", "how many random launches to try (the default is 200)"},
    {NULL, "pairs", "N", "try N random pairs of kernels instead, to test corun"},
    {NULL, "seed", "N", "the same seed gives the same launches"},
    {NULL, "save", "FILE.csv", "save every launch and its result"},
    {0},
};

const command verify_command = {
    .name = "verify",
    .summary = "test occplan's predictions against random launches on the GPU",
    .examples =
        "  occplan verify --launches 200 --seed 1\n",
    .options = {gpu_options, own_options, output_options},
    .answer_size = sizeof(answer),
    .run = run,
    .clear = clear,
    .report = report,
    .json = json,
};
/* clang-format on */
