#include "show/reports/reports.h"

void report_answer(document *doc, const occplan_gpu *gpu, const occplan_plan *plan,
                   const char *caveat)
{
    const occplan_residency *r = plan->residency;
    const char *in_all = r->concurrent_blocks
                             ? doc_text(doc, ", %s%" PRIu64 " at once",
                                        r->upper_bound ? "at most " : "", r->concurrent_blocks)
                             : "";
    const char *room = doc_text(doc, "%u block%s per SM%s, limited by %s%s", r->blocks_per_sm,
                                occplan_plural(r->blocks_per_sm), in_all,
                                phrase_limiters(doc, r->limiters), caveat);
    uint32_t sms = occplan_gpu_describe(gpu)->sms;
    if (r->launchable && idle_sms_of(gpu, plan))
        doc_headline(doc, TONE_MARKED, "The grid leaves %u of %u SMs idle. There is room for %s",
                     idle_sms_of(gpu, plan), sms, room);
    else if (r->launchable)
        doc_headline(doc, TONE_GOOD, "%s", room);
    else
        doc_headline(doc, TONE_BAD, "Cannot launch. %s",
                     occplan_findings_at(plan->findings, 0)->message);
    doc_paragraph(doc, "On %s with %s", phrase_gpu(doc, gpu), phrase_launch(doc, plan->launch));
    if (!r->launchable)
        return;
    if (plan->threads_chosen)
        doc_paragraph(doc,
                      "No block size was given; a block of %u threads gives the highest occupancy.",
                      plan->launch->threads.x);
    doc_paragraph(doc, "Occupancy is %.0f%%: %" PRIu64 " of %u warps.%s", 100 * r->occupancy,
                  r->blocks_per_sm * r->warps_per_block,
                  occplan_gpu_describe(gpu)->arch->max_threads_per_sm / 32,
                  r->waves > 0 ? doc_text(doc, " The grid takes %.2f waves.", r->waves) : "");
}

void report_tries(document *doc, const occplan_plan *plan)
{
    if (!plan->residency->launchable)
        return;
    doc_heading(doc, "Worth timing");
    for (size_t i = 0; i < plan->try_count; i++) {
        const occplan_try *t = plan->tries[i];
        doc_item(doc, occplan_confidence_name(t->confidence), "%s", t->message);
        if (t->line)
            doc_add(doc, PART_DETAIL, "Write", doc_text(doc, "`%s`", t->line));
        doc_add(doc, PART_DETAIL, "Evidence", doc_text(doc, "%s", t->evidence));
        if (t->risk)
            doc_add(doc, PART_DETAIL, "Risk", doc_text(doc, "%s", t->risk));
    }
    bool no_grid = !plan->launch->grid.x;
    bool no_regs = !plan->launch->regs;
    if (plan->threads_chosen)
        doc_item(doc, NULL, "That depends on the block size, so give yours.");
    else if (!plan->try_count)
        doc_item(doc, NULL, "Nothing here is likely to help.%s%s%s%s",
                 no_grid || no_regs ? " That may change if you give the " : "",
                 no_grid ? "grid" : "", no_grid && no_regs ? " and the " : "",
                 no_regs   ? "registers."
                 : no_grid ? "."
                           : "");
}

void report_arithmetic(document *doc, const occplan_plan *plan)
{
    const occplan_residency *r = plan->residency;
    if (r->launchable || plan->gain_count)
        doc_heading(doc, r->blocks_per_sm ? "The arithmetic" : "To make it fit");
    for (size_t i = 0; shows_gains(plan) && i < plan->gain_count; i++) {
        const occplan_gain *gain = plan->gains[i];
        doc_item(doc, NULL, "For %u per SM and %.0f%% occupancy, %s.%s", gain->blocks_per_sm,
                 100 * gain->occupancy, gain->message,
                 gain->line && r->blocks_per_sm ? " That may spill." : "");
        if (gain->line && !r->blocks_per_sm)
            doc_add(doc, PART_DETAIL, "Write", doc_text(doc, "`%s`", gain->line));
        if (!r->blocks_per_sm)
            doc_add(doc, PART_DETAIL, "Risk", doc_text(doc, "%s", gain->risk));
    }
    if (r->launchable)
        doc_item(doc, NULL,
                 "Just as many blocks fit with up to %" PRId64
                 " registers per thread, or with up to %" PRId64 " B of dynamic shared memory.",
                 plan->headroom_regs, plan->headroom_smem);
}

void report_target(document *doc, const occplan_launch *launch, const block_target *target)
{
    doc_heading(doc, "Limits for %u block%s per SM (each assumes that nothing else changes)",
                target->blocks, occplan_plural(target->blocks));
    if (target->smem >= 0)
        doc_item(doc, NULL, "At most %" PRId64 " B of dynamic shared memory.", target->smem);
    if (target->regs >= 0)
        doc_item(doc, NULL, "At most %" PRId64 " registers per thread.", target->regs);
    if (target->regs >= 0 && target->regs < launch->regs) {
        doc_add(doc, PART_DETAIL, "Write",
                doc_text(doc, "`__launch_bounds__(%" PRIu64 ", %u)`",
                         occplan_dim3_count(launch->threads), target->blocks));
        doc_add(doc, PART_DETAIL, "Risk",
                launch->spill_bytes
                    ? "The kernel already keeps values in local memory, and would spill more."
                    : SPILL_RISK);
    }
    if (target->threads >= 0)
        doc_item(doc, NULL, "At most %" PRId64 " threads per block.", target->threads);
    if (target->carveout >= 0)
        doc_item(doc, NULL, "A carve-out hint of at least %" PRId64 "%%, or none.",
                 target->carveout);
    if (target->carveout < 0 && target->smem < 0 && target->regs < 0 && target->threads < 0)
        doc_item(doc, NULL, "No single change to shared memory, registers or threads gets there.");
}

void report_plan_figures(document *doc, const planned *p)
{
    const occplan_plan *plan = p->plan;
    const occplan_gpu_info *info = occplan_gpu_describe(p->gpu);
    figure_occupancy(doc, p);
    if (!doc_shows_figures(doc) || !plan->residency->launchable || !info->sms)
        return;
    /* Which SMs a cluster launch leaves out is up to the hardware. */
    if (!plan->launch->cluster.x) {
        g_autofree uint32_t *blocks = g_new(uint32_t, info->sms);
        for (size_t sm = 0; sm < info->sms; sm++)
            blocks[sm] = plan->residency->blocks_per_sm;
        figure_sm_map(doc, info, blocks, info->sms, "Room on each SM");
    }
    doc_heading(doc, "Time against blocks");
    figure_staircase(doc, plan->residency, NULL, "time, in waves");
}

void report_plan(document *doc, const planned *p)
{
    const occplan_plan *plan = p->plan;
    report_answer(doc, p->gpu, plan, "");
    if (!plan->residency->launchable)
        doc_findings(doc, "Why", plan->findings);
    report_resources(doc, p->gpu, plan);
    if (p->target)
        report_target(doc, plan->launch, p->target);
    report_tries(doc, plan);
    report_arithmetic(doc, plan);
    if (plan->residency->launchable)
        doc_findings(doc, "Notes", plan->findings);
    report_plan_figures(doc, p);
}

void report_comparison(document *doc, const plan_list *list)
{
    doc_table *table = doc_new_table(
        doc, "llrrrrrl", "--gpu|CC|Threads|Per SM|At once|Occupancy~Occ.|Up to regs|Limited by");
    table->spare = "Up to regs|CC";
    for (size_t i = 0; i < list->count; i++) {
        const occplan_gpu_info *info = occplan_gpu_describe(list->items[i]->gpu);
        const occplan_plan *plan = list->items[i]->plan;
        const occplan_residency *r = plan->residency;
        table_cell(table, "%s", info->id);
        table_cell(table, "%s", info->arch->name);
        table_cell(table, "%" PRIu64, occplan_dim3_count(plan->launch->threads));
        table_cell(table, "%u", r->blocks_per_sm);
        table_cell(table, "%s%" PRIu64, r->upper_bound ? "<=" : "", r->concurrent_blocks);
        table_cell(table, "%.0f%%", 100 * r->occupancy);
        table_cell(table, "%s", phrase_count(doc, plan->headroom_regs));
        if (r->launchable)
            table_cell(table, "%s", phrase_limiters(doc, r->limiters));
        else
            table_cell(table, "cannot launch: %s", occplan_findings_at(plan->findings, 0)->code);
        table_tone(table, r->launchable ? TONE_PLAIN : TONE_BAD);
    }
}

void report_plans(document *doc, const plan_list *list)
{
    doc_headline(doc, TONE_PLAIN, "%s on common GPUs",
                 *list->subject ? list->subject : "An empty kernel");
    doc_paragraph(doc, "This machine has no GPU to ask. For the full report on one GPU, add --gpu "
                       "NAME; `occplan gpus` lists the names.");
    report_comparison(doc, list);
    for (size_t i = 0; i < list->count && list->items[i]->target; i++) {
        const block_target *target = list->items[i]->target;
        doc_item(doc, NULL, "%s: for %u per SM, at most --smem %s or --regs %s",
                 occplan_gpu_describe(list->items[i]->gpu)->id, target->blocks,
                 phrase_count(doc, target->smem), phrase_count(doc, target->regs));
    }
    report_origin(doc, list->items[0]->origin);
}
