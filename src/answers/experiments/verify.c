/* Random probes against the model. */
#include "answers/answers.h"

#include "answers/experiments/experiments.h"
#include "answers/experiments/live.h"
#include "answers/experiments/random_launch.h"
#include "launch/writing.h"
#include "support/file.h"

/* Compiling a kernel takes far longer than probing it. */
enum {
    LAUNCHES_PER_KERNEL = 20,
    KERNEL_POOL = 48
};

typedef struct {
    occplan_device *device;
    GRand *random;
    GString *csv;
    occplan_launch kernels[KERNEL_POOL];
    verification *result;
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

static occplan_status try_launch(question *q, trial *t, uint64_t index)
{
    if (index % LAUNCHES_PER_KERNEL == 0)
        t->kernels[0] = random_kernel(t->random);
    occplan_launch launch =
        random_launch(t->random, occplan_gpu_describe(t->result->gpu)->arch, t->kernels[0]);
    g_autoptr(occplan_trace) trace = NULL;
    g_autofree char *flags = occplan_launch_to_flags(&launch);
    TRY_AT(occplan_device_probe(t->device, &launch, &trace, q->error), q->error, "%s", flags);
    const occplan_trace_summary *seen = occplan_trace_summarize(trace);
    t->result->disturbed += seen->disturbed;
    if (seen->disturbed)
        return OCCPLAN_OK;
    t->result->refused += trace->launch_error != NULL;
    t->result->api_mismatches += !api_agrees(trace, seen);
    if (!seen->agrees)
        g_ptr_array_add(t->result->mismatches, g_strconcat("occplan probe ", flags, NULL));
    record(t, trace->launch);
    if (launch.cluster.x)
        g_string_append_printf(t->csv, "%u", launch.cluster.x);
    g_string_append_printf(t->csv, ",%s,%u,%" PRId64 ",%u,%" PRIu64 "\n",
                           launch.cluster_policy ? "balance" : "spread", launch.no_opt_in,
                           trace->api_blocks_per_sm, seen->measured_blocks_per_sm,
                           seen->measured_concurrent_blocks);
    return OCCPLAN_OK;
}

static char *pair_command(const occplan_launch pair[2])
{
    GString *command = g_string_new("occplan corun --probe");
    char value[48];
    for (size_t k = 0; k < 2; k++) {
        const char *before = k ? " --second " : " --first ";
        for (size_t i = 0; occplan_launch_key(i); i++)
            if (occplan_launch_get(&pair[k], occplan_launch_key(i), value, sizeof value)) {
                g_string_append_printf(command, "%s%s=%s", before, occplan_launch_key(i), value);
                before = ",";
            }
    }
    return g_string_free(command, FALSE);
}

static occplan_status try_pair(question *q, trial *t, uint64_t index)
{
    for (size_t i = 0; index == 0 && i < KERNEL_POOL; i++)
        t->kernels[i] = random_kernel(t->random);
    occplan_launch pair[2];
    for (size_t i = 0; i < 2; i++)
        pair[i] = random_plain_launch(t->random, t->result->gpu,
                                      t->kernels[g_rand_int_range(t->random, 0, KERNEL_POOL)]);
    occplan_residency alone = OCCPLAN_RESIDENCY_INIT;
    TRY(occplan_compute_residency(t->result->gpu, &pair[0], &alone, q->error));
    int per_sm = g_rand_int_range(t->random, 0, 4)
                     ? 1
                     : g_rand_int_range(t->random, 1, (int)alone.blocks_per_sm + 1);
    pair[0].grid.x = (uint32_t)per_sm * occplan_gpu_describe(t->result->gpu)->sms;

    g_autoptr(occplan_trace) first = NULL;
    g_autoptr(occplan_trace) second = NULL;
    g_autoptr(occplan_corun) predicted = NULL;
    TRY(occplan_device_probe_pair(t->device, &pair[0], &pair[1], &first, &second, q->error));
    if (occplan_trace_summarize(first)->disturbed || occplan_trace_summarize(second)->disturbed) {
        t->result->disturbed++;
        return OCCPLAN_OK;
    }
    TRY(occplan_plan_corun(t->result->gpu, first->launch, second->launch, &predicted, q->error));
    uint32_t measured = occplan_measured_corun(first, second);
    if (measured != predicted->second_blocks_per_sm)
        g_ptr_array_add(t->result->mismatches, pair_command(pair));
    record(t, first->launch);
    g_string_append_printf(t->csv, "%u,", pair[0].grid.x);
    record(t, second->launch);
    g_string_append_printf(t->csv, "%u\n", measured);
    return OCCPLAN_OK;
}

occplan_status ask_verify(question *q, answer *a)
{
    bool pairs = flag(q, "pairs");
    uint64_t count = 200;
    uint64_t seed = 1;
    if (pairs)
        TRY(refuse_flags(q, NAMES("launches"), "give either that or --pairs"));
    TRY(flag_count(q, pairs ? "pairs" : "launches", 1, 1000000, &count));
    TRY(flag_count(q, "seed", 0, UINT32_MAX, &seed));
    g_autoptr(occplan_device) device = NULL;
    TRY(open_device(q, &device));
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)seed);
    g_autoptr(GString) csv =
        g_string_new(pairs ? "first_threads,first_regs,first_static_smem,first_smem,first_carveout,"
                             "first_barriers,first_grid,"
                             "second_threads,second_regs,second_static_smem,second_smem,second_"
                             "carveout,second_barriers,measured\n"
                           : "threads,regs,static_smem,smem,carveout,barriers,cluster,cluster_"
                             "policy,no_opt_in,runtime_api,measured,measured_blocks\n");
    verification result = {
        .gpu = KEEP(q, occplan_gpu_copy(occplan_device_gpu(device)), occplan_gpu_free),
        .pairs = pairs,
        .seed = seed,
        .mismatches = KEEP(q, g_ptr_array_new_with_free_func(g_free), g_ptr_array_unref)};
    trial t = {.device = device, .random = random, .csv = csv, .result = &result};
    for (uint64_t i = 0; i < count; i++) {
        TRY((pairs ? try_pair : try_launch)(q, &t, i));
        q->progress("probing", i + 1, count);
    }
    result.count = count - result.disturbed;
    *a = (answer){KEEP_COPY(q, result), .no = result.mismatches->len || !result.count};
    return flag(q, "save") ? occplan_write_file(flag(q, "save"), csv->str, csv->len, q->error)
                           : OCCPLAN_OK;
}
