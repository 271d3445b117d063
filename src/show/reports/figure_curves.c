#include "show/document/chart.h"
#include "show/reports/figures.h"

void figure_occupancy(document *doc, const planned *p)
{
    if (!doc_shows_figures(doc))
        return;
    const occplan_launch *launch = p->plan->launch;
    const struct {
        const char *label;
        double scale, current;
    } axes[] = {
        [VARY_THREADS] = {"threads per block", 1, (double)occplan_dim3_count(launch->threads)},
        [VARY_REGS] = {"registers per thread", 1, launch->regs},
        [VARY_SMEM] = {"dynamic shared memory, KiB", 1024, (double)launch->smem}};
    doc_heading(doc, "Occupancy when one thing changes");
    for (varied what = 0; what < VARIED_COUNT; what++) {
        const occupancy_curve *curve = &p->curves[what];
        size_t count = curve->most / curve->step;
        g_autofree chart_point *points = g_new(chart_point, count);
        for (uint32_t i = 0; i < count; i++)
            points[i] =
                (chart_point){(i + 1) * curve->step / axes[what].scale, 100 * curve->occupancy[i]};
        chart_point here = {axes[what].current / axes[what].scale,
                            100 * p->plan->residency->occupancy};
        chart_series series[] = {{NULL, BLUE, DRAW_STEPS, points, count},
                                 {"this launch", ORANGE, DRAW_MARK, &here, 1}};
        chart_frame frame = {
            316, 220, axes[what].label, "occupancy, %", curve->most / axes[what].scale, 100, 0};
        doc_figure(doc, "", chart_draw(frame, series, what == VARY_REGS && !launch->regs ? 1 : 2));
    }
}

void figure_staircase(document *doc, const occplan_residency *residency,
                      const occplan_timings *timings, const char *time_label)
{
    enum {
        MOST_WAVES = 200,
        MOST_DOTS = 2000
    };
    uint64_t capacity = residency->concurrent_blocks;
    if (!doc_shows_figures(doc) || !capacity)
        return;
    size_t stride = timings ? timings->count / MOST_DOTS + 1 : 1;
    size_t dots = timings ? timings->count / stride : 0;
    g_autofree chart_point *measured = g_new(chart_point, dots);
    for (size_t i = 0; i < dots; i++)
        measured[i] = (chart_point){(double)timings->points[i * stride].blocks,
                                    timings->points[i * stride].time};
    uint64_t most = timings ? timings->points[timings->count - 1].blocks : 3 * capacity;
    uint64_t first_waves = timings ? (timings->points[0].blocks + capacity - 1) / capacity : 1;
    double wave_time = timings ? timings->points[0].time / (double)MAX(first_waves, 1) : 1;

    chart_point predicted[MOST_WAVES + 1] = {{0, wave_time}};
    uint64_t waves = (most + capacity - 1) / capacity;
    size_t count = MIN(waves, MOST_WAVES);
    for (size_t i = 1; i <= count; i++) {
        uint64_t wave = i * waves / count;
        predicted[i] = (chart_point){(double)MIN(wave * capacity, most), (double)wave * wave_time};
    }
    chart_series series[] = {{"predicted", BLUE, DRAW_STEPS, predicted, count + 1},
                             {"measured", ORANGE, DRAW_DOTS, measured, dots}};
    doc_figure(doc,
               doc_text(doc,
                        "If blocks did not slow each other, the time would step up every %" PRIu64
                        " blocks.",
                        capacity),
               chart_draw((chart_frame){960, 280, "blocks in the grid", time_label, 0, 0, 0},
                          series, timings ? 2 : 1));
}
