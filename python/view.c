#include "view.h"

#include "show/document/fragment.h"

static const char VIEW_CAPSULE[] = "occplan.view";

PyObject *wrap_document(document *doc)
{
    g_autoptr(GString) html = g_string_new(NULL);
    render_html_fragment(doc, html);
    return PyUnicode_DecodeUTF8(html->str, (Py_ssize_t)html->len, "replace");
}

typedef struct {
    question *q;
    const view *view;
    const void *result;
    PyObject *arguments;
} kept_answer;

question *python_question(void)
{
    question *q = question_new("");
    q->for_json = q->for_report = true;
    return q;
}

static PyObject *show(PyObject *capsule, G_GNUC_UNUSED PyObject *args)
{
    const kept_answer *a = PyCapsule_GetPointer(capsule, VIEW_CAPSULE);
    g_autoptr(document) doc = doc_new(FORMAT_HTML);
    question_add_figures(a->q);
    a->view->report(doc, a->result);
    return wrap_document(doc);
}

static void free_capsule(PyObject *capsule)
{
    g_autofree kept_answer *a = PyCapsule_GetPointer(capsule, VIEW_CAPSULE);
    question_free(a->q);
    Py_DECREF(a->arguments);
}

PyObject *wrap_answer(question **q, const view *v, const void *result, PyObject *arguments)
{
    static PyMethodDef definition = {"view", show, METH_NOARGS, NULL};
    for (size_t i = 0; i < (*q)->warnings->len; i++)
        if (PyErr_WarnFormat(PyExc_UserWarning, 2, "%s", (char *)(*q)->warnings->pdata[i]) != 0)
            return NULL;
    g_autofree kept_answer *kept = g_new(kept_answer, 1);
    PyObject *capsule = PyCapsule_New(kept, VIEW_CAPSULE, free_capsule);
    if (!capsule)
        return NULL;
    *g_steal_pointer(&kept) = (kept_answer){g_steal_pointer(q), v, result, Py_NewRef(arguments)};
    PyObject *function = PyCFunction_NewEx(&definition, capsule, NULL);
    Py_DECREF(capsule);
    g_autofree char *json = view_json(v, result);
    return Py_BuildValue("sN", json, function);
}
