#include "view.h"

#include "show/document/fragment.h"
#include "show/reports/reports.h"

static const char VIEW_CAPSULE[] = "occplan.view";

PyObject *wrap_document(document *doc)
{
    g_autoptr(GString) html = g_string_new(NULL);
    render_html_fragment(doc, html);
    return PyUnicode_DecodeUTF8(html->str, (Py_ssize_t)html->len, "replace");
}

void name_kernel(document *doc, const char *name)
{
    if (!name)
        return;
    doc_paragraph(doc, "The kernel is %s", phrase_kernel(doc, name));
    g_ptr_array_insert(doc->parts, 1, g_ptr_array_steal_index(doc->parts, doc->parts->len - 1));
}

static PyObject *show(PyObject *capsule, G_GNUC_UNUSED PyObject *args)
{
    const view *v = PyCapsule_GetPointer(capsule, VIEW_CAPSULE);
    g_autoptr(document) doc = doc_new(FORMAT_HTML);
    v->report(doc, v->answer);
    return wrap_document(doc);
}

static void free_view(view *v)
{
    v->release(v->answer);
    Py_DECREF(v->arguments);
    g_free(v);
}

static void free_capsule(PyObject *capsule)
{
    free_view(PyCapsule_GetPointer(capsule, VIEW_CAPSULE));
}

PyObject *wrap_answer(PyObject *json, view shown)
{
    static PyMethodDef definition = {"view", show, METH_NOARGS, NULL};
    view *kept = g_memdup2(&shown, sizeof shown);
    Py_INCREF(kept->arguments);
    PyObject *capsule = json ? PyCapsule_New(kept, VIEW_CAPSULE, free_capsule) : NULL;
    if (!capsule)
        free_view(kept);
    PyObject *function = capsule ? PyCFunction_NewEx(&definition, capsule, NULL) : NULL;
    PyObject *pair = function ? PyTuple_Pack(2, json, function) : NULL;
    Py_XDECREF(function);
    Py_XDECREF(capsule);
    Py_XDECREF(json);
    return pair;
}
