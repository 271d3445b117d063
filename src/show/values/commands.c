/* What only the command gives. */
#include "show/values/values.h"

#include <sys/wait.h>

RECORD(Plans, plan_list, "What `plan` and `matmul` give with no GPU named or present.")
{
    INCLUDE(Versioned, r);
    LIST(plans, planned, r->count, r->items[i],
         "A plan on each common GPU; from `matmul`, a MatmulPlan.");
    MAYBE_INCLUDE(Origin, r->items[0]->origin);
}

RECORD(BatchRow, json_row, "One of the `plans` that `batch` gives.")
{
    const batch_row *row = r->row;
    const planned plan = {.gpu = row->gpu, .plan = row->plan};
    json_t *input = json_object();
    for (size_t i = 0; r->keys[i] && i < row->input->count; i++)
        json_object_set_new(input, r->keys[i], occplan_json_string(row->input->fields[i]));
    MAYBE_INCLUDE(PlanRecord, row->plan ? &plan : NULL);
    VALUE(input, tree, input, "The row's own cells, by column.");
    MAYBE(error, text, row->problem, "Why it has no plan.");
}

RECORD(PairProbe, kernel_pair, "What the GPU did with two kernels.")
{
    VALUE(corun, flag, r->measured > 0, "Whether they shared an SM.");
    VALUE(second_blocks_per_sm, count, r->measured, "Blocks of the second beside the first.");
}

RECORD(ProbedCorun, kernel_pair, "What `corun --probe` gives.")
{
    INCLUDE(Corun, r);
    if (r->measured < 0)
        return;
    VALUE(measured, PairProbe, r, "What was seen.");
    VALUE(agrees, flag, r->agrees, "Whether that was predicted.");
}

RECORD(GpuList, gpu_listing, "What `gpus` gives.")
{
    INCLUDE(Versioned, r);
    LIST(gpus, GpuInfo, r->gpus->len, occplan_gpu_describe(r->gpus->pdata[i]), "Those that match.");
}

RECORD(TracedLaunch, planned, "The launch of `--trace-kernel`.")
{
    const occplan_trace_summary *seen = occplan_trace_summarize(r->trace);
    const int64_t counts[] = {seen->measured_blocks_per_sm,
                              (int64_t)seen->measured_concurrent_blocks};
    INCLUDE(Explanation, r);
    MAYBE(kernel, text, r->trace->kernel, AS_USUAL);
    VALUE(measured, Counts, counts, "What was counted.");
    MAYBE(microseconds, microseconds,
          rounded((double)(seen->last_end_ns - seen->first_start_ns) / 1e3), "Its time.");
    MAYBE(untraced_microseconds, microseconds, rounded((double)r->trace->untraced_ns / 1e3),
          "Its time without tracing.");
}

RECORD(Run, inspection, "What `run` gives.")
{
    bool exited = WIFEXITED(r->ending);
    INCLUDE(Inspection, r);
    MAYBE(exit_status, count, exited ? WEXITSTATUS(r->ending) : -1, "The program's exit status.");
    MAYBE(signal, count, exited ? -1 : WTERMSIG(r->ending), "The signal that ended it.");
    if (r->traces)
        MAYBE(trace, TracedLaunch, r->traced, "The traced launch.");
}

RECORD(Verification, verification, "What `verify` gives.")
{
    INCLUDE(OnGpu, r->gpu);
    if (r->pairs)
        MAYBE(pairs, count, (int64_t)r->count, "The pairs that were judged.");
    else
        MAYBE(launches, count, (int64_t)r->count, "The launches that were judged.");
    VALUE(seed, count, (int64_t)r->seed, "What repeats them.");
    VALUE(model_mismatches, count, r->mismatches->len, "How many the model got wrong.");
    MAYBE(api_mismatches, count, r->pairs ? -1 : (int64_t)r->api_mismatches,
          "How many CUDA's occupancy API got wrong.");
    VALUE(refused, count, (int64_t)r->refused, "How many CUDA refused.");
    VALUE(disturbed, count, (int64_t)r->disturbed, "How many more were interrupted.");
    LIST(mismatches, text, r->mismatches->len, r->mismatches->pdata[i],
         "Commands that repeat them.");
}

RECORD(Timing, occplan_timing, "One point of a sweep.")
{
    VALUE(blocks, count, (int64_t)r->blocks, AS_USUAL);
    MAYBE(microseconds, microseconds, rounded(r->time), "Its time.");
}

RECORD(Workload, swept_workload, "One test kernel of a sweep.")
{
    const occplan_timings *t = r->timings;
    VALUE(workload, text, r->workload, "Its name.");
    VALUE(concurrent_blocks, count, (int64_t)r->run->plan->residency->concurrent_blocks, AS_USUAL);
    LIST(steps_after, count, t->step_count, (int64_t)t->points[t->steps[i]].blocks,
         "The grids after which the time steps up.");
    MAYBE(one_sm_microseconds, microseconds, rounded((double)r->alone_ns / 1e3),
          "One block alone.");
    MAYBE(two_tpcs_microseconds, microseconds, rounded((double)r->other_tpc_ns / 1e3),
          "Two blocks in different TPCs.");
    MAYBE(one_tpc_microseconds, microseconds, rounded((double)r->same_tpc_ns / 1e3),
          "Two blocks in one TPC.");
    MAYBE(relative_error, amount, rounded(r->error), "The matmul's, against the CPU.");
    VALUE(findings, findings, r->run->plan->findings, AS_USUAL);
    LIST(timings, Timing, t->count, &t->points[i], "The time of each grid.");
}

RECORD(Sweep, sweep, "What `sweep` gives.")
{
    INCLUDE(OnGpu, r->workloads->run->gpu);
    LIST(workloads, Workload, r->count, &r->workloads[i], "Each that was timed.");
    MAYBE_INCLUDE(Origin, r->workloads->run->origin);
}

RECORD(UnitRate, unit_rate, "The speed of one arithmetic unit.")
{
    MAYBE(peak_fma_per_clock, count, r->peak, "Published multiply-adds for each clock and SM.");
    MAYBE(peak_tops, amount, rounded(r->peak_tera_operations),
          "The GPU's tera-operations a second.");
    MAYBE(measured_fma_per_clock, amount, rounded(r->measured), "Measured multiply-adds.");
}

RECORD(UnitRates, unit_rate, "The arithmetic units.")
{
    VALUE(fp32, UnitRate, &r[OCCPLAN_RATE_FP32], "FP32 cores.");
    VALUE(fp16, UnitRate, &r[OCCPLAN_RATE_FP16], "Packed FP16.");
    VALUE(tensor_fp16_acc16, UnitRate, &r[OCCPLAN_RATE_TENSOR_FP16_ACC16], "With fp16 sums.");
    VALUE(tensor_fp16_acc32, UnitRate, &r[OCCPLAN_RATE_TENSOR_FP16_ACC32], "With fp32 sums.");
    VALUE(tensor_tf32, UnitRate, &r[OCCPLAN_RATE_TENSOR_TF32], "On tf32.");
    VALUE(tensor_int8, UnitRate, &r[OCCPLAN_RATE_TENSOR_INT8], "On int8.");
    VALUE(tensor_fp8, UnitRate, &r[OCCPLAN_RATE_TENSOR_FP8], "On fp8.");
}

RECORD(ByMixing, double, "A figure for each way to mix two units' work.")
{
    VALUE(one_warp, real, r[MIX_INTERLEAVED], "Within each warp.");
    VALUE(split_by_warp, real, r[MIX_BY_WARP], "In different warps.");
    VALUE(two_kernels, real, r[MIX_TWO_KERNELS], "In different kernels.");
}

RECORD(Mix, mixed_units, "Two units at work together.")
{
    LIST(units, text, 2, r->names[i], "Their names.");
    LIST(instructions, count, 2, r->measured->instructions[i], "The ratio of their instructions.");
    LIST(cycles_alone, real, 2, r->measured->alone_cycles[i], "The time of each alone.");
    VALUE(cycles_together, ByMixing, r->measured->together_cycles, "The time of both.");
    VALUE(overlap, ByMixing, r->overlap, "0 when the times add up, 1 when the shorter is hidden.");
}

RECORD(Pipes, pipes, "What `pipes` gives.")
{
    INCLUDE(OnGpu, r->gpu);
    VALUE(measured, flag, r->measured, "Whether a GPU was measured.");
    VALUE(rates, UnitRates, r->rates, "Each unit alone.");
    LIST(mixes, Mix, r->mix_count, &r->mixes[i], "Pairs of them.");
}
