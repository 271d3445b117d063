/* Where the elapsed time of a recording went. */
#include "show/reports/usage_rows.h"

#include "show/document/chart.h"

enum {
    GPUS_SHOWN = 8,
    WIDTH = 940,
    STRIP_HEIGHT = 56,
    LINE = 20
};

static const double LEAST_SHOWN = 0.0005;

static const struct {
    const char *label, *colour, *mostly;
} uses[TIME_USES] = {
    {"kernels", BLUE, "kernels"},
    {"copies", "#67a9cf", "copies"},
    {"idle: launching", ORANGE, "waiting for the host to launch"},
    {"idle: round trips", "#8073ac", "round trips to the host"},
    {"idle: host's work", "#b2182b", "the host's work"},
    {"idle: unknown", "#878787", "waiting that the input does not explain"},
};

const char *phrase_use(time_use use)
{
    return uses[use].label;
}

const char *phrase_elapsed(document *doc, const elapsed *e)
{
    time_use rest = ranked_use(&e->steady, ranked_use(&e->steady, 0) == TIME_KERNELS);
    double share = share_in(&e->steady, TIME_KERNELS);
    const char *mostly =
        share < 0.8 ? doc_text(doc, "; the rest is %s %s",
                               share_in(&e->steady, rest) > (1 - share) / 2 ? "mostly" : "partly",
                               uses[rest].mostly)
                    : "";
    const char *figure = doc_text(doc, share < 0.01 ? "%.2g%%" : "%.0f%%", 100 * share);
    const char *where = e->gpus->len > 1 ? doc_text(doc, " on %u GPUs", e->gpus->len) : "";
    if (start_up_of(e) <= 0)
        return doc_text(doc, "Kernels ran for %s of %s%s%s", figure,
                        phrase_time(doc, e->microseconds), where, mostly);
    return doc_text(doc, "Start-up took %.0f%% of %s%s. After it, kernels ran for %s of the time%s",
                    100 * start_up_of(e) / e->all.whole, phrase_time(doc, e->microseconds), where,
                    figure, mostly);
}

static const char *phrase_device(document *doc, int64_t device)
{
    return device < 0 ? "GPU" : doc_text(doc, "GPU %" PRId64, device);
}

static void list_uses(document *doc, const elapsed *e)
{
    size_t gpus = e->gpus->len > 1 ? MIN(e->gpus->len, GPUS_SHOWN) : 0;
    bool starts_up = start_up_of(e) > 0;
    const char *header = starts_up ? "Spent on|Share||After start-up" : "Spent on|Share|";
    for (size_t i = 0; i < gpus; i++)
        header = doc_text(doc, "%s|%s", header, phrase_device(doc, gpu_time_at(e, i)->device));
    doc_table *table =
        doc_new_table(doc, doc_text(doc, "lrl%.*s", (int)(starts_up + gpus), "rrrrrrrrr"), header);
    for (size_t rank = 0; rank < TIME_USES; rank++) {
        time_use use = ranked_use(&e->all, rank);
        if (MAX(share_in(&e->all, use), share_in(&e->steady, use)) < LEAST_SHOWN)
            continue;
        table_cell(table, "%s", uses[use].label);
        table_cell(table, "%s", phrase_share(doc, share_in(&e->all, use)));
        table_bar(table, share_in(&e->all, use), 0);
        if (starts_up)
            table_cell(table, "%s", phrase_share(doc, share_in(&e->steady, use)));
        for (size_t i = 0; i < gpus; i++)
            table_cell(table, "%s", phrase_share(doc, share_in(&gpu_time_at(e, i)->all, use)));
    }
}

/* Each column is one slice of the time, filled from below with what was done in it. */
static void draw_gpu(document *doc, GString *svg, const gpu_time *gpu, double top)
{
    double width = WIDTH / (double)gpu->slice_count;
    double bottom = top + LINE + STRIP_HEIGHT;
    svg_label(svg, 0, top + 14, "start", INK, "%s", phrase_device(doc, gpu->device));
    svg_label(svg, WIDTH, top + 14, "end", INK, "%s", phrase_time(doc, gpu->all.whole));
    for (size_t i = 0; i < gpu->slice_count; i++) {
        double y = bottom;
        for (time_use use = 0; use < TIME_USES; use++) {
            double height = STRIP_HEIGHT * CLAMP(share_in(&gpu->slices[i], use), 0, 1);
            if (height >= 0.1)
                svg_box(svg, (double)i * width, y -= height, width + 0.3, height, uses[use].colour);
        }
    }
    double steady = WIDTH * (1 - gpu->steady.whole / gpu->all.whole);
    if (steady <= 0)
        return;
    svg_box(svg, MIN(steady, WIDTH - 2), top + LINE, 2, STRIP_HEIGHT + LINE, INK);
    svg_label(svg, steady - 6, bottom + 15, "end", INK, "start-up");
}

static void draw_uses(document *doc, const elapsed *e)
{
    size_t gpus = MIN(e->gpus->len, GPUS_SHOWN);
    double pitch = STRIP_HEIGHT + LINE + (start_up_of(e) > 0 ? LINE : 6);
    double legend = (double)gpus * pitch + 6;
    GString *svg = svg_open(WIDTH, legend + LINE);
    for (size_t i = 0; i < gpus; i++)
        draw_gpu(doc, svg, gpu_time_at(e, i), (double)i * pitch);
    for (time_use use = 0; use < TIME_USES; use++) {
        double x = (double)use * WIDTH / TIME_USES;
        svg_box(svg, x, legend, 12, 12, uses[use].colour);
        svg_label(svg, x + 18, legend + 10, "start", INK, "%s", uses[use].label);
    }
    doc_figure(doc, "Time runs from the first work on the left to the last on the right.",
               svg_close(svg));
}

static void add_wait(document *doc, const elapsed *e, const long_wait *wait)
{
    doc_item(doc, NULL, "%s of %s, at %s%s%s%s%s", phrase_time(doc, wait->microseconds),
             uses[wait->cause].mostly, phrase_time(doc, wait->at),
             e->gpus->len > 1 ? doc_text(doc, " on %s", phrase_device(doc, wait->device)) : "",
             wait->in_start_up ? " in the start-up" : "",
             wait->next ? doc_text(doc, ", before %s", phrase_kernel(doc, wait->next)) : "",
             wait->host ? doc_text(doc, ". The host was in %s.", wait->host) : ".");
}

void report_elapsed(document *doc, const elapsed *e)
{
    doc_heading(doc, "Where the time went");
    if (doc_shows_figures(doc))
        draw_uses(doc, e);
    list_uses(doc, e);
    if (e->gpus->len > GPUS_SHOWN)
        doc_paragraph(doc, "The other GPUs are in the --json output.");
    if (e->with_recording >= 0.01 * e->all.whole)
        doc_paragraph(
            doc,
            "The profiler may itself have left the GPU idle for up to %.0f%% of the time (a "
            "guess%s).",
            100 * e->with_recording / e->all.whole,
            e->profiler >= 0.005 * e->all.whole
                ? doc_text(doc, ", with %.0f%% measured", 100 * e->profiler / e->all.whole)
                : "");
    for (size_t i = 0; i < e->waits->len && idle_in(&e->all) >= 0.05 * e->all.whole; i++) {
        const long_wait *wait = &g_array_index(e->waits, long_wait, i);
        if (wait->microseconds < 0.005 * e->steady.whole / e->gpus->len)
            break;
        if (!i)
            doc_heading(doc, "The longest waits");
        add_wait(doc, e, wait);
    }
}
