#include "show/reports/reports.h"

enum {
    MISMATCHES_SHOWN = 20
};

void report_verification(document *doc, const verification *result)
{
    doc_headline(doc, result->mismatches->len || !result->count ? TONE_BAD : TONE_GOOD,
                 "The model got %u of %" PRIu64 " random %s wrong", result->mismatches->len,
                 result->count, result->pairs ? "pairs" : "launches");
    doc_paragraph(doc, "On %s, with --seed %" PRIu64 ".", phrase_gpu(doc, result->gpu),
                  result->seed);
    if (!result->pairs)
        doc_paragraph(doc,
                      "CUDA's occupancy API got %" PRIu64 " wrong. CUDA refused %" PRIu64
                      " of the launches.",
                      result->api_mismatches, result->refused);
    if (result->disturbed)
        doc_paragraph(doc,
                      "Other work on the GPU interrupted %" PRIu64 " more, which prove nothing.",
                      result->disturbed);
    for (size_t i = 0; i < MIN(result->mismatches->len, MISMATCHES_SHOWN); i++)
        doc_item(doc, NULL, "`%s`", (char *)result->mismatches->pdata[i]);
}
