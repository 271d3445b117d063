/* How one recorded launch fills the GPU, and the one change most worth trying. */
#include "answers/time/recording.h"

#include "advice/plan.h"
#include "support/names.h"

#include <math.h>

static const double BRIEF_MICROSECONDS = 5; /* about what starting and ending a kernel takes */
static const double LOW_OCCUPANCY = 0.5;

typedef struct {
    usage *usage;
    const cell *cell;
    const occplan_kernel *kernel;
    const occplan_gpu_info *gpu;
    uint64_t grid;
    occplan_findings *findings;
} subject;

#define TEXT(...) occplan_findings_text(s->findings, __VA_ARGS__)

/* The driver's count of clusters holds for the very card, whose groups the tables may lack. */
static uint64_t capacity_of(const subject *s)
{
    const occplan_kernel *kernel = s->kernel;
    uint64_t planned = s->cell->public.residency->concurrent_blocks;
    int64_t clusters = build_of(kernel)->recorded->active_clusters;
    bool ran_here = kernel->sms == s->gpu->sms && g_strcmp0(kernel->arch, s->gpu->arch->name) == 0;
    if (!ran_here || clusters <= 0 || !kernel->cluster.x || !s->cell->public.residency->upper_bound)
        return planned;
    return MIN(planned, capped_product((uint64_t)clusters, occplan_dim3_count(kernel->cluster)));
}

/* In one wave, the SMs with the most blocks set the time. In several, the count of waves does. */
static uint64_t room_taken(const subject *s)
{
    uint64_t capacity = s->usage->capacity;
    return s->grid > capacity ? round_up(s->grid, capacity) : round_up(s->grid, s->gpu->sms);
}

static void advise(const subject *s, finding_code code, occplan_confidence confidence,
                   const char *message, const char *fix, const char *hint)
{
    occplan_finding *advice = occplan_findings_add(s->findings, code, confidence, "%s", message);
    advice->fix = fix;
    s->usage->public.advice = advice;
    s->usage->hint = hint;
}

static const char *describe_idleness(const subject *s)
{
    uint64_t capacity = s->usage->capacity;
    uint32_t sms = s->gpu->sms;
    if (s->grid < sms)
        return TEXT("Its grid of %" PRIu64 " block%s leaves %" PRIu64 " of %u SMs idle.", s->grid,
                    occplan_plural(s->grid), sms - s->grid, sms);
    if (s->grid <= capacity)
        return TEXT("Its %" PRIu64 " blocks do not divide evenly among %u SMs.", s->grid, sms);
    uint64_t tail = s->grid % capacity;
    return TEXT("The last of its %" PRIu64 " waves has %" PRIu64 " block%s in %" PRIu64 " slots.",
                divide_up(s->grid, capacity), tail, occplan_plural(tail), capacity);
}

static void advise_on_grid(const subject *s)
{
    const char *library = s->usage->public.library;
    const char *message = describe_idleness(s);
    uint64_t above = room_taken(s);
    uint64_t below = above - (s->grid > s->usage->capacity ? s->usage->capacity : s->gpu->sms);
    finding_code code = s->grid < s->gpu->sms ? CODE_SMALL_GRID : CODE_WAVE_TAIL;
    int64_t timed = s->kernel->launches - build_of(s->kernel)->recorded->untimed;
    if (timed && s->kernel->microseconds < BRIEF_MICROSECONDS * (double)timed)
        advise(s, CODE_BRIEF_KERNEL, OCCPLAN_LIKELY,
               TEXT("%s A launch lasts only %.1f us, so more blocks would gain little.", message,
                    s->kernel->microseconds / (double)timed),
               "Do more in each launch: batch the work, or fuse the kernel with the one before or "
               "after it.",
               "fewer launches");
    else if (library && code == CODE_SMALL_GRID)
        advise(s, code, OCCPLAN_CERTAIN, message,
               TEXT("%s takes the grid from the problem's shape, so try other sizes, or several "
                    "problems in one call.",
                    library),
               "problem size");
    else if (library)
        advise(s, code, OCCPLAN_CERTAIN, message,
               TEXT("%s takes the grid from the problem's shape. Sizes that give %.0f%% fewer or "
                    "%.0f%% more blocks would spread about evenly over the SMs.",
                    library, ceil(100 - 100.0 * (double)below / (double)s->grid),
                    floor(100.0 * (double)above / (double)s->grid - 100)),
               "problem size");
    else if (code == CODE_SMALL_GRID)
        advise(
            s, code, OCCPLAN_CERTAIN, message,
            TEXT("If the kernel is yours, share the work among at least %u blocks.", s->gpu->sms),
            TEXT("%u+ blocks", s->gpu->sms));
    else
        advise(s, code, OCCPLAN_CERTAIN, message,
               TEXT("If the kernel is yours, share the work among %" PRIu64 " or %" PRIu64
                    " blocks.",
                    below, above),
               TEXT("%" PRIu64 " or %" PRIu64 " blocks", below, above));
}

/* Low occupancy is no fault, so this is only something to try. */
static void advise_on_warps(const subject *s)
{
    const occplan_cell *c = &s->cell->public;
    g_autoptr(occplan_plan) plan = NULL;
    if (occplan_plan_launch(c->gpu, c->launch, &plan, NULL) != OCCPLAN_OK)
        return;
    const char *message =
        TEXT("An SM holds %.0f%% of the warps that it could. That matters only if "
             "the kernel waits for memory; well-tuned kernels often hold few.",
             100 * c->residency->occupancy);
    for (size_t i = 0; i < plan->gain_count; i++) {
        const occplan_gain *gain = plan->gains[i];
        const occplan_change *change = gain->changes;
        /* Halving a resource is another kernel, and not a change to this one. */
        if (gain->change_count > 1 ||
            (!g_str_equal(change->key, "carveout") && 4 * change->to < 3 * change->from))
            continue;
        advise(s, CODE_MORE_WARPS, OCCPLAN_POSSIBLE, message,
               occplan_gain_in_words(gain, s->findings),
               TEXT("%s %" PRId64, change->key, change->to));
        return;
    }
}

static void choose_advice(const subject *s)
{
    if (is_about_idle_sms(s->usage))
        advise_on_grid(s);
    else if (s->usage->public.library)
        return;
    else if (s->kernel->stack_bytes > 0)
        advise(s, CODE_LOCAL_MEMORY, OCCPLAN_CERTAIN,
               TEXT("Each thread has %" PRId64 " B of local memory, for a stack or for spills.",
                    s->kernel->stack_bytes),
               "Build with -Xptxas -v to see which. To avoid spills, allow more registers; to keep "
               "an array in registers, index it only with constants.",
               "local memory");
    else if (s->grid > s->usage->capacity && s->cell->public.residency->occupancy <= LOW_OCCUPANCY)
        advise_on_warps(s);
}

usage occplan_usage_of(recording *r, const cell *c)
{
    const kernel_library *library = occplan_library_of(c->public.name);
    usage u = {.public = {&c->public, -1, -1, -1, -1, library ? library->name : NULL, NULL}};
    subject s = {&u,
                 c,
                 c->public.kernel,
                 occplan_gpu_describe(c->public.gpu),
                 occplan_dim3_count(c->public.kernel->grid),
                 r->advice};
    if (c->public.state != OCCPLAN_STATE_RUNS || !s.kernel->threads.x || !s.grid ||
        !(u.capacity = capacity_of(&s)))
        return u;
    bool on_purpose = library && library->communicates;
    u.public.waves = (double)s.grid / (double)u.capacity;
    u.public.idle_sms = s.gpu->sms - (int64_t)MIN(MIN(s.grid, u.capacity), s.gpu->sms);
    u.idle_share = on_purpose ? 0 : 1 - (double)s.grid / (double)room_taken(&s);
    if (s.kernel->microseconds >= 0)
        u.public.idle_microseconds = u.idle_share * s.kernel->microseconds;
    u.hint = on_purpose ? "few SMs by design" : NULL;
    choose_advice(&s);
    return u;
}
