#ifndef OCCPLAN_SHOW_REPORTS_SHORT_NAMES_H
#define OCCPLAN_SHOW_REPORTS_SHORT_NAMES_H

#include "show/document/document.h"

enum {
    WIDEST_NAME = 48
};

/* Short names by the whole ones. One is wider than `width` only where it must be to differ. */
GHashTable *shorten_all(document *doc, const GPtrArray *names, glong width);

#endif
