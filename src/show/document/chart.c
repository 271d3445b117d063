#include "show/document/chart.h"

#include <math.h>

enum {
    LEFT = 52,
    RIGHT = 18,
    TOP = 28,
    BOTTOM = 40
};

GString *svg_open(double width, double height)
{
    GString *svg = g_string_new(NULL);
    g_string_printf(svg,
                    "<svg role=\"img\" width=\"%.0f\" height=\"%.0f\" viewBox=\"0 0 %.0f %.0f\">",
                    width, height, width, height);
    return svg;
}

GString *svg_close(GString *svg)
{
    return g_string_append(svg, "</svg>");
}

void svg_box(GString *svg, double x, double y, double width, double height, const char *fill)
{
    g_string_append_printf(
        svg, "<rect x=\"%.1f\" y=\"%.2f\" width=\"%.1f\" height=\"%.2f\" fill=\"%s\"/>", x, y,
        width, height, fill);
}

void svg_label(GString *svg, double x, double y, const char *anchor, const char *fill,
               const char *format, ...)
{
    g_string_append_printf(svg, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\" fill=\"%s\">", x, y,
                           anchor, fill);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(svg, format, arguments);
    va_end(arguments);
    g_string_append(svg, "</text>");
}

double tick_step(double range, double most_ticks)
{
    double least = range / most_ticks;
    double power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static chart_point place(const chart_frame *frame, chart_point point)
{
    return (chart_point){
        LEFT + MIN(point.x / frame->x_most, 1) * (frame->width - LEFT - RIGHT),
        frame->height - BOTTOM -
            CLAMP((point.y - frame->y_least) / (frame->y_most - frame->y_least), 0, 1) *
                (frame->height - TOP - BOTTOM)};
}

static void draw_axes(GString *svg, const chart_frame *frame)
{
    double step = tick_step(frame->y_most - frame->y_least, 6);
    for (int tick = (int)(frame->y_least / step); tick * step <= frame->y_most * 1.001; tick++) {
        double y = place(frame, (chart_point){0, tick * step}).y;
        svg_box(svg, LEFT, y, frame->width - LEFT - RIGHT, 1, tick ? "#e4e8ee" : INK);
        svg_label(svg, LEFT - 6, y + 4, "end", INK, "%g", tick * step);
    }
    step = tick_step(frame->x_most, frame->width / 55);
    for (int tick = 0; tick * step <= frame->x_most * 1.001; tick++) {
        double x = place(frame, (chart_point){tick * step, 0}).x;
        svg_box(svg, x, frame->height - BOTTOM, 1, 4, INK);
        svg_label(svg, x, frame->height - BOTTOM + 17, "middle", INK, "%g", tick * step);
    }
    svg_label(svg, (LEFT + frame->width - RIGHT) / 2, frame->height - 5, "middle", INK, "%s",
              frame->x_label);
    svg_label(svg, 4, 14, "start", INK, "%s", frame->y_label);
}

static void draw_series(GString *svg, const chart_frame *frame, const chart_series *series)
{
    g_string_append_printf(
        svg, "<path fill=\"none\" stroke=\"%s\" stroke-linecap=\"round\" stroke-width=\"%d\" d=\"",
        series->colour,
        series->style == DRAW_MARK   ? 11
        : series->style == DRAW_DOTS ? 5
                                     : 2);
    for (size_t i = 0; i < series->count; i++) {
        chart_point at = place(frame, series->points[i]);
        if (i == 0 || series->style >= DRAW_DOTS)
            g_string_append_printf(svg, "M%.1f %.1fh0", at.x, at.y);
        else if (series->style == DRAW_STEPS)
            g_string_append_printf(svg, "V%.1fH%.1f", at.y, at.x);
        else
            g_string_append_printf(svg, "L%.1f %.1f", at.x, at.y);
    }
    g_string_append(svg, "\"/>");
}

GString *chart_draw(chart_frame frame, const chart_series *series, size_t count)
{
    chart_point most = {1e-9, 1e-9};
    for (size_t s = 0; s < count; s++)
        for (size_t i = 0; i < series[s].count; i++)
            most = (chart_point){MAX(most.x, series[s].points[i].x),
                                 MAX(most.y, series[s].points[i].y)};
    frame.x_most = frame.x_most > 0 ? frame.x_most : most.x;
    frame.y_most = frame.y_most > 0 ? frame.y_most : MIN(most.y, 1e300) * 1.08;
    GString *svg = svg_open(frame.width, frame.height);
    draw_axes(svg, &frame);
    double legend = frame.width - RIGHT;
    for (size_t s = 0; s < count; s++) {
        draw_series(svg, &frame, &series[s]);
        if (!series[s].name)
            continue;
        svg_label(svg, legend, 14, "end", series[s].colour, "&#9679; %s", series[s].name);
        legend -= 7.0 * (double)strlen(series[s].name) + 26;
    }
    return svg_close(svg);
}
