/* What the library has to say about a launch, in words. */
#ifndef OCCPLAN_FINDING_H
#define OCCPLAN_FINDING_H

#include <occplan/status.h>

typedef enum occplan_confidence {
    OCCPLAN_CERTAIN = 0,  /* follows from documented limits */
    OCCPLAN_MEASURED = 1, /* seen on this kind of hardware, or in the trace at hand */
    OCCPLAN_LIKELY = 2,
    OCCPLAN_POSSIBLE = 3
} occplan_confidence;

typedef struct occplan_finding {
    const char *code; /* permanent; docs/findings.md lists them */
    const char *message;
    occplan_confidence confidence;
    const char *evidence;   /* this and the rest may be NULL */
    const char *experiment; /* what would settle it */
    const char *fix;
    const char *cuda_error; /* what CUDA or the compiler says of a launch that cannot run */
} occplan_finding;

/* A list that belongs to the result it is part of. */
typedef struct occplan_findings occplan_findings;

/* Each finding in turn, the most important first; NULL past the last. */
OCCPLAN_API const occplan_finding *occplan_findings_at(const occplan_findings *findings,
                                                       size_t index);

/* "certain", "measured", "likely" or "possible". */
OCCPLAN_API const char *occplan_confidence_name(occplan_confidence confidence);

#endif
