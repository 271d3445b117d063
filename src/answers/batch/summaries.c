#include "answers/batch/summaries.h"

#include <stdlib.h>
#include <string.h>

/* The first cell that is not a figure. */
static const char *label_of(const occplan_csv_row *row)
{
    for (size_t i = 0; i < row->count; i++) {
        const char *text = row->fields[i] + strspn(row->fields[i], " *");
        if (*text && !g_ascii_isdigit(*text))
            return text;
    }
    return "";
}

/* Whether the label is the word, perhaps with a colon or a remark: "Total:", "Total (12)". */
static bool says(const char *label, const char *word)
{
    size_t length = strlen(word);
    if (g_ascii_strncasecmp(label, word, length) != 0)
        return false;
    const char *rest = label + length + (g_ascii_tolower(label[length]) == 's');
    return !*rest || strchr(" :*", *rest);
}

const char *summary_label(summaries *seen, const occplan_csv_row *row)
{
    static const char *const totals[] = {"total", "subtotal", "sub-total", "grand total"};
    static const char *const others[] = {"sum", "average", "avg", "mean", "overall", "all"};
    const char *label = label_of(row);
    bool total = false;
    bool other = false;
    if (*label && strchr("tsgamo", g_ascii_tolower(*label))) {
        for (size_t i = 0; i < G_N_ELEMENTS(totals); i++)
            total = total || says(label, totals[i]);
        for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
            other = other || says(label, others[i]);
    }
    const char *cell =
        seen->column >= 0 && (size_t)seen->column < row->count ? row->fields[seen->column] : "";
    uint64_t figure = strtoull(cell, NULL, 10);
    /* A kernel may well be named `sum` or `total`, so then the figures must show it. */
    bool adds_up =
        figure ? seen->rows > 1 && figure == seen->sum : seen->sum && g_ascii_isupper(*label);
    if ((total && !g_str_equal(label, "total")) || ((total || other) && adds_up))
        return label;
    seen->sum += figure;
    seen->rows++;
    return NULL;
}
