#include "advice/findings.h"

const occplan_finding *occplan_findings_at(const occplan_findings *findings, size_t index)
{
    return findings && index < findings->items->len ? findings->items->pdata[index] : NULL;
}

const char *occplan_confidence_name(occplan_confidence confidence)
{
    static const char *const names[] = {"certain", "measured", "likely", "possible"};
    return (size_t)confidence < G_N_ELEMENTS(names) ? names[confidence] : NULL;
}
