/* occplan._core: the library's calls, one for one. Rich results travel as the command's JSON. */
#include "convert.h"

#include "trace/trace.h"
#include "json/json.h"

METHOD(gpu)
{
    gpu_choice choice;
    g_autoptr(occplan_gpu) gpu = NULL;
    if (!PyArg_ParseTuple(args, "O&", to_choice, &choice))
        return NULL;
    choice.device = names_gpu(choice) ? choice.device : "0";
    CHECK_UNLOCKED(occplan_choose_gpu(&(gpu_source){.ask_device = occplan_ask_device}, choice, NULL,
                                      false, &gpu, &error));
    return wrap_gpu(g_steal_pointer(&gpu));
}

METHOD(gpus)
{
    (void)args;
    json_t *list = json_array();
    for (size_t i = 0; occplan_catalog_gpu_id(NULL, i); i++) {
        g_autoptr(occplan_gpu) gpu = NULL;
        if (occplan_gpu_find(NULL, occplan_catalog_gpu_id(NULL, i), &gpu, NULL) == OCCPLAN_OK)
            json_array_append_new(list, json_of_gpu(gpu));
    }
    return wrap_json(list);
}

METHOD(residency)
{
    occplan_gpu *gpu = NULL;
    occplan_launch launch;
    if (!PyArg_ParseTuple(args, "O&O&", to_gpu, &gpu, to_launch, &launch))
        return NULL;
    occplan_residency r = OCCPLAN_RESIDENCY_INIT;
    if (gpu)
        launch = occplan_with_block_size(occplan_gpu_describe(gpu), &launch);
    CHECK(occplan_compute_residency(gpu, &launch, &r, &error));
    PyObject *in_all = occplan_gpu_describe(gpu)->sms
                           ? PyLong_FromUnsignedLongLong(r.concurrent_blocks)
                           : Py_NewRef(Py_None);
    return Py_BuildValue("OINdI", r.launchable ? Py_True : Py_False, r.blocks_per_sm, in_all,
                         r.occupancy, r.limiters);
}

METHOD(plan)
{
    occplan_gpu *gpu = NULL;
    occplan_launch launch;
    int blocks = 0;
    g_autoptr(occplan_plan) plan = NULL;

    if (!PyArg_ParseTuple(args, "O&O&i", to_gpu, &gpu, to_launch, &launch, &blocks))
        return NULL;
    CHECK(occplan_plan_launch(gpu, &launch, &plan, &error));
    json_t *json = json_of_plan(gpu, plan);
    if (blocks > 0) {
        block_target target =
            occplan_find_block_target(occplan_gpu_describe(gpu), plan->launch, (uint32_t)blocks);
        json_add_target(json, &target);
    }
    return wrap_json(json);
}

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

static PyObject *array_struct_name;

typedef struct {
    PyObject *capsule; /* keeps the array alive */
    void *data;
    size_t count;
} integers;

/* False, with no exception, unless it is one plain row of 32-bit integers. */
static bool view_integers(PyObject *array, bool writable, integers *view)
{
    view->capsule = PyObject_GetAttr(array, array_struct_name);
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

METHOD(matmul)
{
    occplan_gpu *gpu = NULL;
    matmul_settings settings;
    g_autoptr(occplan_matmul_plan) plan = NULL;
    if (!PyArg_ParseTuple(args, "O&O&", to_gpu, &gpu, to_matmul, &settings))
        return NULL;
    CHECK(occplan_plan_matmul(gpu, &settings.matmul, &settings.config, &plan, &error));
    return wrap_json(json_of_matmul(gpu, plan));
}

METHOD(rank)
{
    occplan_gpu *gpu = NULL;
    matmul_settings problem;
    PyObject *given = NULL;
    Py_ssize_t top = 0;
    if (!PyArg_ParseTuple(args, "O&O&On", to_gpu, &gpu, to_matmul, &problem, &given, &top))
        return NULL;
    Py_ssize_t length = given == Py_None
                            ? (Py_ssize_t)occplan_matmul_candidates(&problem.matmul, NULL, 0)
                            : PyList_Size(given);
    if (length < 0)
        return NULL;
    size_t count = (size_t)length;
    g_autofree occplan_matmul_config *configs = g_new(occplan_matmul_config, count);
    g_autofree occplan_matmul_rank *ranks = g_new(occplan_matmul_rank, count);
    if (given == Py_None)
        occplan_matmul_candidates(&problem.matmul, configs, count);
    for (size_t i = 0; given != Py_None && i < count; i++) {
        matmul_settings one;
        if (!to_matmul(PyList_GetItem(given, (Py_ssize_t)i), &one))
            return NULL;
        configs[i] = one.config;
    }
    CHECK(occplan_rank_matmul(gpu, &problem.matmul, configs, count, ranks, &error));
    return wrap_json(json_of_ranking(&(ranking){gpu, &problem.matmul, configs, ranks, count,
                                                MIN(count, (size_t)top),
                                                occplan_matmul_caveat(gpu, &problem.matmul)}));
}

METHOD(probe)
{
    int index = 0;
    occplan_launch launch;
    const char *path = NULL;
    g_autoptr(occplan_device) device = NULL;
    g_autoptr(occplan_trace) trace = NULL;
    g_autoptr(occplan_plan) plan = NULL;
    if (!PyArg_ParseTuple(args, "iO&z", &index, to_launch, &launch, &path))
        return NULL;
    CHECK_UNLOCKED(occplan_device_open(NULL, (uint32_t)index, &device, &error));
    CHECK_UNLOCKED(occplan_device_probe(device, &launch, &trace, &error));
    if (path)
        CHECK(occplan_trace_save(trace, path, &error));
    CHECK(occplan_plan_probed_launch(trace, launch.grid.x != 0, &plan, &error));
    return wrap_json(json_of_probe(trace, plan));
}

METHOD(corun)
{
    occplan_gpu *gpu = NULL;
    occplan_launch first;
    occplan_launch second;
    g_autoptr(occplan_corun) corun = NULL;
    if (!PyArg_ParseTuple(args, "O&O&O&", to_gpu, &gpu, to_launch, &first, to_launch, &second))
        return NULL;
    CHECK(occplan_plan_corun(gpu, &first, &second, &corun, &error));
    return wrap_json(json_of_corun(gpu, corun, -1));
}

static PyMethodDef methods[] = {ENTRY(gpu),   ENTRY(gpus),          ENTRY(residency), ENTRY(plan),
                                ENTRY(batch), ENTRY(matmul),        ENTRY(rank),      ENTRY(probe),
                                ENTRY(corun), {NULL, NULL, 0, NULL}};

PyMODINIT_FUNC PyInit__core(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "occplan._core", .m_size = -1,
                                     .m_methods = methods};
    no_gpu_error = PyErr_NewExceptionWithDoc(
        "occplan.NoGpuError", "A GPU is needed, and there is none.", PyExc_RuntimeError, NULL);
    array_struct_name = PyUnicode_InternFromString("__array_struct__");
    PyObject *module = no_gpu_error && array_struct_name ? PyModule_Create(&definition) : NULL;
    PyObject *asker = PyCapsule_New((void *)occplan_ask_device, ASKER_CAPSULE, NULL);
    if (module && (PyModule_AddObjectRef(module, "ask_device", asker) != 0 ||
                   PyModule_AddObjectRef(module, "NoGpuError", no_gpu_error) != 0 ||
                   PyModule_AddStringConstant(module, "version", occplan_version()) != 0))
        Py_CLEAR(module);
    Py_XDECREF(asker);
    return module;
}
