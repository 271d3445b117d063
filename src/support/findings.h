/* Building lists of findings. */
#ifndef OCCPLAN_SUPPORT_FINDINGS_H
#define OCCPLAN_SUPPORT_FINDINGS_H

#include <glib.h>
#include <occplan/finding.h>

struct occplan_findings {
    GPtrArray *items;
    GPtrArray *texts;
};

occplan_findings *occplan_findings_new(void);
void occplan_findings_free(occplan_findings *findings);

/* `code` must be a literal. Fill in the other texts of the result with occplan_findings_text. */
occplan_finding *occplan_findings_add(occplan_findings *findings, const char *code,
                                      occplan_confidence confidence, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* A text that lives as long as the list. */
const char *occplan_findings_text(occplan_findings *findings, const char *format, ...)
    G_GNUC_PRINTF(2, 3);

/* Appends a copy of a finding from another list. */
void occplan_findings_copy(occplan_findings *findings, const occplan_finding *finding);

/* The most confident first; equals keep their order. */
void occplan_findings_rank(occplan_findings *findings);

#endif
