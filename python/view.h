/* A view is a Python function that gives an answer's report as HTML. It keeps the answer, so the
 * report costs nothing until it is shown, and needs no file again. */
#ifndef OCCPLAN_PYTHON_VIEW_H
#define OCCPLAN_PYTHON_VIEW_H

#include "convert.h"

#include "show/document/document.h"

typedef struct {
    void *answer;
    void (*report)(document *doc, const void *answer);
    GDestroyNotify release;
    PyObject *arguments; /* what the answer points into */
} view;

/* The pair of `json` and the view. It takes over `json`, which may be NULL, and the answer. */
PyObject *wrap_answer(PyObject *json, view shown);

PyObject *wrap_document(document *doc);

/* Says below the headline which kernel the report is about. `name` may be NULL. */
void name_kernel(document *doc, const char *name);

#endif
