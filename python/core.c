/* occplan._core: everything that reads no kernels from files. */
#include "methods.h"
#include "view.h"

#include "device/experiments.h"
#include "support/demangle.h"

static METHOD(demangle)
{
    const char *symbol = NULL;
    if (!PyArg_ParseTuple(args, "y", &symbol))
        return NULL;
    g_autofree char *name = demangle(symbol);
    return PyUnicode_FromFormat("%s", name ? name : symbol);
}

static bool add_table(document *doc, const char *alignment, PyObject *cells)
{
    doc_table *table = doc_new_table(doc, alignment, "");
    for (Py_ssize_t i = 0; i < PyList_Size(cells); i++) {
        const char *text = PyUnicode_AsUTF8AndSize(PyList_GetItem(cells, i), NULL);
        if (!text)
            return false;
        table_cell(table, "%s", text);
    }
    return true;
}

/* For results that the command has no report of. A part is a paragraph, or else a table: the
 * alignment of its columns, and its cells row by row. */
static METHOD(html)
{
    const char *heading = NULL;
    PyObject *parts = NULL;
    if (!PyArg_ParseTuple(args, "sO!", &heading, &PyList_Type, &parts))
        return NULL;
    g_autoptr(document) doc = doc_new(FORMAT_HTML);
    if (*heading)
        doc_heading(doc, "%s", heading);
    for (Py_ssize_t i = 0; i < PyList_Size(parts); i++) {
        const char *text = NULL;
        PyObject *cells = NULL;
        if (!PyArg_ParseTuple(PyList_GetItem(parts, i), "sO!", &text, &PyList_Type, &cells))
            return NULL;
        if (!PyList_Size(cells))
            doc_paragraph(doc, "%s", text);
        else if (!add_table(doc, text, cells))
            return NULL;
    }
    return wrap_document(doc);
}

PyMODINIT_FUNC PyInit__core(void)
{
    static PyMethodDef methods[] = {
        ENTRY(catalog),       ENTRY(gpu),         ENTRY(gpu_at),
        ENTRY(describe),      ENTRY(gpu_state),   ENTRY(gpu_from_state),
        ENTRY(residency),     ENTRY(keywords),    ENTRY(plan),
        ENTRY(batch),         ENTRY(matmul),      ENTRY(rank),
        ENTRY(probe),         ENTRY(corun),       ENTRY(html),
        ENTRY(demangle),      ENTRY(barriers),    ENTRY(search),
        ENTRY(search_ask),    ENTRY(search_tell), ENTRY(search_estimates),
        {NULL, NULL, 0, NULL}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "occplan._core", .m_size = -1,
                                     .m_methods = methods};
    no_gpu_error = PyErr_NewExceptionWithDoc(
        "occplan.NoGpuError", "A GPU is needed, and there is none.", PyExc_RuntimeError, NULL);
    PyObject *module = no_gpu_error ? PyModule_Create(&definition) : NULL;
    PyObject *capsule = PyCapsule_New((void *)occplan_ask_device, ASKER_CAPSULE, NULL);
    if (module && (PyModule_AddObjectRef(module, "ask_device", capsule) != 0 ||
                   PyModule_AddObjectRef(module, "NoGpuError", no_gpu_error) != 0 ||
                   PyModule_AddStringConstant(module, "version", occplan_version()) != 0))
        Py_CLEAR(module);
    Py_XDECREF(capsule);
    return module;
}
