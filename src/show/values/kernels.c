/* What inspecting and checking files give. */
#include "show/values/values.h"

#include "readers/drivers.h"

static KIND(dims, const occplan_dim3 *, "list[int]", "x, y and z")
{
    occplan_dim3 dims = v ? *v : (occplan_dim3){0};
    for (json_list list = json_open_list(w, v ? 3 : -1); json_next(w, &list);)
        put_count(w, (uint32_t[]){dims.x, dims.y, dims.z}[list.index]);
}

/* A launch that was refused may have asked for 0. */
static const occplan_dim3 *given(const occplan_kernel *kernel, const occplan_dim3 *dims)
{
    const kernel_build *build = build_of(kernel);
    bool refused = build->recorded && build->recorded->refusal;
    return (refused ? build->recorded->refusal->attribute < 0 : dims->x) ? dims : NULL;
}

GROUP(Resources, occplan_kernel, "What the input says of a kernel.")
{
    VALUE(symbol, text, r->symbol, AS_USUAL);
    MAYBE(regs, count, r->regs, AS_USUAL);
    MAYBE(static_smem, bytes, r->static_smem, AS_USUAL);
    MAYBE(smem, bytes, r->smem, AS_USUAL);
    MAYBE(threads, dims, given(r, &r->threads), "The block.");
    MAYBE(grid, dims, given(r, &r->grid), "The grid.");
    MAYBE(cluster, dims, r->cluster.x ? &r->cluster : NULL, "The cluster.");
}

GROUP(Built, occplan_cell, "One build of a kernel.")
{
    const occplan_kernel *k = r->kernel;
    INCLUDE(Resources, k);
    VALUE(file, text, r->file, "The file that it was read from.");
    VALUE(format, text, k->format, "That file's kind, such as 'ptxas' or 'cubin'.");
    MAYBE(arch, text, k->arch, "The compute capability that it was built for.");
    MAYBE(target, text, k->target, AS_USUAL);
    MAYBE(note, text, k->note, "What else to know about these figures.");
    MAYBE(barriers, count, k->barriers, AS_USUAL);
    MAYBE(tmem_columns, count, k->tmem_columns, AS_USUAL);
    MAYBE(stack, bytes, k->stack_bytes, AS_USUAL);
    MAYBE(spills, bytes, k->spill_bytes, AS_USUAL);
    MAYBE(launch_bounds, count, k->launch_bounds, AS_USUAL);
}

static KIND(outcome, const outcome *, "PlanRecord", "")
{
    if (!json_open(w, v ? v->plan : NULL) || !v)
        return;
    INCLUDE_SHARED(PlanRecord, (&(planned){.gpu = v->gpu, .plan = v->plan}), v);
    json_close(w);
}

RECORD(BestLaunch, cell, "A kernel at its best block size, or as a profiler stated it.")
{
    const outcome *o = r->outcome;
    const occplan_kernel *k = r->public.kernel;
    const stated_residency *stated = &build_of(k)->stated;
    MAYBE(arch, text, o ? occplan_gpu_describe(o->gpu)->arch->name : k->arch,
          "The compute capability that this holds for.");
    MAYBE(threads, count, known(o ? o->threads : occplan_dim3_count(k->threads)), AS_USUAL);
    VALUE(threads_chosen, flag, o, AS_USUAL);
    VALUE(launchable, flag, !o || o->residency.launchable, "Whether CUDA accepts it.");
    VALUE(blocks_per_sm, count, o ? o->residency.blocks_per_sm : stated->blocks_per_sm, AS_USUAL);
    MAYBE(occupancy, share, o ? o->residency.occupancy : positive(stated->occupancy), AS_USUAL);
    VALUE(limiters, limiters, o ? o->residency.limiters : stated->limiters, AS_USUAL);
}

static KIND(best, const cell *, "BestLaunch", "")
{
    json_open(w, v);
    INCLUDE_SHARED(BestLaunch, v, v->outcome ? (const void *)&v->outcome->residency : v);
    json_close(w);
}

GROUP(Profiled, occplan_explanation, "What explains a profile's achieved occupancy.")
{
    VALUE(verdict, text, r->verdict, "The conclusion.");
    VALUE(causes, findings, r->findings, "The causes behind it.");
    INCLUDE(SlotUse, r);
}

GROUP(Usage, occplan_usage, "All recorded launches of a kernel with the same sizes.")
{
    const occplan_kernel *k = r->cell->kernel;
    MAYBE(launches, count, k->launches, "How many there were.");
    MAYBE(microseconds, microseconds, k->microseconds, "Their time, added up.");
    MAYBE(untimed, count, build_of(k)->recorded->untimed, "How many have no time.");
    MAYBE(share, share, r->share, "Their share of the kernels' time.");
    MAYBE(waves, amount, r->waves, AS_USUAL);
    MAYBE(idle_sms, count, r->idle_sms, "SMs that get no block.");
    MAYBE(idle_microseconds, microseconds, r->idle_microseconds,
          "The most that idle SMs can cost.");
    MAYBE(library, text, r->library, "The library that the kernel belongs to.");
    MAYBE(advice, Finding, r->advice, "The change to try.");
    MAYBE(recorded_gpu, text, k->gpu, "The GPU that it ran on.");
    const GPtrArray *parts = ((const usage *)r)->operators;
    if (!parts)
        return;
    MAYBE(operator, text, ((const time_part *)parts->pdata[0])->operator_name,
          "What launched most of them.");
    MAYBE_LIST(operators, Operator, parts->len, parts->pdata[i], "All that did.");
}

typedef struct {
    const inspection *all;
    size_t index;
} listed_kernel;

RECORD(Kernel, listed_kernel, "A kernel of a file.")
{
    const survey *s = r->all->survey;
    const cell *c = cell_at(s->listed, r->index);
    MAIN(name, target, regs, static_smem, smem);
    VALUE(name, text, c->public.name, AS_USUAL);
    INCLUDE(Built, &c->public);
    if (c->outcome && c->outcome->launch.threads.x)
        MAYBE(plan, outcome, c->outcome, "Its plan, where the block size and the GPU are known.");
    else if (c->outcome || build_of(c->public.kernel)->stated.blocks_per_sm)
        MAYBE(best, best, c, "What stands in for the plan otherwise.");
    MAYBE_INCLUDE(Profiled, r->all->explanations->pdata[r->index]);
    MAYBE_INCLUDE(Usage, is_recorded(c) ? &usage_at(s->recording, r->index)->public : NULL);
}

RECORD(Lead, occplan_lead, "A kernel of a recording in which idle SMs can cost much.")
{
    VALUE(name, text, r->usage->cell->name, AS_USUAL);
    VALUE(index, count, ((const usage *)r->usage)->index, "Its costliest launch in `kernels`.");
    VALUE(idle_microseconds, microseconds, r->idle_microseconds, "The most that they can cost.");
    VALUE(share, share, r->share, "The same, of the kernels' time.");
}

RECORD(Refusal, occplan_refusal, "A call that CUDA refused during a run.")
{
    MAIN(name, call, error);
    VALUE(name, text, r->name, AS_USUAL);
    INCLUDE(Resources, r->kernel);
    VALUE(call, text, r->call, "The CUDA function that failed.");
    VALUE(error, count, r->error, "CUDA's error number.");
    VALUE(launches, count, r->kernel->launches, "How often it failed in this way.");
    MAYBE(recorded_gpu, text, r->kernel->gpu, "The GPU's name.");
    VALUE(findings, findings, r->findings, AS_USUAL);
}

GROUP(Recorded, recording, "What a run or a timeline adds.")
{
    VALUE(launches, count, r->public.launches, "The count of all launches.");
    MAYBE(microseconds, microseconds, positive(r->public.microseconds), "Their time, added up.");
    LIST(leads, Lead, r->leads->len, occplan_recording_lead(&r->public, i),
         "Where idle SMs can cost most.");
    MAYBE(time, Time, r->time, "Where the elapsed time went.");
    LIST(suggestions, Suggestion, r->suggestions->len,
         &g_array_index(r->suggestions, suggestion, i), "The largest first.");
    if (!r->is_run)
        return;
    MAYBE_LIST(refused, Refusal, r->refusals->len, occplan_recording_refusal(&r->public, i),
               "The calls that CUDA refused in a run.");
}

RECORD(Side, occplan_cell, "A kernel on one side of a comparison with a baseline.")
{
    cell_figures f = occplan_cell_figures(r);
    MAYBE(state, text, r->gpu ? occplan_state_name(r->state) : NULL, "As for a cell.");
    MAYBE(target, text, r->kernel ? r->kernel->target : NULL, AS_USUAL);
    MAYBE(threads, count, known(r->threads), AS_USUAL);
    MAYBE(regs, count, f.regs, AS_USUAL);
    MAYBE(smem, bytes, f.smem, "All shared memory.");
    MAYBE(spills, bytes, f.spills, AS_USUAL);
    MAYBE(stack, bytes, f.stack, AS_USUAL);
    MAYBE(blocks_per_sm, count, f.blocks_per_sm, AS_USUAL);
}

RECORD(Change, occplan_difference, "How a kernel differs from the baseline.")
{
    const occplan_cell *c = latest_side(r);
    const char *change = !r->before ? "added" : !r->after ? "removed" : "changed";
    MAIN(kernel, change, gpu_id);
    VALUE(kernel, text, c->name, AS_USUAL);
    MAYBE(symbol, text, c->kernel ? c->kernel->symbol : NULL, AS_USUAL);
    VALUE(change, text, change, "'changed', 'added' or 'removed'.");
    MAYBE(gpu_id, text, r->before && r->after ? occplan_gpu_describe(c->gpu)->id : NULL,
          "The GPU on which it changed.");
    MAYBE(before, Side, r->before, "Its figures in the baseline.");
    MAYBE(after, Side, r->after, "Its figures now.");
}

GROUP(Gates, survey, "What a gate or a baseline adds to the answer of any command.")
{
    LIST(gate_failures, text, r->failures->len, r->failures->pdata[i], "A sentence for each.");
    VALUE(gate_notes, findings, r->findings, "What was assumed.");
    if (!r->baseline)
        return;
    MAYBE_LIST(changes, Change, r->differences->len, occplan_survey_difference(&r->public, i),
               "How the kernels differ from the baseline.");
}

RECORD(Inspection, inspection, "What `inspect` gives.")
{
    const survey *s = r->survey;
    listed_kernel one = {r, 0};
    MAIN(kernels, findings);
    INCLUDE(Versioned, r);
    LIST(kernels, Kernel, s->listed->len, (one.index = i, &one),
         "Each build, or each different launch of a recording with the most time first.");
    VALUE(findings, findings, r->findings, "What could not be read or was not recorded.");
    MAYBE_INCLUDE(Recorded, s->recording);
    MAYBE_INCLUDE(Gates, s->gated ? s : NULL);
}

static KIND(assumptions, uint32_t, "list[str]", "")
{
    static const char *const names[] = {"threads", "smem",    "target", "linked",
                                        "toolkit", "cluster", "regs"};
    for (json_list list = json_open_list(w, __builtin_popcount(v)); json_next(w, &list); v &= v - 1)
        put_text(w, names[__builtin_ctz(v)]);
}

static KIND(version, uint32_t, "str", "a CUDA version, as '12.8'")
{
    char text[16];
    g_snprintf(text, sizeof text, "%u.%u", DOTTED(v));
    put_text(w, v ? text : NULL);
}

RECORD(CheckedFile, occplan_checked_file, "One file with device code on one GPU.")
{
    MAIN(path, gpu_id, passed, state, driver);
    VALUE(path, text, r->path, "Its path, inside its package or folder if it has one.");
    VALUE(input, text, r->input, "What was given.");
    VALUE(gpu_id, text, occplan_gpu_describe(r->gpu)->id, AS_USUAL);
    VALUE(passed, flag, r->passed, "Whether nothing of it fails here.");
    MAYBE(state, text, r->cell_count ? occplan_state_name(r->state) : NULL,
          "The worst of its cells.");
    MAYBE(driver, version, r->driver, "The oldest driver that runs all that can load.");
}

RECORD(Cell, cell, "One kernel on one GPU.")
{
    const occplan_cell *c = &r->public;
    const occplan_gpu_info *gpu = occplan_gpu_describe(c->gpu);
    MAIN(kernel, gpu_id, state, gate_failed);
    VALUE(kernel, text, c->name, AS_USUAL);
    INCLUDE_SHARED(Built, c, c->kernel);
    VALUE(gpu_id, text, gpu->id, AS_USUAL);
    VALUE(gpu_arch, text, gpu->arch->name, "Its compute capability.");
    VALUE(state, text, occplan_state_name(c->state),
          "'runs', 'cannot_launch', 'no_image', 'jit', 'stub', 'old_driver' or 'unknown'.");
    MAYBE(reason, Finding, c->reason, "Why, unless it runs.");
    VALUE(assumed, assumptions, c->assumed,
          "Any of 'threads', 'smem', 'target', 'linked', 'toolkit', 'cluster' and 'regs'.");
    VALUE(passed, flag, c->passed, "Whether all that the check asks of it was shown.");
    MAYBE(driver, version, c->driver, "The oldest driver that runs it.");
    MAYBE(max_smem, bytes, c->most_smem,
          "If it uses dynamic shared memory of unknown size, what fits.");
    MAYBE(real_targets, text, c->state == OCCPLAN_STATE_STUB ? r->real_on : NULL,
          "Of a stub, those that have its body.");
    VALUE(gate_failed, flag, c->failed, "Whether a gate fails here, or cannot be judged.");
    MAYBE(plan, outcome, c->residency ? r->outcome : NULL, "Its plan, where there are figures.");
}

RECORD(Check, checked, "What `check` gives.")
{
    const survey *s = r->survey;
    MAIN(passed, cells, gate_failures);
    INCLUDE(Versioned, r);
    VALUE(passed, flag, s->public.passed, "Whether each cell passes, and nothing else fails.");
    VALUE(partly_judged, count, (int64_t)s->partly_judged, "Kernels that were not judged in full.");
    LIST(gpus, GpuInfo, s->gpus->len, occplan_gpu_describe(s->gpus->pdata[i]), "Those checked.");
    LIST(files, CheckedFile, s->files->len, occplan_survey_file(&s->public, i),
         "File by file, then GPU by GPU.");
    LIST(cells, Cell, s->cells->len, cell_at(s->cells, i), "Kernel by kernel, then GPU by GPU.");
    INCLUDE(Gates, s);
}
