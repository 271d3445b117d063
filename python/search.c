/* The search, as ask and tell. */
#include "methods.h"

#include <occplan/search.h>

static const char SEARCH_CAPSULE[] = "occplan.search";

static void free_search(PyObject *capsule)
{
    occplan_search_free(PyCapsule_GetPointer(capsule, SEARCH_CAPSULE));
}

static int to_search(PyObject *capsule, void *search)
{
    return (*(void **)search = PyCapsule_GetPointer(capsule, SEARCH_CAPSULE)) != NULL;
}

/* From a list of floats. It is left NULL for an empty one. */
static bool take_numbers(PyObject *list, double **numbers)
{
    *numbers = g_new(double, PyList_Size(list));
    for (Py_ssize_t i = 0; i < PyList_Size(list) && !PyErr_Occurred(); i++)
        (*numbers)[i] = PyFloat_AsDouble(PyList_GetItem(list, i));
    return !PyErr_Occurred();
}

METHOD(search)
{
    occplan_search_space space = OCCPLAN_SEARCH_SPACE_INIT;
    PyObject *rows = NULL, *labels = NULL, *launch_list = NULL, *beliefs = NULL;
    if (!PyArg_ParseTuple(args, "O&O!O!O!O!II", to_gpu, &space.gpu, &PyList_Type, &rows,
                          &PyList_Type, &labels, &PyList_Type, &launch_list, &PyList_Type, &beliefs,
                          &space.budget, &space.seed))
        return NULL;
    space.count = (uint32_t)PyList_Size(launch_list);
    space.setting_count = (uint32_t)PyList_Size(labels);
    if (PyList_Size(rows) != (Py_ssize_t)space.count * space.setting_count ||
        (PyList_Size(beliefs) && PyList_Size(beliefs) != space.count))
        return PyErr_Format(PyExc_ValueError, "estimates: expected one for each config");
    g_autofree double *settings = NULL;
    g_autofree double *estimates = NULL;
    g_autofree bool *is_label = g_new(bool, space.setting_count);
    g_autofree occplan_launch *launches = g_new(occplan_launch, space.count);
    g_autofree const occplan_launch **places = g_new(const occplan_launch *, space.count);
    if (!take_numbers(rows, &settings) || !take_numbers(beliefs, &estimates))
        return NULL;
    for (uint32_t i = 0; i < space.setting_count; i++)
        is_label[i] = PyList_GetItem(labels, i) == Py_True;
    for (uint32_t i = 0; i < space.count; places[i] = &launches[i], i++)
        if (!to_launch(PyList_GetItem(launch_list, i), &launches[i]))
            return NULL;
    space.settings = settings;
    space.labels = is_label;
    space.launches = places;
    space.estimates = estimates;
    occplan_search *search = NULL;
    occplan_error error;
    CHECK(&error, occplan_search_new(&space, &search, &error));
    PyObject *capsule = PyCapsule_New(search, SEARCH_CAPSULE, free_search);
    if (!capsule)
        occplan_search_free(search);
    return capsule;
}

METHOD(search_ask)
{
    occplan_search *search = NULL;
    unsigned count = 0;
    if (!PyArg_ParseTuple(args, "O&I", to_search, &search, &count))
        return NULL;
    g_autofree uint32_t *indexes = g_new(uint32_t, count);
    size_t asked = occplan_search_ask(search, indexes, count);
    return PyBytes_FromStringAndSize((const char *)indexes, (Py_ssize_t)(asked * sizeof *indexes));
}

METHOD(search_tell)
{
    occplan_search *search = NULL;
    unsigned index = 0;
    double time = 0;
    occplan_error error;
    if (!PyArg_ParseTuple(args, "O&Id", to_search, &search, &index, &time))
        return NULL;
    CHECK(&error, occplan_search_tell(search, index, time, &error));
    Py_RETURN_NONE;
}

METHOD(search_estimates)
{
    occplan_search *search = NULL;
    unsigned count = 0;
    if (!PyArg_ParseTuple(args, "O&I", to_search, &search, &count))
        return NULL;
    g_autofree double *times = g_new(double, count);
    occplan_search_estimates(search, times);
    return PyBytes_FromStringAndSize((const char *)times, (Py_ssize_t)(count * sizeof *times));
}
