/* How each type of result in answers/answers.h is shown. */
#ifndef OCCPLAN_SHOW_VIEWS_H
#define OCCPLAN_SHOW_VIEWS_H

#include "answers/question.h"
#include "show/document/document.h"
#include "show/json.h"

typedef struct {
    void (*report)(document *doc, const void *result);
    void (*members)(json_writer *w, const void *result);
    bool has_rows; /* too many to indent */
} view;

/* The first three need no reader, and so no libelf. */
extern const view planned_view, ranking_view, pair_view, plans_view, probed_pair_view,
    inspection_view, run_view, check_view, difference_view, tuning_view, gpus_view, sweep_view,
    verification_view, pipes_view;

/* These two add the gates of one launch. */
void show_report(document *doc, const view *v, const answer *a);
void show_json(FILE *out, bool on_terminal, const view *v, const answer *a);

/* For g_free. */
char *view_json(const view *v, const void *result);

#define VIEW(name, report, record, has_rows)                                                       \
    static void name##_report(document *doc, const void *result)                                   \
    {                                                                                              \
        report(doc, result);                                                                       \
    }                                                                                              \
    static void name##_members(json_writer *w, const void *result)                                 \
    {                                                                                              \
        members_##record(w, result);                                                               \
    }                                                                                              \
    const view name##_view = {name##_report, name##_members, has_rows}

#endif
