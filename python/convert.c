#include "convert.h"

static const char GPU_CAPSULE[] = "occplan.gpu";
static const char CATALOG_CAPSULE[] = "occplan.catalog";

PyObject *no_gpu_error;

bool succeeded(occplan_status status, const occplan_error *error)
{
    if (status != OCCPLAN_OK)
        PyErr_Format(status == OCCPLAN_BAD_INPUT  ? PyExc_ValueError
                     : status == OCCPLAN_IO_ERROR ? PyExc_OSError
                     : status == OCCPLAN_NO_GPU   ? no_gpu_error
                                                  : PyExc_RuntimeError,
                     "%s", error->message);
    return status == OCCPLAN_OK;
}

static void free_gpu(PyObject *capsule)
{
    occplan_gpu_free(PyCapsule_GetPointer(capsule, GPU_CAPSULE));
}

PyObject *wrap_gpu(occplan_gpu *gpu)
{
    PyObject *capsule = PyCapsule_New(gpu, GPU_CAPSULE, free_gpu);
    if (!capsule)
        occplan_gpu_free(gpu);
    return capsule;
}

static void free_catalog(PyObject *capsule)
{
    occplan_catalog_free(PyCapsule_GetPointer(capsule, CATALOG_CAPSULE));
}

PyObject *wrap_catalog(occplan_catalog *catalog)
{
    PyObject *capsule = PyCapsule_New(catalog, CATALOG_CAPSULE, free_catalog);
    if (!capsule)
        occplan_catalog_free(catalog);
    return capsule;
}

PyObject *wrap_json(json_t *value)
{
    g_autofree char *text = json_dumps(value, JSON_COMPACT);
    json_decref(value);
    return text ? PyUnicode_FromString(text) : PyErr_NoMemory();
}

static int to_pointer(PyObject *object, const char *capsule, void **pointer)
{
    *pointer = object == Py_None ? NULL : PyCapsule_GetPointer(object, capsule);
    return object == Py_None || *pointer;
}

int to_gpu(PyObject *object, void *gpu)
{
    return to_pointer(object, GPU_CAPSULE, gpu);
}

int to_catalog(PyObject *object, void *catalog)
{
    return to_pointer(object, CATALOG_CAPSULE, catalog);
}

int to_origin(PyObject *tuple, void *origin)
{
    kernel_origin *o = origin;
    return tuple == Py_None ||
           PyArg_ParseTuple(tuple, "sLL", &o->name, &o->stack_bytes, &o->spill_bytes);
}

int to_words(PyObject *list, void *asked)
{
    question *q = asked;
    q->operands = g_new0(char *, MAX(PyList_Size(list), 0) + 1);
    for (Py_ssize_t i = 0, operands = 0; i < PyList_Size(list); i++) {
        const char *name = NULL;
        const char *value = NULL;
        if (!PyArg_ParseTuple(PyList_GetItem(list, i), "sy", &name, &value))
            return false;
        if (*name)
            add_flag(q, name, value);
        else
            q->operands[operands++] = g_strdup(value);
    }
    return true;
}

enum {
    TEXT_SIZE = 128
};

static bool append_scalar(PyObject *value, char text[TEXT_SIZE])
{
    if (PyBool_Check(value))
        return g_strlcat(text, value == Py_True ? "true" : "false", TEXT_SIZE) > 0;
    PyObject *string = PyObject_Str(value);
    Py_ssize_t length = 0;
    const char *utf8 = string ? PyUnicode_AsUTF8AndSize(string, &length) : NULL;
    bool whole =
        utf8 && (size_t)length == strlen(utf8) && g_strlcat(text, utf8, TEXT_SIZE) < TEXT_SIZE;
    if (utf8 && !whole)
        PyErr_Format(PyExc_ValueError, "%.60R is not a value that occplan takes", value);
    Py_XDECREF(string);
    return whole;
}

/* The usual case, without making a Python string. */
static bool write_natural(PyObject *value, char text[TEXT_SIZE])
{
    int overflow = 0;
    long number = PyLong_AsLongAndOverflow(value, &overflow);
    return number >= 0 && snprintf(text, TEXT_SIZE, "%ld", number) > 0;
}

/* As it would be typed on the command line, so that both check it in the same way. */
static bool as_text(PyObject *value, char text[TEXT_SIZE])
{
    *text = '\0';
    if (PyLong_CheckExact(value) && write_natural(value, text))
        return true;
    if (!PyTuple_Check(value) && !PyList_Check(value))
        return append_scalar(value, text);
    for (Py_ssize_t i = 0; i < PySequence_Size(value); i++) {
        g_strlcat(text, i ? "x" : "", TEXT_SIZE);
        PyObject *item = PySequence_GetItem(value, i);
        bool appended = item && append_scalar(item, text);
        Py_XDECREF(item);
        if (!appended)
            return false;
    }
    return true;
}

bool set_all(PyObject *keywords, key_setter set, void *target)
{
    PyObject *key = NULL;
    PyObject *value = NULL;
    for (Py_ssize_t at = 0; PyDict_Next(keywords, &at, &key, &value);) {
        char text[TEXT_SIZE];
        occplan_error error;
        const char *name = PyUnicode_AsUTF8AndSize(key, NULL);
        if (!name || (value != Py_None && !as_text(value, text)))
            return false;
        if (value != Py_None && set(target, name, text, &error) != OCCPLAN_OK) {
            if (!g_str_has_prefix(error.message, name))
                occplan_error_prefix(&error, "%s", name);
            return succeeded(OCCPLAN_BAD_INPUT, &error);
        }
    }
    return true;
}

static occplan_status set_launch(void *launch, const char *key, const char *value,
                                 occplan_error *error)
{
    return occplan_launch_set(launch, key, value, error);
}

static occplan_status set_matmul(void *target, const char *key, const char *value,
                                 occplan_error *error)
{
    matmul_settings *settings = target;
    return occplan_matmul_set(&settings->matmul, &settings->config, key, value, error);
}

int to_launch(PyObject *keywords, void *launch)
{
    *(occplan_launch *)launch = (occplan_launch)OCCPLAN_LAUNCH_INIT;
    return set_all(keywords, set_launch, launch);
}

int to_matmul(PyObject *keywords, void *settings)
{
    *(matmul_settings *)settings = (matmul_settings){OCCPLAN_MATMUL_INIT, {0}};
    return set_all(keywords, set_matmul, settings);
}
