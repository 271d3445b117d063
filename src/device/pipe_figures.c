#include "device/pipe_figures.h"

#include <glib.h>
#include <math.h>

double occplan_overlap(const occplan_pipe_mix *mix, occplan_mix_way way)
{
    const double *alone = mix->alone_cycles;
    return round(100 * (alone[0] + alone[1] - mix->together_cycles[way]) /
                 MIN(alone[0], alone[1])) /
               100 +
           0.0;
}

double occplan_tera_operations(const occplan_gpu_info *gpu, double rate)
{
    return 2 * rate * gpu->sms * gpu->clock_mhz / 1e6;
}

double occplan_measured_rate(const occplan_pipe_results *results, occplan_rate rate)
{
    double best = 0;
    for (size_t pipe = 0; results && pipe < PIPE_COUNT; pipe++)
        if (pipe_rates[pipe] == rate)
            best = MAX(best, results->alone_rate[pipe]);
    return best;
}
