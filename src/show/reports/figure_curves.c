#include "show/document/chart.h"
#include "show/reports/figures.h"

typedef enum {
    VARY_THREADS,
    VARY_REGS,
    VARY_SMEM
} varied;

static double occupancy_with(const occplan_gpu *gpu, occplan_launch launch, varied what,
                             uint32_t value)
{
    launch.grid.x = 0;
    if (what == VARY_THREADS)
        launch.threads = (occplan_dim3){value, 1, 1};
    else if (what == VARY_REGS)
        launch.regs = value;
    else
        launch.smem = value;
    occplan_residency residency = OCCPLAN_RESIDENCY_INIT;
    occplan_compute_residency(gpu, &launch, &residency, NULL);
    return 100 * residency.occupancy;
}

void figure_occupancy(document *doc, const occplan_gpu *gpu, const occplan_plan *plan)
{
    if (!doc_shows_figures(doc))
        return;
    const occplan_arch *arch = occplan_gpu_describe(gpu)->arch;
    const occplan_launch *launch = plan->launch;
    const struct {
        const char *label;
        uint32_t step, most;
        double scale, current;
    } axes[] = {
        [VARY_THREADS] = {"threads per block", 32, arch->max_threads_per_block, 1,
                          (double)occplan_dim3_count(launch->threads)},
        [VARY_REGS] = {"registers per thread", 1, arch->max_regs_per_thread, 1, launch->regs},
        [VARY_SMEM] = {"dynamic shared memory, KiB", 512, arch->smem_per_block_optin, 1024,
                       (double)launch->smem}};
    doc_heading(doc, "Occupancy when one thing changes");
    for (varied what = VARY_THREADS; what <= VARY_SMEM; what++) {
        size_t count = axes[what].most / axes[what].step;
        g_autofree chart_point *curve = g_new(chart_point, count);
        for (uint32_t i = 0; i < count; i++) {
            uint32_t value = (i + 1) * axes[what].step;
            curve[i] =
                (chart_point){value / axes[what].scale, occupancy_with(gpu, *launch, what, value)};
        }
        chart_point here = {axes[what].current / axes[what].scale,
                            100 * plan->residency->occupancy};
        chart_series series[] = {{NULL, BLUE, DRAW_STEPS, curve, count},
                                 {"this launch", ORANGE, DRAW_MARK, &here, 1}};
        chart_frame frame = {
            316, 220, axes[what].label, "occupancy, %", axes[what].most / axes[what].scale, 100, 0};
        doc_figure(doc, "", chart_draw(frame, series, what == VARY_REGS && !launch->regs ? 1 : 2));
    }
}

void figure_staircase(document *doc, const occplan_residency *planned,
                      const occplan_timings *timings, const char *time_label)
{
    enum {
        MOST_WAVES = 200,
        MOST_DOTS = 2000
    };
    uint64_t capacity = planned->concurrent_blocks;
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
