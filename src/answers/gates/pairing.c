/* Finding each cell's counterpart in the baseline. */
#include "answers/gates/histories.h"

#include "answers/compare/difference.h"
#include "answers/time/recording.h"

enum {
    NAMES_SHOWN = 3
};

typedef struct {
    survey *s;
    survey_subject subject;
    bool has_one_arch;   /* so that a baseline without a target can be for it */
    bool assumes_target; /* and that was needed */
    occplan_error *error;
} pairing;

static bool has_figures(earlier e)
{
    return e.record->state == OCCPLAN_STATE_RUNS ||
           (e.record->state == OCCPLAN_STATE_CANNOT_LAUNCH && e.kernel->regs >= 0 &&
            e.kernel->static_smem >= 0);
}

/* What was planned for this architecture, or else the same code as it was planned for another. */
static loading select_records(const history *h, const cell *now, GArray *found)
{
    const char *arch = occplan_gpu_describe(now->public.gpu)->arch->name;
    const occplan_kernel *kernel = now->public.kernel;
    loading image = {.state = OCCPLAN_STATE_UNKNOWN, .kernel = earlier_at(h->before, 0).kernel};
    bool recorded = false;
    for (size_t i = 0; i < h->before->len; i++) {
        earlier e = earlier_at(h->before, i);
        if (g_strcmp0(e.record->arch, arch) != 0)
            continue;
        recorded = true;
        if (has_figures(e))
            g_array_append_val(found, e);
        else
            image = (loading){.state = e.record->state, .kernel = e.kernel};
    }
    for (size_t i = 0; !recorded && kernel && now->public.launch && i < h->before->len; i++) {
        earlier e = earlier_at(h->before, i);
        if (has_figures(e) && e.kernel->regs >= 0 && g_strcmp0(e.kernel->arch, kernel->arch) == 0)
            g_array_append_val(found, e);
    }
    return image;
}

static loading select_builds(pairing *p, const history *h, const cell *now, GArray *found)
{
    const occplan_arch *arch = occplan_gpu_describe(now->public.gpu)->arch;
    g_autoptr(GPtrArray) builds = g_ptr_array_sized_new(h->before->len);
    for (size_t i = 0; i < h->before->len; i++)
        g_ptr_array_add(builds, (void *)earlier_at(h->before, i).kernel);
    loading image =
        occplan_find_image(p->s, (const occplan_kernel *const *)builds->pdata, builds->len, arch);
    for (size_t i = 0; image.state == OCCPLAN_STATE_RUNS && i < builds->len; i++)
        if (occplan_image_is(image, builds->pdata[i], arch))
            g_array_append_vals(found, &g_array_index(h->before, earlier, i), 1);
    /* PTX that is too large for the GPU today was too large then. */
    if (image.state == OCCPLAN_STATE_JIT && occplan_is_same_build(image.kernel, now->public.kernel))
        image.state = now->public.state;
    return image;
}

/* Earlier builds with the same figures. */
typedef struct {
    earlier build;
    size_t unclaimed;
} stock;

/* Spills and stack count only if the other side, of which `other` is a build, gives them too. */
static GBytes *figures_of(const occplan_kernel *kernel, const occplan_kernel *other)
{
    if (!kernel || !other)
        return g_bytes_new(NULL, 0);
    const int64_t figures[] = {kernel->regs,
                               kernel->static_smem,
                               kernel->smem,
                               kernel->threads.x,
                               other->spill_bytes < 0 ? -1 : kernel->spill_bytes,
                               other->stack_bytes < 0 ? -1 : kernel->stack_bytes};
    return g_bytes_new(figures, sizeof figures);
}

static size_t claim(stock *from, size_t wanted)
{
    size_t taken = MIN(from->unclaimed, wanted);
    from->unclaimed -= taken;
    return wanted - taken;
}

/* One name may have many builds, in any order. The unchanged ones pair off first, and the rest in
 * the order that they come. */
static occplan_status pair_many(pairing *p, const GPtrArray *cells, const GArray *found)
{
    g_autoptr(GHashTable) by_figures =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autofree stock *stocks = g_new0(stock, found->len);
    size_t stock_count = 0;
    for (size_t i = 0; i < found->len; i++) {
        g_autoptr(GBytes) key =
            figures_of(earlier_at(found, i).kernel, ((const cell *)cells->pdata[0])->public.kernel);
        stock *same = g_hash_table_lookup(by_figures, key);
        if (!same) {
            g_hash_table_insert(by_figures, g_steal_pointer(&key), same = &stocks[stock_count++]);
            same->build = earlier_at(found, i);
        }
        same->unclaimed++;
    }
    g_autofree stock **twins = g_new(stock *, cells->len);
    g_autofree size_t *unpaired = g_new(size_t, cells->len);
    for (size_t i = 0; i < cells->len; i++) {
        const cell *c = cells->pdata[i];
        g_autoptr(GBytes) key = figures_of(c->public.kernel, earlier_at(found, 0).kernel);
        twins[i] = g_hash_table_lookup(by_figures, key);
        unpaired[i] = twins[i] ? claim(twins[i], c->copies) : c->copies;
    }
    for (size_t i = 0, next = 0; i < cells->len; i++) {
        while (next < stock_count && !stocks[next].unclaimed)
            next++;
        bool changed = unpaired[i] && next < stock_count;
        stock *partner = changed ? &stocks[next] : twins[i] ? twins[i] : &stocks[stock_count - 1];
        claim(partner, changed ? unpaired[i] : 0);
        TRY(occplan_compare_builds(p->s, cells->pdata[i], partner->build, p->error));
    }
    return OCCPLAN_OK;
}

/* A log that names no target is for one architecture, and which of several is not known. It does
 * speak for all where the present figures are also taken to. */
static bool drop_unplaced_builds(pairing *p, const cell *now, GArray *found)
{
    const occplan_kernel *kernel = now->public.kernel;
    size_t kept = 0;
    for (size_t i = 0; i < found->len; i++) {
        earlier e = earlier_at(found, i);
        bool assumed = !e.record && !e.kernel->target && kernel && kernel->target;
        p->assumes_target |= assumed && p->has_one_arch;
        if (!assumed || p->has_one_arch)
            g_array_index(found, earlier, kept++) = e;
    }
    bool dropped = kept < found->len;
    g_array_set_size(found, (guint)kept);
    return dropped;
}

/* `cells` are those of one kernel on one GPU. */
static occplan_status pair(pairing *p, const history *h, const GPtrArray *cells)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(earlier));
    earlier first = earlier_at(h->before, 0);
    cell *now = cells->pdata[0];
    loading image = first.record ? select_records(h, now, found) : select_builds(p, h, now, found);
    const char *lack = first.record && p->subject != SUBJECT_BUILDS
                           ? "The baseline has no figures for this GPU."
                           : NULL;
    if (drop_unplaced_builds(p, now, found)) {
        image.state = OCCPLAN_STATE_UNKNOWN;
        lack = "The baseline does not say what it was compiled for. Give the binary, or name only "
               "the GPU that it is for.";
    }
    if (found->len || image.state != OCCPLAN_STATE_UNKNOWN)
        p->s->public.compared += cells->len;
    if (found->len > 1)
        return pair_many(p, cells, found);
    for (size_t i = 0; i < cells->len; i++) {
        now = cells->pdata[i];
        if (found->len)
            TRY(occplan_compare_builds(p->s, now, earlier_at(found, 0), p->error));
        else if (lack && image.state == OCCPLAN_STATE_UNKNOWN &&
                 now->public.state == OCCPLAN_STATE_RUNS)
            occplan_cell_fails(p->s, now, "cannot be judged. %s", lack);
        else
            occplan_compare_states(p->s, now, image.kernel, image.state);
    }
    return OCCPLAN_OK;
}

/* Without GPUs to go by, each target is one. */
static void list_dropped_targets(pairing *p, const history *h)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < h->cells->len; i++) {
        const occplan_kernel *kernel = ((const cell *)h->cells->pdata[i])->public.kernel;
        if (!kernel->arch)
            return;
        g_hash_table_add(known, (void *)kernel->arch);
    }
    for (size_t i = 0; i < h->before->len; i++) {
        const occplan_kernel *kernel = earlier_at(h->before, i).kernel;
        if (kernel->arch && kernel->regs >= 0 && g_hash_table_add(known, (void *)kernel->arch))
            occplan_list_removed(p->s, kernel);
    }
}

static occplan_status compare_history(pairing *p, const history *h)
{
    bool named = p->subject != SUBJECT_LAUNCH;
    if (!h->cells->len && named)
        occplan_list_removed(p->s, earlier_at(h->before, 0).kernel);
    if (!h->before->len && named)
        g_array_append_vals(p->s->differences, &(occplan_difference){NULL, h->cells->pdata[0]}, 1);
    if (!h->cells->len || !h->before->len)
        return OCCPLAN_OK;
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    for (size_t g = 0; g < p->s->gpus->len; g++) {
        g_ptr_array_set_size(cells, 0);
        for (size_t i = 0; i < h->cells->len; i++)
            if (((const cell *)h->cells->pdata[i])->public.gpu == p->s->gpus->pdata[g])
                g_ptr_array_add(cells, h->cells->pdata[i]);
        if (cells->len)
            TRY(pair(p, h, cells));
    }
    if (p->subject == SUBJECT_BUILDS)
        list_dropped_targets(p, h);
    return OCCPLAN_OK;
}

static occplan_status refuse_strangers(const pairing *p)
{
    g_autoptr(GString) names = g_string_new(NULL);
    size_t shown[2] = {0};
    for (size_t i = 0; i < p->s->differences->len; i++) {
        occplan_difference d = g_array_index(p->s->differences, occplan_difference, i);
        if ((!d.before || !d.after) && shown[!d.before]++ < NAMES_SHOWN)
            g_string_append_printf(names, "; %s %.100s", d.before ? "removed" : "added",
                                   latest_side(&d)->name);
    }
    return BAD_INPUT(p->error,
                     "%s has no kernel of the same name and target, so nothing could be compared%s",
                     p->s->baseline, names->str);
}

static bool has_one_arch(const GPtrArray *gpus)
{
    for (size_t i = 1; i < gpus->len; i++)
        if (!g_str_equal(occplan_gpu_describe(gpus->pdata[i])->arch->name,
                         occplan_gpu_describe(gpus->pdata[0])->arch->name))
            return false;
    return true;
}

/* A recording can keep all its blocks and still be slower. */
static void compare_times(survey *s, const baseline *b)
{
    for (size_t i = 0; i < s->inputs->len; i++) {
        const survey_input *input = s->inputs->pdata[i];
        if (!occplan_is_recording(input->kernels))
            continue;
        g_autoptr(time_difference) d = occplan_is_recording(b->kernels)
                                           ? occplan_compare_times(s, b->kernels, input->kernels)
                                           : NULL;
        const char *unfair = d ? d->unfair : "The baseline is no recording.";
        if (unfair)
            occplan_findings_add(s->findings, CODE_UNUSED_INPUT, OCCPLAN_CERTAIN,
                                 "Times are not compared, so it may have become slower. %s",
                                 unfair);
        else if (d->kernels.verdict == CHANGE_SLOWER || d->whole.verdict == CHANGE_SLOWER)
            g_ptr_array_add(s->failures,
                            (void *)occplan_survey_text(
                                s,
                                "%s is slower than the baseline. %s `occplan compare` shows where.",
                                input->path, occplan_slowdown_failure(s, d, 0)));
    }
}

static occplan_status compare_all(pairing *p, baseline *b)
{
    TRY(occplan_read_baseline(p->s, b, p->error));
    g_autoptr(GPtrArray) histories = occplan_find_histories(p->s, b, p->subject == SUBJECT_LAUNCH);
    for (size_t i = 0; i < histories->len; i++)
        TRY_AT(compare_history(p, histories->pdata[i]), p->error, "%s", p->s->baseline);
    if (p->assumes_target)
        occplan_findings_add(
            p->s->findings, CODE_TARGET_ASSUMED, OCCPLAN_CERTAIN,
            "The baseline names no target. It is assumed to be built for this GPU.");
    compare_times(p->s, b);
    if (p->s->public.compared || p->s->failures->len)
        return OCCPLAN_OK;
    if (p->subject != SUBJECT_MATRIX)
        return refuse_strangers(p);
    g_ptr_array_add(
        p->s->failures,
        "The baseline has no kernel of the same name and target, so nothing could be compared.");
    return OCCPLAN_OK;
}

occplan_status occplan_compare_with_baseline(survey *s, survey_subject subject,
                                             occplan_error *error)
{
    baseline b = {0};
    occplan_status status =
        compare_all(&(pairing){s, subject, has_one_arch(s->gpus), false, error}, &b);
    g_clear_pointer(&b.records, g_array_unref);
    return status;
}
