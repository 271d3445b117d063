/* What planning one launch gives. */
#include "show/values/values.h"

#include "launch/writing.h"

GROUP(Versioned, void, "What every answer starts with.")
{
    (void)r;
    VALUE(schema, count, 1, "The version of this layout, now 1.");
}

RECORD(Finding, occplan_finding, "A cause, a refusal or a remark, and how sure it is.")
{
    MAIN(code, confidence, message);
    VALUE(code, text, r->code, "A permanent name, such as 'wave_tail', listed in findings.md.");
    VALUE(message, text, r->message, "What was found.");
    VALUE(confidence, text, occplan_confidence_name(r->confidence),
          "'certain', 'measured', 'likely' or 'possible'.");
    MAYBE(evidence, text, r->evidence, "What it rests on.");
    MAYBE(experiment, text, r->experiment, "What would settle it.");
    MAYBE(fix, text, r->fix, "What to change.");
    MAYBE(cuda_error, text, r->cuda_error, "What CUDA or the compiler says when it refuses.");
}

void put_findings(json_writer *w, const occplan_findings *v)
{
    for (json_list list = json_open_list(w, v->items->len); json_next(w, &list);)
        put_Finding(w, v->items->pdata[list.index]);
}

void put_limiters(json_writer *w, uint32_t v)
{
    for (json_list list = json_open_list(w, __builtin_popcount(v)); json_next(w, &list); v &= v - 1)
        put_text(w, occplan_resource_name((occplan_resource)__builtin_ctz(v)));
}

static KIND(limit, uint32_t, "int", "")
{
    put_count(w, v == OCCPLAN_UNLIMITED ? -1 : (int64_t)v);
}

RECORD(Limits, uint32_t, "The blocks per SM that each resource allows. Null stands for no limit.")
{
    MAYBE(warps, limit, r[OCCPLAN_WARPS], "By warp slots.");
    MAYBE(registers, limit, r[OCCPLAN_REGISTERS], "By registers.");
    MAYBE(shared_memory, limit, r[OCCPLAN_SHARED_MEMORY], "By shared memory.");
    MAYBE(blocks, limit, r[OCCPLAN_BLOCKS], "By block slots.");
    MAYBE(barriers, limit, r[OCCPLAN_BARRIERS], "By named barriers.");
    MAYBE(cluster, limit, r[OCCPLAN_CLUSTER], "By what a cluster launch may use.");
    MAYBE(tensor_memory, limit, r[OCCPLAN_TENSOR_MEMORY], "By tensor memory.");
}

/* clang-format off */
KEYWORDS(LaunchFigures, "A launch, with its flags as keys. Those that have their default are left out.",
    MAYBE(threads, "int | str", , "Threads in a block, such as 256 or '16x16'."),
    MAYBE(regs, count, , AS_USUAL),
    MAYBE(smem, bytes, , AS_USUAL),
    MAYBE(static_smem, bytes, , AS_USUAL),
    MAYBE(smem_per_thread, bytes, , "More dynamic shared memory for each thread."),
    MAYBE(barriers, count, , AS_USUAL),
    MAYBE(carveout, count, , AS_USUAL),
    MAYBE(grid, "int | str", , "Blocks in the grid."),
    MAYBE(cluster, "int | str", , "Blocks in a cluster."),
    MAYBE(cluster_policy, text, , "'balance', unless clusters are spread."),
    MAYBE(cooperative, flag, , "Whether the launch is cooperative."),
    MAYBE(tmem_columns, count, , AS_USUAL),
    MAYBE(launch_bounds, count, , AS_USUAL),
    MAYBE(no_opt_in, flag, , "Whether it lacks the opt-ins for large shared memory and clusters."))
/* clang-format on */

static KIND(launch, const occplan_launch *, "LaunchFigures", "")
{
    json_tree(w, occplan_launch_to_json(v));
}

static KIND(changes, const occplan_gain *, "LaunchFigures", "")
{
    json_t *changes = json_object();
    for (size_t i = 0; i < v->change_count; i++)
        json_object_set_new(changes, v->changes[i].key, json_integer(v->changes[i].to));
    json_tree(w, changes);
}

RECORD(Gain, occplan_gain,
       "A change that puts more warps on an SM, which seldom makes a kernel faster.")
{
    MAIN(changes, blocks_per_sm, occupancy, message);
    VALUE(changes, changes, r, "The new values.");
    VALUE(blocks_per_sm, count, r->blocks_per_sm, AS_USUAL);
    VALUE(occupancy, share, r->occupancy, AS_USUAL);
    VALUE(message, text, r->message, "The change, in words.");
    MAYBE(line, text, r->line, AS_USUAL);
    VALUE(risk, text, r->risk, "What the change may cost.");
}

RECORD(Try, occplan_try, "A change that is worth timing. Values that it does not set are null.")
{
    MAIN(kind, confidence, message);
    VALUE(kind, text, occplan_try_kind_name(r->kind),
          "'more_registers', 'fewer_registers', 'smaller_blocks', 'larger_blocks', 'grid', "
          "'less_smem' or 'carveout'.");
    VALUE(message, text, r->message, "The change, and why.");
    VALUE(confidence, text, occplan_confidence_name(r->confidence), "'likely' or 'possible'.");
    VALUE(evidence, text, r->evidence, "What it did to other kernels.");
    MAYBE(line, text, r->line, AS_USUAL);
    MAYBE(risk, text, r->risk, "What it may break or cost.");
    MAYBE(threads, count, r->threads, AS_USUAL);
    MAYBE(blocks, count, r->blocks, AS_USUAL);
    MAYBE(min_blocks, count, r->min_blocks, AS_USUAL);
    MAYBE(regs, count, r->regs, "The most registers that the compiler may then use.");
    MAYBE(smem, bytes, r->smem, "Dynamic shared memory, or static where there is more of that.");
    MAYBE(carveout, count, r->carveout, AS_USUAL);
}

RECORD(Headroom, occplan_plan, "The most that loses no block. Null when no block fits.")
{
    MAYBE(regs, count, r->headroom_regs, AS_USUAL);
    MAYBE(smem, bytes, r->headroom_smem, AS_USUAL);
}

RECORD(Target, block_target, "What reaches a count of blocks by one change. Null where it cannot.")
{
    VALUE(blocks_per_sm, count, r->blocks, "The count that was asked for.");
    MAYBE(carveout, count, r->carveout, "The least carve-out hint, in percent.");
    MAYBE(smem, bytes, r->smem, "The most dynamic shared memory.");
    MAYBE(regs, count, r->regs, "The most registers per thread.");
    MAYBE(threads, count, r->threads, "The most threads in a block.");
}

GROUP(OnGpu, occplan_gpu, "The GPU that an answer is for.")
{
    const occplan_gpu_info *gpu = occplan_gpu_describe(r);
    INCLUDE(Versioned, r);
    VALUE(gpu, text, gpu->name, "The GPU's name.");
    VALUE(gpu_id, text, gpu->id, AS_USUAL);
    VALUE(arch, text, gpu->arch->name, "Its compute capability, such as '9.0'.");
    MAYBE(sms, count, known(gpu->sms), "Its usable SMs.");
    MAYBE(mig, text, gpu->mig, "Its MIG profile.");
}

GROUP(Origin, kernel_origin, "The kernel that a launch's figures came from.")
{
    VALUE(kernel, text, r->name, AS_USUAL);
    MAYBE(stack, bytes, r->stack_bytes, AS_USUAL);
    MAYBE(spills, bytes, r->spill_bytes, AS_USUAL);
}

GROUP(Planned, planned, "The plan of a launch.")
{
    const occplan_plan *plan = r->plan;
    const occplan_residency *fit = plan->residency;
    INCLUDE(OnGpu, r->gpu);
    VALUE(launch, launch, plan->launch, "The launch that was planned.");
    VALUE(threads, count, known(occplan_dim3_count(plan->launch->threads)), AS_USUAL);
    VALUE(threads_chosen, flag, plan->threads_chosen, AS_USUAL);
    VALUE(launchable, flag, fit->launchable,
          "Whether CUDA accepts it. If not, the first finding says why. If only the grid is wrong, "
          "the counts still hold.");
    VALUE(blocks_per_sm, count, fit->blocks_per_sm, AS_USUAL);
    VALUE(api_blocks_per_sm, count, fit->api_blocks_per_sm,
          "What NVIDIA's occupancy API says, which can differ.");
    MAYBE(concurrent_blocks, count,
          occplan_gpu_describe(r->gpu)->sms ? (int64_t)fit->concurrent_blocks : -1, AS_USUAL);
    VALUE(upper_bound, flag, fit->upper_bound, "Whether that is only a ceiling.");
    VALUE(occupancy, share, fit->occupancy, AS_USUAL);
    VALUE(max_threads_per_block, count, fit->max_threads_per_block,
          "The largest block that registers and launch bounds allow.");
    MAYBE(waves, amount, positive(fit->waves), AS_USUAL);
    VALUE(carveout_bytes, bytes, fit->carveout_bytes, "The SM's shared memory, as configured.");
    VALUE(limits, Limits, fit->limits, "What each resource allows.");
    VALUE(limiters, limiters, fit->limiters, AS_USUAL);
    LIST(tries, Try, plan->try_count, plan->tries[i], "What to time, the most promising first.");
    LIST(gains, Gain, plan->gain_count, plan->gains[i], "Ways to more warps, the smallest first.");
    VALUE(headroom, Headroom, plan, "The most that loses no block.");
    VALUE(findings, findings, plan->findings, AS_USUAL);
    if (r->target)
        MAYBE(target, Target, r->target, "What reaches `target_blocks`.");
    MAYBE_INCLUDE(Origin, r->origin);
}

RECORD(PlanRecord, planned, "What `plan` gives, and what other results hold.")
{
    MAIN(gpu, launchable, blocks_per_sm, concurrent_blocks, occupancy, limiters);
    INCLUDE(Planned, r);
}

RECORD(Corun, kernel_pair, "What `corun` gives: whether a second kernel can join a first on an SM.")
{
    const occplan_corun *c = r->corun;
    MAIN(gpu, corun, first_blocks_per_sm, second_blocks_per_sm, limiters);
    INCLUDE(OnGpu, r->gpu);
    VALUE(corun, flag, c->corun, "Whether any block of the second fits beside the first.");
    VALUE(first_blocks_per_sm, count, c->first_blocks_per_sm, "Blocks of the first on an SM.");
    VALUE(second_blocks_per_sm, count, c->second_blocks_per_sm, "Blocks that fit beside them.");
    VALUE(free_sms, count, c->free_sms, "SMs that the first's grid leaves empty.");
    VALUE(first_carveout_bytes, bytes, c->first_carveout_bytes, "The first's carve-out.");
    VALUE(second_carveout_bytes, bytes, c->second_carveout_bytes, "The second's carve-out.");
    VALUE(limits, Limits, c->limits, "The room that each resource has for the second.");
    VALUE(limiters, limiters, c->limiters, AS_USUAL);
    VALUE(findings, findings, c->findings, AS_USUAL);
}

static KIND(mig_profiles, const occplan_gpu_info *, "Record", "")
{
    json_t *sizes = json_object();
    for (size_t i = 0; i < v->mig_profile_count; i++)
        json_object_set_new(sizes, v->mig_profiles[i].name, json_integer(v->mig_profiles[i].sms));
    json_tree(w, sizes);
}

RECORD(GpuInfo, occplan_gpu_info, "A GPU of the catalog.")
{
    size_t sizes = 0;
    const uint32_t *sm_counts = r->sm_counts ? r->sm_counts : &(const uint32_t){0};
    while (sm_counts[sizes])
        sizes++;
    MAIN(id, name, arch, sms, smem_per_sm);
    VALUE(name, text, r->name, "Its full name.");
    VALUE(id, text, r->id, "Its short name, as `gpu` takes it.");
    LIST(aliases, text, g_strv_length((GStrv)r->aliases), r->aliases[i], "Its other names.");
    VALUE(arch, text, r->arch->name, "Its compute capability.");
    MAYBE(family, text, r->arch->family, "The architecture's name, such as 'Hopper'.");
    MAYBE(sms, count, known(r->sms), "Its SMs.");
    VALUE(max_threads_per_sm, count, r->arch->max_threads_per_sm, "The most threads on an SM.");
    VALUE(max_blocks_per_sm, count, r->arch->max_blocks_per_sm, "The most blocks on an SM.");
    VALUE(smem_per_sm, bytes, r->arch->smem_per_sm, "An SM's shared memory.");
    VALUE(smem_per_block_optin, bytes, r->arch->smem_per_block_optin,
          "The most for a block that opts in.");
    VALUE(mig, mig_profiles, r, "The SM count of each MIG profile.");
    LIST(sm_counts, count, sizes, sm_counts[i], "The sizes that it is sold in, if several.");
}
