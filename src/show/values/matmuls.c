/* What planning and ranking matmuls give. */
#include "show/values/values.h"

#include "matmul/matmul.h"

RECORD(Tiling, occplan_matmul_config, "One config of a matmul.")
{
    MAIN(block_m, block_n, block_k, num_warps, num_stages);
    VALUE(block_m, count, r->block_m, "Rows of the output tile.");
    VALUE(block_n, count, r->block_n, "Columns of the output tile.");
    VALUE(block_k, count, r->block_k, "The depth of one step.");
    MAYBE(num_warps, count, known(r->num_warps), "Warps in a block, unless the style chooses.");
    MAYBE(num_stages, count, known(r->num_stages), "Pipeline stages, unless the style chooses.");
    VALUE(skew, bytes, r->skew, "Padding after each row in shared memory.");
    VALUE(split_k, count, MAX(r->split_k, 1), "Blocks that share the depth of one tile.");
    LIST(cluster, count, 2, MAX(i ? r->cluster_n : r->cluster_m, 1), "Its blocks along M and N.");
}

typedef struct {
    const occplan_matmul_rank *rank;
    const occplan_matmul_config *configs;
} ranked;

RECORD(RankedConfig, ranked, "A config, and how it is expected to do.")
{
    const occplan_matmul_rank *rank = r->rank;
    MAIN(block_m, block_n, block_k, num_warps, num_stages, smem, launchable, microseconds);
    INCLUDE(Tiling, &r->configs[rank->index]);
    VALUE(index, count, rank->index, "Its place among the configs that were given.");
    VALUE(smem, bytes, (int64_t)rank->smem, "Its shared memory.");
    VALUE(launchable, flag, rank->launchable, "Whether it is expected to launch.");
    VALUE(impossible, flag, rank->impossible,
          "Whether it cannot, whatever the estimates got wrong.");
    VALUE(blocks_per_sm, count, rank->blocks_per_sm, AS_USUAL);
    VALUE(spill_risk, text, spill_risk_names[rank->spill_risk], "How likely it is to spill.");
    MAYBE(microseconds, microseconds, rounded(rank->microseconds), "Its estimated time.");
}

GROUP(OfProblem, occplan_matmul, "What is multiplied.")
{
    uint32_t dtype = r->dtype ? r->dtype : OCCPLAN_FP16;
    const uint32_t shape[] = {r->m, r->n, r->k};
    VALUE(style, text, occplan_matmul_style_name(r->style),
          "The kind of kernel, such as 'triton'.");
    VALUE(dtype, text, occplan_dtype_name(dtype), "The type of A.");
    VALUE(b_dtype, text, occplan_dtype_name(r->b_dtype ? r->b_dtype : dtype), "The type of B.");
    VALUE(layout, text, occplan_layout_name(r->layout), "How A and B lie, such as 'rc'.");
    VALUE(loads, text, occplan_loads_name(r->loads), "How tiles are loaded.");
    VALUE(persistent, flag, r->persistent, "Whether a block goes on to further tiles.");
    VALUE(cache, text, occplan_cache_name(r->cache), "Whether L2 is taken to be warm or cold.");
    MAYBE_LIST(shape, count, r->m ? 3 : -1, shape[i], "M, N and K.");
}

RECORD(SmemBreakdown, occplan_matmul_plan, "What a matmul's shared memory holds.")
{
    VALUE(operands, bytes, (int64_t)r->smem_operands, "The tiles of A and B, over all stages.");
    VALUE(epilogue, bytes, (int64_t)r->smem_epilogue, "The output on its way out.");
    VALUE(barriers, bytes, (int64_t)r->smem_barriers, "The pipeline's barriers.");
    VALUE(epilogue_reuses_operands, flag, r->smem_is_shared, "Whether the first two share room.");
}

RECORD(MatmulPlan, planned, "What `matmul` gives for one config.")
{
    const occplan_matmul_plan *m = r->matmul;
    MAIN(gpu, launchable, blocks_per_sm, smem, regs, microseconds);
    INCLUDE(PlanRecord, r);
    INCLUDE(OfProblem, m->matmul);
    VALUE(config, Tiling, m->config, "The config, with its defaults filled in.");
    VALUE(smem, bytes, (int64_t)m->smem, "Its shared memory.");
    VALUE(smem_breakdown, SmemBreakdown, m, "What that holds.");
    VALUE(smem_estimated, flag, m->smem_estimated, "Whether `smem` is an estimate.");
    VALUE(regs, count, m->regs, AS_USUAL);
    VALUE(regs_estimated, flag, !m->config->regs, "Whether `regs` is an estimate.");
    VALUE(spill_risk, text, spill_risk_names[m->spill_risk], "How likely it is to spill.");
    VALUE(tmem_columns, count, m->tmem_columns, AS_USUAL);
    MAYBE(
        blocks, count, known(m->blocks),
        "Blocks in the grid. This and the next five need a shape, and a config that can be built.");
    MAYBE(tile_waste, share, m->blocks ? m->tile_waste : -1, "The work outside the matrices.");
    MAYBE(wave_waste, share, r->plan->residency->waves > 0 ? m->wave_waste : -1,
          "The block slots that the last wave leaves idle.");
    MAYBE(microseconds, microseconds, rounded(m->microseconds), "The estimated time.");
    MAYBE(tensor_instructions, count, m->blocks ? (int64_t)m->tensor_instructions : -1,
          "Tensor-core instructions in the whole launch.");
    MAYBE(tensor_instructions_sum, text, m->tensor_instructions_sum, "How that count comes about.");
    LIST(alternatives, Tiling, m->alternative_count, &m->alternatives[i],
         "The nearest configs that fit, when this one does not.");
}

RECORD(Ranking, ranking, "What `matmul` gives without a tile: configs by their estimated time.")
{
    const occplan_finding *caveat = occplan_findings_at(r->findings, 0);
    ranked one = {NULL, r->configs};
    MAIN(gpu, shape, dtype, configs);
    INCLUDE(OnGpu, r->gpu);
    INCLUDE(OfProblem, &r->matmul);
    LIST(configs, RankedConfig, r->shown, (one.rank = &r->ranks[i], &one),
         "The best first. The next four are chosen to differ, and the rest are by time.");
    MAYBE(caveat, text, caveat ? caveat->message : NULL, "Why the order is in doubt.");
    VALUE(findings, findings, r->findings, "The caveat, as a finding.");
}
