/* Building lists of findings. */
#ifndef OCCPLAN_ADVICE_FINDINGS_H
#define OCCPLAN_ADVICE_FINDINGS_H

#include <glib.h>
#include <occplan/finding.h>

typedef enum {
#define CODE(constant, spelling, about) CODE_##constant,
#include "advice/codes.def"
#undef CODE
} finding_code;

/* Goes with any advice to use fewer registers. */
#define SPILL_RISK                                                                                 \
    "Values that no longer fit spill to local memory, which can make the kernel several times "    \
    "slower. Look for spill stores with -Xptxas -v, and time it."

const char *occplan_code_spelling(finding_code code);

/* Of a finding in a list. Code branches on this, never on the spelling. */
finding_code occplan_code_of(const occplan_finding *finding);

/* The first with this code; NULL when there is none. */
const occplan_finding *occplan_findings_find(const occplan_findings *findings, finding_code code);

struct occplan_findings {
    GPtrArray *items;
    GPtrArray *arena; /* their texts, and whatever else is to live as long */
};

occplan_findings *occplan_findings_new(void);
void occplan_findings_free(occplan_findings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(occplan_findings, occplan_findings_free)

/* Fill in the other texts of the result with occplan_findings_text. */
occplan_finding *occplan_findings_add(occplan_findings *findings, finding_code code,
                                      occplan_confidence confidence, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* A text that lives as long as the list. */
const char *occplan_findings_text(occplan_findings *findings, const char *format, ...)
    G_GNUC_PRINTF(2, 3);

/* Appends a copy of a finding from another list. */
occplan_finding *occplan_findings_copy(occplan_findings *findings, const occplan_finding *finding);
void occplan_findings_extend(occplan_findings *findings, const occplan_findings *more);

/* The most confident first; equals keep their order. */
void occplan_findings_rank(occplan_findings *findings);

#endif
