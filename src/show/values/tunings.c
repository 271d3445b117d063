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
    const form_trial *trial = &r->trial;
    MAIN(kind, regs, spill_stores, blocks_per_sm, line);
    VALUE(kind, text, r->kind,
          "'original', or its last change: a try's kind, 'smem_spills', 'block_shape' or "
          "'fewer_blocks'.");
    MAYBE(line, text, r->line, AS_USUAL);
    MAYBE(condition, text, r->condition, "What must hold for that.");
    VALUE(suggested, flag, r->suggested, "Whether it is the one to time first.");
    MAYBE(threads, count, known(occplan_dim3_count(launch->threads)), AS_USUAL);
    MAYBE(blocks, count, known(occplan_dim3_count(launch->grid)), AS_USUAL);
    MAYBE(min_blocks, count, known(r->bounds.min_blocks), AS_USUAL);
    VALUE(regs, count, launch->regs, AS_USUAL);
    MAYBE(spill_stores, bytes, r->spill_stores, "Its spills to local memory.");
    MAYBE(stack, bytes, r->stack, AS_USUAL);
    VALUE(static_smem, bytes, (int64_t)launch->static_smem, AS_USUAL);
    VALUE(smem, bytes, (int64_t)launch->smem, AS_USUAL);
    MAYBE(carveout, count, launch->carveout, AS_USUAL);
    MAYBE(blocks_per_sm, count, r->blocks_per_sm, AS_USUAL);
    VALUE(occupancy, share, r->occupancy, "Without a block size, the most that registers allow.");
    MAYBE_LIST(spill_sites, SpillSite, site_count(sites->stores),
               &g_array_index(sites->stores, spill_site, i), "Its stores, those in loops first.");
    MAYBE_LIST(reload_sites, SpillSite, site_count(sites->loads),
               &g_array_index(sites->loads, spill_site, i), "Where it loads them again.");
    MAYBE(verdict, text, verdict_name(trial->verdict),
          "'same', 'close', 'differs', 'faulted' or 'unverified', once it has run.");
    MAYBE(difference, amount, rounded(trial->difference), "The relative size of its rounding.");
    MAYBE(problem, text, trial->problem, "How it faulted.");
    MAYBE(microseconds, microseconds, rounded(trial->speed.microseconds), "Its median time.");
    MAYBE(speedup, amount, rounded(trial->speed.ratio), "Against the original.");
    MAYBE(speedup_low, amount, rounded(trial->speed.low), "The start of its 99% interval.");
    MAYBE(speedup_high, amount, rounded(trial->speed.high), "The end of it.");
}

RECORD(TunedKernel, tuned_kernel, "The forms of one kernel.")
{
    MAIN(name, forms, skipped);
    VALUE(name, text, r->name, AS_USUAL);
    VALUE(symbol, text, r->symbol, AS_USUAL);
    MAYBE(file, text, r->file, "The file that it is from.");
    MAYBE(place, text, r->place, "Its source file and line.");
    MAYBE(share, share, rounded(r->share), "Of the program's GPU time.");
    MAYBE(microseconds, microseconds, rounded(r->microseconds),
          "Of a launch like the captured one, in the program.");
    MAYBE(skipped, text, r->skipped, "Why it has no forms.");
    MAYBE(target, text, r->call.target, AS_USUAL);
    MAYBE(ptxas, text, r->toolkit, "The version of the assembler.");
    LIST(forms, Form, r->forms->len, form_at(r, i), "The original first.");
    MAYBE(best, Form, r->best, "The form that was proven faster.");
    MAYBE(reason, text, r->reason, "The likely cause.");
    MAYBE(share_saved, share, rounded(share_saved(r)), "Of the program's GPU time.");
    MAYBE(unverified, text, r->unverified, "Why no form can be verified.");
    MAYBE(without_ptx, text, r->without_ptx, "Why no form was compiled.");
    VALUE(unfinished, flag, r->unfinished, "Whether some forms were left untried.");
    VALUE(findings, findings, r->findings, AS_USUAL);
}

RECORD(Tuning, tuning, "What `tune` gives.")
{
    MAIN(gpu, kernels);
    if (r->gpu)
        INCLUDE(OnGpu, r->gpu);
    else
        members_Versioned(w, r);
    LIST(kernels, TunedKernel, r->kernels->len, r->kernels->pdata[i],
         "Those with the most time, or spills and registers, first.");
    VALUE(findings, findings, r->findings, "What the run lacks.");
}
