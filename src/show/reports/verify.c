#include "show/reports/experiments.h"

enum {
    MISMATCHES_SHOWN = 20
};

void report_verification(document *doc, const verify_result *result)
{
    doc_headline(doc, result->mismatch_count || !result->count ? TONE_BAD : TONE_GOOD,
                 "The model got %zu of %" PRIu64 " random %s wrong", result->mismatch_count,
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
    for (size_t i = 0; i < MIN(result->mismatch_count, MISMATCHES_SHOWN); i++)
        doc_item(doc, NULL, "`%s`", result->mismatches[i]);
}
