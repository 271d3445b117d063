/* The table with a bar for each resource. */
#include "show/reports/reports.h"

typedef struct {
    double asked, allocated; /* by one block */
    double capacity;         /* of one SM; 0: the row is left out */
    const char *sum;
} usage;

static usage register_usage(document *doc, const occplan_arch *arch, const occplan_plan *plan)
{
    const occplan_residency *r = plan->residency;
    uint32_t regs = plan->launch->regs;
    if (!regs)
        return (usage){0, 0, arch->regs_per_sm, "not given"};
    double allocated = (double)r->regs_per_warp * (double)r->warps_per_block;
    const char *rounded =
        r->regs_per_warp / 32 == regs ? "" : doc_text(doc, " -> %" PRIu64, r->regs_per_warp / 32);
    return (usage){
        regs * (double)occplan_dim3_count(plan->launch->threads), allocated, arch->regs_per_sm,
        doc_text(doc, "%u%s a thread: %.0f of %u", regs, rounded, allocated, arch->regs_per_sm)};
}

static usage smem_usage(document *doc, const occplan_arch *arch, const occplan_plan *plan)
{
    const occplan_launch *launch = plan->launch;
    double asked = (double)launch->smem + (double)launch->static_smem +
                   (double)launch->smem_per_thread * (double)occplan_dim3_count(launch->threads);
    double allocated = (double)plan->residency->smem_per_block;
    uint32_t capacity = launch->carveout < 0 ? arch->smem_per_sm : plan->residency->carveout_bytes;
    const char *reserve =
        arch->smem_reserved ? doc_text(doc, " + %u reserved", arch->smem_reserved) : "";
    const char *total = allocated > asked ? doc_text(doc, " -> %.0f", allocated) : "";
    return (usage){asked, allocated, MAX(capacity, 1),
                   doc_text(doc, "%.0f%s%s of %u B", asked, reserve, total, capacity)};
}

static usage usage_of(document *doc, const occplan_arch *arch, const occplan_plan *plan,
                      occplan_resource resource)
{
    const occplan_residency *r = plan->residency;
    const occplan_launch *launch = plan->launch;
    double threads = (double)occplan_dim3_count(launch->threads);
    uint32_t limit = r->limits[resource];
    switch (resource) {
    case OCCPLAN_WARPS:
        return (usage){threads, 32.0 * (double)r->warps_per_block, arch->max_threads_per_sm,
                       doc_text(doc, "%.0f threads -> %" PRIu64 " of %u", threads,
                                r->warps_per_block, arch->max_threads_per_sm / 32)};
    case OCCPLAN_REGISTERS:
        return register_usage(doc, arch, plan);
    case OCCPLAN_SHARED_MEMORY:
        return smem_usage(doc, arch, plan);
    case OCCPLAN_BARRIERS:
        return (usage){launch->barriers, launch->barriers, arch->barriers_per_sm,
                       doc_text(doc, "%u of %u", launch->barriers, arch->barriers_per_sm)};
    case OCCPLAN_TENSOR_MEMORY:
        return (usage){launch->tmem_columns, (double)r->tmem_per_block,
                       launch->tmem_columns ? MAX(arch->tmem_columns, 1) : 0,
                       doc_text(doc, "%u -> %" PRIu64 " of %u columns", launch->tmem_columns,
                                r->tmem_per_block, arch->tmem_columns)};
    default:
        return (usage){1, 1, limit == OCCPLAN_UNLIMITED ? 0 : MAX(limit, 1),
                       doc_text(doc, "1 of %u", limit)};
    }
}

void report_resources(document *doc, const occplan_gpu *gpu, const occplan_plan *plan)
{
    const occplan_residency *residency = plan->residency;
    double blocks = MAX(residency->blocks_per_sm, 1);
    doc_table *table = doc_new_table(
        doc, "lrlll",
        doc_shows_figures(doc) ? "Resource|Allows||In use (orange: rounding)|One block takes"
                               : "Resource|Allows||In use (+ is rounding)|One block takes");
    for (occplan_resource r = 0; occplan_resource_name(r); r++) {
        usage use = usage_of(doc, occplan_gpu_describe(gpu)->arch, plan, r);
        bool limits = residency->limiters >> r & 1;
        if (use.capacity == 0)
            continue;
        table_cell(table, "%s", phrase_resource(doc, r));
        table_cell(table, "%s", phrase_count(doc, residency->limits[r]));
        table_cell(table, "%s", limits ? "<" : "");
        table_bar(table, blocks * use.asked / use.capacity,
                  blocks * (use.allocated - use.asked) / use.capacity);
        table_cell(table, "%s", use.sum);
        table_tone(table, !limits ? TONE_PLAIN : residency->blocks_per_sm ? TONE_MARKED : TONE_BAD);
    }
}
