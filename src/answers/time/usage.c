/* How one recorded launch fills the GPU, and the one change most worth trying. */
#include "answers/time/recording.h"

#include "advice/tries.h"
#include "support/names.h"

#include <math.h>

static const double BRIEF_MICROSECONDS = 5; /* about what starting and ending a kernel takes */

typedef struct {
    usage *usage;
    const cell *cell;
    const occplan_kernel *kernel;
    const occplan_gpu_info *gpu;
    uint64_t grid;
    occplan_findings *findings;
    const occplan_try *first_try; /* or NULL */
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
    else if (s->first_try)
        advise(s, code, OCCPLAN_CERTAIN, message,
               TEXT("If the kernel is yours: %s", occplan_try_in_words(s->first_try, s->findings)),
               TEXT("%s", s->first_try->brief));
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

static void advise_to_try(const subject *s)
{
    const occplan_try *t = s->first_try;
    bool for_warps = t->kind == OCCPLAN_TRY_FEWER_REGISTERS || t->kind == OCCPLAN_TRY_LESS_SMEM;
    advise(s, for_warps ? CODE_MORE_WARPS : CODE_WORTH_TIMING, t->confidence, t->message,
           t->line ? TEXT("Write `%s`.", t->line) : TEXT("Time it with %s.", t->brief),
           TEXT("%s", t->brief));
    ((occplan_finding *)s->usage->public.advice)->evidence = TEXT("%s", t->evidence);
}

static double launch_ns(const subject *s)
{
    int64_t timed = s->kernel->launches - build_of(s->kernel)->recorded->untimed;
    return timed > 0 ? MAX(1e3 * s->kernel->microseconds / (double)timed, 0) : 0;
}

/* The time shows whether many small blocks are a burden, which a plan can only suspect. */
static const occplan_try *first_try(const subject *s, const occplan_plan *plan)
{
    bool starts_are_quick = s->gpu->block_start_ps && launch_ns(s) > 0 &&
                            !(plan->residency->limiters & RESOURCE_BIT(OCCPLAN_BLOCKS) &&
                              plan->residency->occupancy < 1);
    for (size_t i = 0; i < plan->try_count; i++)
        if (plan->tries[i]->kind != OCCPLAN_TRY_LARGER_BLOCKS || !starts_are_quick)
            return plan->tries[i];
    return NULL;
}

static void choose_advice(subject *s)
{
    const occplan_cell *c = &s->cell->public;
    bool is_own = !s->usage->public.library;
    g_autoptr(occplan_plan) plan = NULL;
    if (is_own && occplan_plan_launch(c->gpu, c->launch, &plan, NULL) == OCCPLAN_OK)
        s->first_try = first_try(s, plan);
    occplan_finding *slow_start =
        occplan_note_block_rate(s->gpu, c->launch, launch_ns(s), s->findings);
    if (slow_start) {
        s->usage->public.advice = slow_start;
        s->usage->hint = "fewer blocks";
        if (!is_own)
            slow_start->fix = TEXT("%s chooses the grid, so try other sizes or layouts.",
                                   s->usage->public.library);
    } else if (is_about_idle_sms(s->usage)) {
        advise_on_grid(s);
    } else if (s->first_try) {
        advise_to_try(s);
    } else if (is_own && s->kernel->stack_bytes > 0) {
        advise(s, CODE_LOCAL_MEMORY, OCCPLAN_CERTAIN,
               TEXT("Each thread has %" PRId64 " B of local memory, for a stack or for spills.",
                    s->kernel->stack_bytes),
               "Build with -Xptxas -v to see which. To avoid spills, allow more registers; to keep "
               "an array in registers, index it only with constants.",
               "local memory");
    }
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
                 .findings = r->advice};
    u.autotunes = library && library->role == AUTOTUNES;
    u.hint = u.autotunes ? "autotuning" : NULL;
    bool is_planned = c->public.state == OCCPLAN_STATE_RUNS && s.kernel->threads.x;
    /* A grid of fewer blocks than SMs leaves some idle, however many would fit on each. */
    bool is_small = c->public.state == OCCPLAN_STATE_UNKNOWN && s.gpu && s.grid < s.gpu->sms;
    if (!s.grid || !(u.capacity = is_planned ? capacity_of(&s) : is_small ? s.gpu->sms : 0))
        return u;
    bool on_purpose = library && library->role != COMPUTES;
    u.public.waves = is_planned ? (double)s.grid / (double)u.capacity : -1;
    u.public.idle_sms = s.gpu->sms - (int64_t)MIN(MIN(s.grid, u.capacity), s.gpu->sms);
    u.idle_share = on_purpose ? 0 : 1 - (double)s.grid / (double)room_taken(&s);
    if (s.kernel->microseconds >= 0)
        u.public.idle_microseconds = u.idle_share * s.kernel->microseconds;
    if (u.autotunes)
        return u;
    u.hint = on_purpose ? "few SMs by design" : NULL;
    if (is_planned)
        choose_advice(&s);
    else if (is_about_idle_sms(&u))
        advise_on_grid(&s);
    return u;
}
