/* What tuning gives. */
#include "show/values/values.h"

RECORD(SpillSite, spill_site, "A source line that moves values to or from local memory.")
{
    MAIN(file, line, bytes, loop_depth);
    VALUE(file, text, r->file, "The source file.");
    VALUE(line, count, r->line, "The line in it.");
    VALUE(bytes, bytes, r->bytes, "What its instructions move, each counted once.");
    VALUE(loop_depth, count, r->loop_depth, "The loops of the machine code that they are in.");
}

static int64_t site_count(const GArray *sites)
{
    return sites ? (int64_t)sites->len : -1;
}

RECORD(Form, form, "One way to build a kernel, with the compiler's own figures.")
{
    const occplan_launch *launch = &r->launch;
    const spill_sites *sites = &r->sites;
    MAIN(kind, regs, spill_stores, blocks_per_sm, line);
    VALUE(kind, text, r->kind, "'original', 'more_registers', 'fewer_registers' or 'smem_spills'.");
    MAYBE(line, text, r->line, "What to write.");
    VALUE(suggested, flag, r->suggested, "Whether it is the one to time first.");
    MAYBE(threads, count, known(occplan_dim3_count(launch->threads)), "Threads in a block.");
    MAYBE(blocks, count, known(occplan_dim3_count(launch->grid)), "Blocks in the grid.");
    MAYBE(min_blocks, count, known(r->bounds.min_blocks),
          "The second figure of `__launch_bounds__`.");
    VALUE(regs, count, launch->regs, "Registers per thread.");
    MAYBE(spill_stores, bytes, r->spill_stores, "Its spills to local memory.");
    MAYBE(stack, bytes, r->stack, "Its stack for each thread.");
    VALUE(static_smem, bytes, (int64_t)launch->static_smem, "Its static shared memory.");
    MAYBE(blocks_per_sm, count, r->blocks_per_sm, "Blocks at once on one SM.");
    VALUE(occupancy, share, r->occupancy, "Without a block size, the most that registers allow.");
    MAYBE_LIST(spill_sites, SpillSite, site_count(sites->stores),
               &g_array_index(sites->stores, spill_site, i), "Its stores, those in loops first.");
    MAYBE_LIST(reload_sites, SpillSite, site_count(sites->loads),
               &g_array_index(sites->loads, spill_site, i), "Where it loads them again.");
}

RECORD(TunedKernel, tuned_kernel, "The forms of one kernel.")
{
    MAIN(name, forms, skipped);
    VALUE(name, text, r->name, "Its name.");
    VALUE(symbol, text, r->symbol, "Its symbol.");
    VALUE(file, text, r->file, "The file that it is from.");
    MAYBE(skipped, text, r->skipped, "Why it has no forms.");
    MAYBE(target, text, r->call.target, "What it was compiled for.");
    MAYBE(ptxas, text, r->toolkit, "The version of the assembler.");
    LIST(forms, Form, r->forms->len, form_at(r, i), "The original first.");
    MAYBE(best, Form, NULL, "The fastest form, which is null when none was timed.");
    VALUE(findings, findings, r->findings, "What else to know.");
}

RECORD(Tuning, tuning, "What `tune` gives.")
{
    MAIN(gpu, kernels);
    INCLUDE(OnGpu, r->gpu);
    LIST(kernels, TunedKernel, r->kernels->len, r->kernels->pdata[i],
         "Those with the most spills and registers first.");
}
