/* Drawing in SVG. Labels are ours, never a user's, and are not escaped. */
#ifndef OCCPLAN_SHOW_DOCUMENT_CHART_H
#define OCCPLAN_SHOW_DOCUMENT_CHART_H

#include <glib.h>

#define INK "#414b5a"
#define BLUE "#2166ac"
#define ORANGE "#e08214"
#define GREEN "#1a7f37"

GString *svg_open(double width, double height);
GString *svg_close(GString *svg);
void svg_box(GString *svg, double x, double y, double width, double height, const char *fill);

/* `anchor` is start, middle or end. */
void svg_label(GString *svg, double x, double y, const char *anchor, const char *fill,
               const char *format, ...) G_GNUC_PRINTF(6, 7);

/* 1, 2 or 5 times a power of ten, for at most `most_ticks` ticks up to `range`. */
double tick_step(double range, double most_ticks);

typedef enum {
    DRAW_STEPS,
    DRAW_LINE,
    DRAW_DOTS,
    DRAW_MARK
} series_style;

typedef struct {
    double x, y;
} chart_point;

typedef struct {
    const char *name; /* NULL: not in the legend */
    const char *colour;
    series_style style; /* a step holds from the point before up to its own */
    const chart_point *points;
    size_t count;
} chart_series;

/* The x axis starts at 0. A maximum of 0 is taken from the data. */
typedef struct {
    double width, height;
    const char *x_label, *y_label;
    double x_most, y_most, y_least;
} chart_frame;

GString *chart_draw(chart_frame frame, const chart_series *series, size_t count);

#endif
