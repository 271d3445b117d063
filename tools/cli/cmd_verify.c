/* Random probes against the model. */
#include "cli.h"
#include "random_launch.h"

/* Compiling a kernel takes far longer than probing it. */
enum {
    LAUNCHES_PER_KERNEL = 20,
    KERNEL_POOL = 48,
    MISMATCHES_SHOWN = 20
};

typedef struct {
    occplan_device *device;
    const occplan_gpu *gpu;
    GRand *random;
    GString *csv;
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
           phrase_launch(c->doc, &launch));
    const occplan_trace_summary *seen = occplan_trace_summarize(trace);
    t->disturbed += seen->disturbed;
    if (seen->disturbed)
        return OCCPLAN_OK;
    t->refused += trace->launch_error != NULL;
    t->api_mismatches += !api_agrees(trace, seen);
    if (!seen->agrees)
        g_ptr_array_add(t->mismatches,
                        g_strconcat("occplan probe ", phrase_launch(c->doc, &launch), NULL));
    record(t, trace->launch);
    g_string_append_printf(t->csv, "%s,%s,%u,%" PRId64 ",%u,%" PRIu64 "\n",
                           launch.cluster.x ? phrase_count(c->doc, launch.cluster.x) : "",
                           launch.cluster_policy ? "balance" : "spread", launch.no_opt_in,
                           trace->api_blocks_per_sm, seen->measured_blocks_per_sm,
                           seen->measured_concurrent_blocks);
    return OCCPLAN_OK;
}

static const char *as_settings(cli *c, const occplan_launch *launch)
{
    const char *settings = "";
    char value[48];
    for (size_t i = 0; occplan_launch_key(i); i++)
        if (occplan_launch_get(launch, occplan_launch_key(i), value, sizeof value))
            settings = doc_text(c->doc, "%s%s%s=%s", settings, *settings ? "," : "",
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
                                        as_settings(c, &pair[0]), as_settings(c, &pair[1])));
    record(t, first->launch);
    g_string_append_printf(t->csv, "%u,", pair[0].grid.x);
    record(t, second->launch);
    g_string_append_printf(t->csv, "%u\n", measured);
    return OCCPLAN_OK;
}

static void report(cli *c, const trial *t, bool pairs, uint64_t count, uint64_t seed)
{
    const char *what = pairs ? "pairs" : "launches";
    c->answered_no = t->mismatches->len || t->disturbed == count;
    doc_headline(c->doc, c->answered_no ? TONE_BAD : TONE_GOOD,
                 "The model got %u of %" PRIu64 " random %s wrong", t->mismatches->len,
                 count - t->disturbed, what);
    doc_paragraph(c->doc, "On %s, with --seed %" PRIu64 ".", phrase_gpu(c->doc, t->gpu), seed);
    if (!pairs)
        doc_paragraph(c->doc,
                      "CUDA's occupancy API got %" PRIu64 " wrong. CUDA refused %" PRIu64
                      " of the launches.",
                      t->api_mismatches, t->refused);
    if (t->disturbed)
        doc_paragraph(c->doc,
                      "Other work on the GPU interrupted %" PRIu64 " more, which prove nothing.",
                      t->disturbed);
    json_t *mismatches = json_array();
    for (size_t i = 0; i < t->mismatches->len; i++) {
        json_array_append_new(mismatches, json_string(t->mismatches->pdata[i]));
        if (i < MISMATCHES_SHOWN)
            doc_item(c->doc, NULL, "`%s`", (char *)t->mismatches->pdata[i]);
    }
    if (wants_json(c))
        c->json = json_about(t->gpu);
    JSON_SET(c->json, what, json_count((int64_t)(count - t->disturbed)));
    JSON_SET(c->json, "seed", json_count((int64_t)seed));
    JSON_SET(c->json, "model_mismatches", json_count(t->mismatches->len));
    JSON_SET(c->json, "api_mismatches", json_count(pairs ? -1 : (int64_t)t->api_mismatches));
    JSON_SET(c->json, "refused", json_count((int64_t)t->refused));
    JSON_SET(c->json, "disturbed", json_count((int64_t)t->disturbed));
    JSON_SET(c->json, "mismatches", mismatches);
}

occplan_status run_verify(cli *c)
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
    trial t = {.device = device,
               .gpu = occplan_device_gpu(device),
               .random = random,
               .csv = csv,
               .mismatches = mismatches};
    for (uint64_t i = 0; i < count; i++) {
        TRY((pairs ? try_pair : try_launch)(c, &t, i));
        show_progress("probing", i + 1, count);
    }
    report(c, &t, pairs, count, seed);
    return flag(c, "save") ? occplan_write_file(flag(c, "save"), csv->str, csv->len, c->error)
                           : OCCPLAN_OK;
}
