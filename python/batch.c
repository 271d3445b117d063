/* Arrays of launches, read where they lie. */
#include "methods.h"

enum {
    BATCH_ARRAYS = 7,
    BATCH_INPUTS = 5
};

/* What the capsule `__array_struct__` holds, as NumPy's array interface protocol lays it down. The
 * limited API of Python 3.10 has no buffers. */
typedef struct {
    int two, dimensions;
    char kind;
    int item_size, flags;
    Py_ssize_t *shape, *strides;
    void *data;
} array_interface;

enum {
    ARRAY_CONTIGUOUS = 0x1,
    ARRAY_ALIGNED = 0x100,
    ARRAY_NOT_SWAPPED = 0x200,
    ARRAY_WRITABLE = 0x400
};

typedef struct {
    PyObject *capsule; /* keeps the array alive */
    void *data;
    size_t count;
} integers;

/* False, with no exception, unless it is one plain row of 32-bit integers. */
static bool view_integers(PyObject *array, bool writable, integers *view)
{
    static PyObject *name;
    name = name ? name : PyUnicode_InternFromString("__array_struct__");
    view->capsule = name ? PyObject_GetAttr(array, name) : NULL;
    const array_interface *a = view->capsule ? PyCapsule_GetPointer(view->capsule, NULL) : NULL;
    if (!a) {
        PyErr_Clear();
        return false;
    }
    int needed =
        ARRAY_CONTIGUOUS | ARRAY_ALIGNED | ARRAY_NOT_SWAPPED | (writable ? ARRAY_WRITABLE : 0);
    if (a->two != 2 || a->dimensions != 1 || (a->kind != 'i' && a->kind != 'u') ||
        a->item_size != sizeof(uint32_t) || (a->flags & needed) != needed)
        return false;
    view->data = a->data;
    view->count = (size_t)a->shape[0];
    return true;
}

METHOD(batch)
{
    occplan_gpu *gpu = NULL;
    PyObject *arrays[BATCH_ARRAYS];
    integers views[BATCH_ARRAYS] = {0};
    if (!PyArg_ParseTuple(args, "O&OOOOOOO", to_gpu, &gpu, &arrays[0], &arrays[1], &arrays[2],
                          &arrays[3], &arrays[4], &arrays[5], &arrays[6]))
        return NULL;
    bool suitable = true;
    for (size_t i = 0; i < BATCH_ARRAYS && suitable; i++)
        suitable = (i && arrays[i] == Py_None) ||
                   (view_integers(arrays[i], i >= BATCH_INPUTS, &views[i]) &&
                    views[i].count == views[0].count);
    occplan_batch batch = {sizeof batch,  OCCPLAN_PATH_BEST, views[0].count, views[0].data,
                           views[1].data, views[2].data,     views[3].data,  views[4].data,
                           views[5].data, views[6].data};
    suitable = suitable && occplan_fit_batch(gpu, &batch, NULL) == OCCPLAN_OK;
    for (size_t i = 0; i < BATCH_ARRAYS; i++)
        Py_XDECREF(views[i].capsule);
    return PyBool_FromLong(suitable);
}
