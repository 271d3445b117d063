#include "show/reports/reports.h"

#include "matmul/matmul.h"

static const char *config_flags(document *doc, const occplan_matmul_config *config)
{
    const char *flags =
        doc_text(doc, "--tile %ux%ux%u", config->block_m, config->block_n, config->block_k);
    const struct {
        const char *name;
        uint32_t value, usual;
    } others[] = {{"warps", config->num_warps, 0},
                  {"stages", config->num_stages, 0},
                  {"skew", config->skew, 0},
                  {"split-k", config->split_k, 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (others[i].value > others[i].usual)
            flags = doc_text(doc, "%s --%s %u", flags, others[i].name, others[i].value);
    if (MAX(config->cluster_m, config->cluster_n) > 1)
        flags = doc_text(doc, "%s --cluster %ux%u", flags, MAX(config->cluster_m, 1),
                         MAX(config->cluster_n, 1));
    return flags;
}

static const char *problem_phrase(document *doc, const occplan_matmul *matmul)
{
    uint32_t dtype = matmul->dtype ? matmul->dtype : OCCPLAN_FP16;
    const char *phrase = doc_text(doc, "%s, %s", occplan_matmul_style_name(matmul->style),
                                  occplan_dtype_name(dtype));
    if (matmul->b_dtype && matmul->b_dtype != dtype)
        phrase = doc_text(doc, "%s by %s", phrase, occplan_dtype_name(matmul->b_dtype));
    if (matmul->layout)
        phrase = doc_text(doc, "%s, layout %s", phrase, occplan_layout_name(matmul->layout));
    if (matmul->m)
        phrase = doc_text(doc, "%s, %ux%ux%u", phrase, matmul->m, matmul->n, matmul->k);
    return doc_text(doc, "%s%s%s%s", phrase, matmul->loads ? ", TMA" : "",
                    matmul->persistent ? ", persistent" : "", matmul->cache ? ", cold L2" : "");
}

static void report_needs(document *doc, const occplan_matmul_plan *plan)
{
    const char *barriers = plan->smem_barriers
                               ? doc_text(doc, " + %" PRIu64 " for barriers", plan->smem_barriers)
                               : "";
    doc_heading(doc, "The config: %s, %s", problem_phrase(doc, plan->matmul),
                config_flags(doc, plan->config));
    if (plan->config->smem)
        doc_item(doc, NULL, "Shared memory: %" PRIu64 " B, as given.", plan->smem);
    else
        doc_item(doc, NULL,
                 "Shared memory: %s%" PRIu64 " B = %" PRIu64 " for operands%s%s %" PRIu64
                 " for the output%s.",
                 plan->smem_estimated ? "about " : "", plan->smem, plan->smem_operands, barriers,
                 plan->smem_is_shared ? ", or" : " +", plan->smem_epilogue,
                 plan->smem_is_shared ? " if that is more" : "");
    doc_item(doc, NULL, "Registers: %s%u for each of %u threads; spills are %s.",
             plan->config->regs ? "" : "about ", plan->regs, plan->threads,
             spill_risk_names[plan->spill_risk]);
    if (plan->tmem_columns)
        doc_item(doc, NULL, "Tensor memory: %u columns.", plan->tmem_columns);
    if (plan->blocks)
        doc_item(
            doc, NULL, "Blocks: %" PRIu64 ". Padding wastes %.0f%% of the work%s.", plan->blocks,
            100 * plan->tile_waste,
            plan->plan->residency->waves > 0
                ? doc_text(doc, ", and the last wave %.0f%% of the slots", 100 * plan->wave_waste)
                : "");
    if (plan->tensor_instructions)
        doc_item(doc, NULL, "Tensor instructions: %" PRIu64 " = %s.", plan->tensor_instructions,
                 plan->tensor_instructions_sum);
    if (plan->microseconds > 0)
        doc_item(doc, NULL, "Time: about %.1f us, by the model.", plan->microseconds);
}

void report_matmul(document *doc, const planned *p)
{
    const occplan_gpu *gpu = p->gpu;
    const occplan_matmul_plan *plan = p->matmul;
    const occplan_finding *refusal = occplan_matmul_refusal(plan);
    if (!refusal) {
        bool guessed = !plan->config->regs && plan->launchable &&
                       plan->plan->residency->limiters >> OCCPLAN_REGISTERS & 1;
        report_answer(doc, gpu, plan->plan, guessed ? " (the registers are an estimate)" : "");
        report_needs(doc, plan);
        report_resources(doc, gpu, plan->plan);
    } else {
        doc_headline(doc, TONE_BAD, "Cannot be built. %s", refusal->message);
        doc_paragraph(doc, "On %s: %s, %s", phrase_gpu(doc, gpu), problem_phrase(doc, plan->matmul),
                      config_flags(doc, plan->config));
    }
    if (plan->alternative_count)
        doc_heading(doc, "The nearest configs that fit");
    for (size_t i = 0; i < plan->alternative_count; i++)
        doc_item(doc, NULL, "%s", config_flags(doc, &plan->alternatives[i]));
    if (refusal)
        return;
    doc_findings(doc, "Notes on the config", plan->findings);
    doc_findings(doc, "Notes on the launch", plan->plan->findings);
    uint32_t sms = occplan_gpu_describe(gpu)->sms;
    if (plan->launchable && sms)
        doc_paragraph(doc,
                      "If the time doubles before %" PRIu64
                      " blocks, for example after %u, `occplan "
                      "explain %s --observed-blocks %u` with this GPU names the causes.",
                      plan->plan->residency->concurrent_blocks, sms / 2,
                      phrase_launch(doc, plan->plan->launch), sms / 2);
    report_plan_figures(doc, p);
}

void report_ranking(document *doc, const ranking *r)
{
    size_t launchable = 0;
    while (launchable < r->count && r->ranks[launchable].launchable)
        launchable++;
    if (launchable)
        doc_headline(doc, TONE_GOOD, "Try %s first",
                     config_flags(doc, &r->configs[r->ranks->index]));
    else
        doc_headline(doc, TONE_BAD, "No config can launch; give one as --tile to see why");
    doc_paragraph(doc, "On %s: %s. %zu of %zu configs can launch. Times are estimates.",
                  phrase_gpu(doc, r->gpu), problem_phrase(doc, &r->matmul), launchable, r->count);
    if (occplan_findings_at(r->findings, 0))
        doc_paragraph(doc, "%s", occplan_findings_at(r->findings, 0)->message);
    doc_table *table = doc_new_table(doc, "rlrrrl", "|Config|Smem|Per SM|Time, us|");
    for (size_t i = 0; i < r->shown; i++) {
        const occplan_matmul_rank *rank = &r->ranks[i];
        table_cell(table, "%zu", i + 1);
        table_cell(table, "%s", config_flags(doc, &r->configs[rank->index]));
        table_cell(table, "%" PRIu64, rank->smem);
        table_cell(table, "%u", rank->blocks_per_sm);
        table_cell(table, "%s", rank->launchable ? doc_text(doc, "%.1f", rank->microseconds) : "-");
        table_cell(table, "%s",
                   !rank->launchable ? "cannot launch"
                   : rank->spill_risk
                       ? doc_text(doc, "spills %s", spill_risk_names[rank->spill_risk])
                       : "");
        table_tone(table, rank->launchable ? TONE_PLAIN : TONE_BAD);
    }
    for (size_t i = 1; i < MIN(r->shown, launchable); i++)
        if (r->ranks[i].microseconds < r->ranks[i - 1].microseconds) {
            doc_paragraph(doc, "The first five are chosen to differ from each other, so they are "
                               "not sorted by time.");
            break;
        }
    if (r->shown > launchable && launchable)
        doc_paragraph(doc, "To see why one cannot launch, give it as --tile.");
    if (r->shown < r->count)
        doc_paragraph(doc, "For more, add --top N.");
}
