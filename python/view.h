/* An answer for Python: the command's JSON, and a function that gives its report as HTML. That
 * keeps the question, so the report costs nothing until it is shown, and needs no file again. */
#ifndef OCCPLAN_PYTHON_VIEW_H
#define OCCPLAN_PYTHON_VIEW_H

#include "convert.h"

#include "show/views.h"

question *python_question(void);

/* Takes the question over, and gives its warnings. It may point into `arguments`. */
PyObject *wrap_answer(question **q, const view *v, const void *result, PyObject *arguments);

PyObject *wrap_document(document *doc);

#endif
