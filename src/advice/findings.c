#include "advice/findings.h"

#include "support/arena.h"

typedef struct {
    occplan_finding public;
    finding_code code;
} listed_finding;

static const char *const spellings[] = {
#define CODE(constant, spelling, about) spelling,
#include "advice/codes.def"
#undef CODE
};

const char *occplan_code_spelling(finding_code code)
{
    return spellings[code];
}

finding_code occplan_code_of(const occplan_finding *finding)
{
    return ((const listed_finding *)finding)->code;
}

const occplan_finding *occplan_findings_find(const occplan_findings *findings, finding_code code)
{
    for (size_t i = 0; i < findings->items->len; i++)
        if (occplan_code_of(findings->items->pdata[i]) == code)
            return findings->items->pdata[i];
    return NULL;
}

occplan_findings *occplan_findings_new(void)
{
    occplan_findings *findings = g_new(occplan_findings, 1);
    findings->items = g_ptr_array_new_with_free_func(g_free);
    findings->arena = arena_new();
    return findings;
}

void occplan_findings_free(occplan_findings *findings)
{
    if (!findings)
        return;
    g_ptr_array_unref(findings->items);
    g_ptr_array_unref(findings->arena);
    g_free(findings);
}

const char *occplan_findings_text(occplan_findings *findings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_keep(findings->arena, g_strdup_vprintf(format, arguments));
    va_end(arguments);
    return text;
}

occplan_finding *occplan_findings_add(occplan_findings *findings, finding_code code,
                                      occplan_confidence confidence, const char *format, ...)
{
    listed_finding *listed = g_new(listed_finding, 1);
    *listed = (listed_finding){{.code = spellings[code], .confidence = confidence}, code};
    occplan_finding *finding = &listed->public;
    va_list arguments;
    va_start(arguments, format);
    finding->message = arena_keep(findings->arena, g_strdup_vprintf(format, arguments));
    va_end(arguments);
    g_ptr_array_add(findings->items, finding);
    return finding;
}

occplan_finding *occplan_findings_copy(occplan_findings *findings, const occplan_finding *finding)
{
    occplan_finding *copy = occplan_findings_add(findings, occplan_code_of(finding),
                                                 finding->confidence, "%s", finding->message);
    copy->evidence = arena_text(findings->arena, finding->evidence);
    copy->experiment = arena_text(findings->arena, finding->experiment);
    copy->fix = arena_text(findings->arena, finding->fix);
    copy->cuda_error = arena_text(findings->arena, finding->cuda_error);
    return copy;
}

void occplan_findings_extend(occplan_findings *findings, const occplan_findings *more)
{
    for (size_t i = 0; i < more->items->len; i++)
        occplan_findings_copy(findings, more->items->pdata[i]);
}

static int by_confidence(gconstpointer a, gconstpointer b)
{
    return (int)(*(const occplan_finding *const *)a)->confidence -
           (int)(*(const occplan_finding *const *)b)->confidence;
}

void occplan_findings_rank(occplan_findings *findings)
{
    g_ptr_array_sort(findings->items, by_confidence);
}
