/* A report as one HTML element, for a notebook. */
#ifndef OCCPLAN_SHOW_DOCUMENT_FRAGMENT_H
#define OCCPLAN_SHOW_DOCUMENT_FRAGMENT_H

#include "show/document/document.h"

/* It has a background of its own, so that it reads in any theme. Long tables are cut short, in
 * `doc` too. */
void render_html_fragment(document *doc, GString *out);

#endif
