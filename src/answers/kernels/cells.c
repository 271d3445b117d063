/* Planning a kernel on a GPU. */
#include "answers/kernels/survey.h"

#include "answers/check/overrides.h"
#include "model/launch.h"
#include "readers/targets.h"
#include "support/arena.h"

static cell bare_cell(const occplan_gpu *gpu, const kernel_settings *settings)
{
    return (cell){.public = {.name = "The launch",
                             .gpu = gpu,
                             .state = OCCPLAN_STATE_UNKNOWN,
                             .most_smem = -1},
                  .settings = settings,
                  .copies = 1};
}

static cell kernel_cell(survey *s, const char *file, const occplan_kernel *kernel,
                        const occplan_gpu *gpu, const kernel_settings *settings)
{
    cell c = bare_cell(gpu, settings);
    c.public.name = occplan_survey_name(s, kernel->symbol);
    c.public.file = build_of(kernel)->file ? build_of(kernel)->file : file;
    c.public.kernel = kernel;
    return c;
}

cell_figures occplan_cell_figures(const occplan_cell *c)
{
    cell_figures f = {-1, -1, -1, -1, -1};
    const occplan_kernel *kernel = c->kernel;
    /* Those of a build that the GPU would not load say nothing about it. */
    if (kernel && (c->launch || !c->gpu))
        f = (cell_figures){kernel->regs,
                           kernel->static_smem < 0 ? -1
                                                   : MIN(kernel->static_smem, INT64_MAX / 2) +
                                                         CLAMP(kernel->smem, 0, INT64_MAX / 2),
                           kernel->spill_bytes, kernel->stack_bytes, -1};
    if (c->launch) {
        occplan_launch sized = *c->launch;
        sized.threads = line_of(c->threads);
        f.regs = c->launch->regs ? (int64_t)c->launch->regs : -1;
        f.smem = (int64_t)own_smem(&sized);
        f.blocks_per_sm = c->residency->blocks_per_sm;
    }
    return f;
}

void occplan_take_state(cell *c, occplan_state state, const occplan_finding *reason)
{
    occplan_cell *p = &c->public;
    *p = (occplan_cell){p->name, p->file,        p->kernel,           p->gpu,
                        reason,  .state = state, .driver = p->driver, .most_smem = -1};
    c->shown &= ~(uint32_t)SHOWN_LAUNCH;
}

static const occplan_finding *missing_figures(survey *s, const cell *c)
{
    const occplan_kernel *kernel = c->public.kernel;
    const kernel_settings *settings = c->settings;
    if (g_str_equal(kernel->format, "error"))
        return occplan_survey_reason(s, CODE_UNKNOWN_FIGURES,
                                     "An error message does not give all of a kernel's figures.",
                                     "Give the build log or the binary.");
    if (occplan_check_figures(kernel, settings, NULL) != OCCPLAN_OK)
        return occplan_survey_reason(s, CODE_UNKNOWN_FIGURES,
                                     "The input lacks its registers or static shared memory.",
                                     "Give --regs or --static-smem, or the binary.");
    /* A fixed block size marks a generated kernel, such as Triton's, whose sizes are not the user's
     * to choose. */
    if (c->public.assumed & OCCPLAN_ASSUMED_SMEM &&
        build_of(kernel)->dynamic_smem == DYNAMIC_SMEM_CERTAIN &&
        (kernel->threads.x || gates_count_blocks(&settings->gates)))
        return occplan_survey_reason(
            s, CODE_UNKNOWN_FIGURES, "Its shared memory is dynamic, and the size is unknown.",
            "Give it as --smem. For Triton, give the cache folder, whose JSON has it.");
    return NULL;
}

static uint32_t assumptions_about(const occplan_kernel *kernel, const kernel_settings *settings)
{
    const kernel_build *build = build_of(kernel);
    return (build->dynamic_smem && kernel->smem < 0 && !settings->smem_given ? OCCPLAN_ASSUMED_SMEM
                                                                             : 0) |
           (kernel->target ? 0 : OCCPLAN_ASSUMED_TARGET) |
           (build->unlinked ? OCCPLAN_ASSUMED_LINKED : 0);
}

void occplan_plan_cell(survey *s, cell *c, const occplan_launch *launch)
{
    const outcome *o = c->outcome = occplan_survey_outcome(s, c->public.gpu, launch);
    occplan_take_state(c, o->refusal ? OCCPLAN_STATE_CANNOT_LAUNCH : OCCPLAN_STATE_RUNS,
                       o->refusal);
    c->public.launch = &o->launch;
    c->public.residency = &o->residency;
    c->public.threads = o->threads;
    c->public.assumed = launch->threads.x ? 0 : OCCPLAN_ASSUMED_THREADS;
    c->shown |= o->residency.launchable ? SHOWN_LAUNCH : 0;
}

/* NULL unless an error message says that it fails, and would on this GPU, which may be NULL. */
static const occplan_finding *stated_failure_on(survey *s, const cell *c)
{
    const stated_failure *failure = &build_of(c->public.kernel)->failure;
    const occplan_gpu_info *gpu = occplan_gpu_describe(c->public.gpu);
    if (!failure->stated ||
        (gpu && failure->smem_limit && gpu->arch->smem_per_block_optin > failure->smem_limit))
        return NULL;
    return occplan_survey_reason(s, failure->code, c->public.kernel->note, NULL);
}

static void note_room_for_smem(cell *c)
{
    const occplan_launch *launch = &c->outcome->launch;
    const occplan_arch *arch = occplan_gpu_describe(c->public.gpu)->arch;
    uint64_t limit = launch->no_opt_in ? arch->smem_per_block : arch->smem_per_block_optin;
    if (c->public.assumed & OCCPLAN_ASSUMED_SMEM &&
        build_of(c->public.kernel)->dynamic_smem == DYNAMIC_SMEM_CERTAIN)
        c->public.most_smem = (int64_t)(limit - MIN(limit, launch->static_smem));
}

/* What is too large with the figures at hand is too large with the missing ones too. */
static void plan_launch(survey *s, cell *c, const occplan_launch *launch)
{
    occplan_plan_cell(s, c, launch);
    c->public.assumed |= assumptions_about(c->public.kernel, c->settings);
    if (c->shown & SHOWN_LAUNCH && s->gated)
        occplan_judge_demands(s, c);
    note_room_for_smem(c);
}

static void plan_build(survey *s, cell *c, const occplan_launch *launch)
{
    plan_launch(s, c, launch);
    const occplan_finding *missing = c->shown & SHOWN_LAUNCH ? missing_figures(s, c) : NULL;
    if (missing)
        occplan_take_state(c, OCCPLAN_STATE_UNKNOWN, missing);
}

/* For a build that the GPU loads. `absence` is why its image lacks it after all, or NULL. */
static void judge_code(survey *s, cell *c, const occplan_finding *absence)
{
    const occplan_finding *stub = absence ? absence : occplan_stub_reason(s, c);
    c->shown |= SHOWN_IMAGE;
    if (!stub) {
        c->shown |= SHOWN_BODY;
    } else if (c->public.state != OCCPLAN_STATE_CANNOT_LAUNCH) {
        occplan_take_state(c, OCCPLAN_STATE_STUB, stub);
        /* To accept one is to say that it is never launched. */
        c->shown |= c->settings->accepts_stubs ? SHOWN_BODY | SHOWN_LAUNCH : 0;
    }
    if (c->public.gpu)
        occplan_judge_driver(s, c);
}

static occplan_launch launch_of(survey *s, const cell *c)
{
    occplan_launch launch = c->settings->launch;
    occplan_kernel_apply(c->public.kernel, &launch);
    occplan_note_unused_settings(s, c->settings, &launch, c->public.name, c->public.file);
    if (c->settings->smem_is_total && c->public.kernel->smem < 0)
        launch.smem -= MIN(launch.smem, launch.static_smem);
    return launch;
}

static cell planned_cell(survey *s, const char *file, const occplan_kernel *kernel,
                         const occplan_gpu *gpu, const kernel_settings *settings)
{
    cell c = kernel_cell(s, file, kernel, gpu, settings);
    occplan_launch launch = launch_of(s, &c);
    const occplan_finding *failure = stated_failure_on(s, &c);
    if (failure)
        occplan_take_state(&c, OCCPLAN_STATE_CANNOT_LAUNCH, failure);
    else if (occplan_is_guesswork(kernel, settings))
        occplan_take_state(&c, OCCPLAN_STATE_UNKNOWN,
                           occplan_survey_reason(s, CODE_UNKNOWN_FIGURES, kernel->note, NULL));
    else if (gpu)
        plan_build(s, &c, &launch);
    return c;
}

cell occplan_build_cell(survey *s, const char *file, const occplan_kernel *kernel,
                        const occplan_gpu *gpu, const kernel_settings *settings)
{
    cell c = planned_cell(s, file, kernel, gpu, settings);
    if (s->gated)
        judge_code(s, &c, NULL);
    return c;
}

/* Of PTX, or of a mere target. No compiler makes room for a block that is too large. */
static cell cell_without_figures(survey *s, const char *file, loading found, const occplan_gpu *gpu,
                                 const kernel_settings *settings)
{
    cell c = kernel_cell(s, file, found.kernel, gpu, settings);
    occplan_launch launch = launch_of(s, &c);
    launch.regs = 0;
    plan_launch(s, &c, &launch);
    if (c.shown & SHOWN_LAUNCH) {
        occplan_cell planned = c.public;
        occplan_take_state(&c, found.state, found.reason);
        c.public.assumed = planned.assumed & ~(uint32_t)OCCPLAN_ASSUMED_THREADS;
        c.public.most_smem = planned.most_smem;
        c.shown |= SHOWN_LAUNCH;
    }
    return c;
}

/* The cells of one kernel on one GPU so far. */
typedef struct {
    size_t first;
    GHashTable *places; /* by likeness, once there is a second */
} folding;

static GBytes *likeness(const cell *c)
{
    const occplan_kernel *kernel = c->public.kernel;
    const int64_t parts[] = {
        (intptr_t)c->outcome, (intptr_t)c->public.reason,        c->public.driver,
        c->public.assumed,    build_of(kernel)->unbounded_stack, kernel->stack_bytes,
        kernel->spill_bytes};
    return g_bytes_new(parts, c->public.residency ? sizeof parts : 4 * sizeof *parts);
}

static void add_folded(survey *s, folding *f, cell c)
{
    if (s->cells->len > f->first) {
        if (!f->places) {
            f->places = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                              (GDestroyNotify)g_bytes_unref, NULL);
            g_hash_table_insert(f->places, likeness(cell_at(s->cells, f->first)),
                                GSIZE_TO_POINTER(f->first + 1));
        }
        g_autoptr(GBytes) key = likeness(&c);
        size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(f->places, key));
        if (place) {
            cell_at(s->cells, place - 1)->copies++;
            return;
        }
        g_hash_table_insert(f->places, g_steal_pointer(&key), GSIZE_TO_POINTER(s->cells->len + 1));
    }
    g_array_append_val(s->cells, c);
}

static void add_loaded(survey *s, folding *folded, const family *module, loading found,
                       const occplan_gpu *gpu, const kernel_settings *settings)
{
    const char *file = module->input->path;
    cell c = found.state == OCCPLAN_STATE_JIT || is_only_a_target(found.kernel)
                 ? cell_without_figures(s, file, found, gpu, settings)
                 : planned_cell(s, file, found.kernel, gpu, settings);
    if (c.public.state == OCCPLAN_STATE_JIT && !is_only_a_target(found.kernel))
        occplan_judge_future_regs(s, &c, module);
    if (!found.kernel->target && !module->input->kernels->assumed_arch && c.shown & SHOWN_LAUNCH)
        occplan_take_state(
            &c, OCCPLAN_STATE_UNKNOWN,
            occplan_survey_reason(s, CODE_UNKNOWN_IMAGE,
                                  "The input does not say what it was compiled for.",
                                  "Give the binary, or name only the GPU that it is for."));
    else
        judge_code(s, &c, occplan_absence_reason(s, &c, module, found.fitness));
    add_folded(s, folded, c);
}

static void add_module(survey *s, folding *folded, const family *module, const occplan_gpu *gpu,
                       const kernel_settings *settings)
{
    const occplan_arch *arch = occplan_gpu_describe(gpu)->arch;
    loading found = occplan_find_image(s, module->builds, module->count, arch);
    if (found.state == OCCPLAN_STATE_JIT) {
        add_loaded(s, folded, module, found, gpu, settings);
    } else if (found.state != OCCPLAN_STATE_RUNS) {
        cell c = kernel_cell(s, module->input->path, found.kernel, gpu, settings);
        occplan_take_state(&c, found.state, found.reason);
        add_folded(s, folded, c);
    }
    for (size_t i = 0; found.state == OCCPLAN_STATE_RUNS && i < module->count; i++) {
        found.kernel = module->builds[i];
        if (occplan_image_is(found, found.kernel, arch))
            add_loaded(s, folded, module, found, gpu, settings);
    }
}

void occplan_survey_add_family(survey *s, const family *f, const occplan_gpu *gpu,
                               const kernel_settings *const *launches, size_t launch_count)
{
    folding folded = {s->cells->len, NULL};
    for (size_t from = 0, to = 1; from < f->count; from = to++) {
        while (to < f->count &&
               build_of(f->builds[to])->module == build_of(f->builds[from])->module)
            to++;
        for (size_t i = 0; i < launch_count; i++)
            add_module(s, &folded, &(family){f->input, f->builds + from, to - from}, gpu,
                       launches[i]);
    }
    g_clear_pointer(&folded.places, g_hash_table_unref);
}

static loading loading_of(survey *s, const survey_input *input, const occplan_kernel *kernel,
                          const occplan_gpu *gpu)
{
    g_autoptr(GPtrArray) builds = g_ptr_array_new();
    occplan_kernel *other = NULL;
    for (size_t i = 0; (other = any_build_at(input->kernels, i)); i++)
        if (other->symbol == kernel->symbol && build_of(other)->module == build_of(kernel)->module)
            g_ptr_array_add(builds, other);
    return occplan_find_image(s, (const occplan_kernel *const *)builds->pdata, builds->len,
                              occplan_gpu_describe(gpu)->arch);
}

const occplan_finding *occplan_missing_image(survey *s, const survey_input *input,
                                             const occplan_kernel *kernel, const occplan_gpu *gpu)
{
    loading found = loading_of(s, input, kernel, gpu);
    return found.state == OCCPLAN_STATE_NO_IMAGE ? found.reason : NULL;
}

void occplan_survey_add_launch(survey *s, const survey_input *input, const occplan_kernel *kernel,
                               const occplan_gpu *gpu, const occplan_launch *launch,
                               const occplan_finding *refusal)
{
    kernel_settings *settings = arena_copy(s->arena, &s->settings, sizeof *settings);
    settings->launch = *launch;
    settings->own_block = settings->own_cluster = true;
    const occplan_gpu *kept = occplan_survey_keep_gpu(s, gpu);
    cell c =
        kernel ? kernel_cell(s, input->path, kernel, kept, settings) : bare_cell(kept, settings);
    loading found =
        kernel ? loading_of(s, input, kernel, gpu) : (loading){.state = OCCPLAN_STATE_RUNS};
    if (refusal)
        occplan_take_state(&c, OCCPLAN_STATE_CANNOT_LAUNCH,
                           occplan_findings_copy(s->reason_list, refusal));
    else if (found.state != OCCPLAN_STATE_RUNS)
        occplan_take_state(&c, found.state, found.reason);
    else
        (kernel ? plan_build : occplan_plan_cell)(s, &c, launch);
    if (!kernel) /* figures alone have no code that could be wrong */
        c.shown |= SHOWN_IMAGE | SHOWN_DRIVER | SHOWN_BODY;
    else if (found.state == OCCPLAN_STATE_RUNS)
        judge_code(s, &c, NULL);
    g_array_append_val(s->cells, c);
}
