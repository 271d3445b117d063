/* occplan._readers: apart from the rest, because libelf and SQLite cannot be linked into a shared
 * object and so must be on the machine. */
#include "view.h"

#include "answers/answers.h"
#include "launch/writing.h"
#include "support/names.h"

static device_asker ask_device;

/* From None, or a list of block counts and times. */
static int to_timings(PyObject *list, void *timings)
{
    if (list == Py_None)
        return true;
    size_t count = (size_t)MAX(PyList_Size(list), 0);
    g_autofree occplan_timing *points = g_new(occplan_timing, count);
    for (size_t i = 0; i < count; i++) {
        long long blocks = 0;
        if (!PyArg_ParseTuple(PyList_GetItem(list, (Py_ssize_t)i), "Ld", &blocks, &points[i].time))
            return false;
        points[i].blocks = (uint64_t)blocks;
    }
    occplan_error error;
    occplan_status status = occplan_timings_new(points, count, timings, &error);
    if (status != OCCPLAN_OK)
        occplan_error_prefix(&error, "timings");
    return succeeded(status, &error);
}

static occplan_status add_keyword(question *q, const char *key, const char *value)
{
    add_flag(q, KEEP(q, occplan_flag_name(key), g_free), value);
    return OCCPLAN_OK;
}

/* Each of these tries the keyword first, so that its error is spelled as the keyword. */
static occplan_status add_setting(void *q, const char *key, const char *value, occplan_error *error)
{
    TRY(occplan_settings_set(&(kernel_settings)KERNEL_SETTINGS_INIT, key, value, error));
    return add_keyword(q, key, value);
}

static occplan_status add_launch_figure(void *q, const char *key, const char *value,
                                        occplan_error *error)
{
    TRY(occplan_launch_set(&(occplan_launch)OCCPLAN_LAUNCH_INIT, key, value, error));
    return add_keyword(q, key, value);
}

static occplan_status add_check_setting(void *q, const char *key, const char *value,
                                        occplan_error *error)
{
    /* The C call has more keys, which no flag would carry. */
    if (!g_strv_contains(NAMES("gpu", "arch", "driver", "targets", "file", "skip_file"), key))
        return add_setting(q, key, value, error);
    g_autoptr(occplan_check) check = occplan_check_new(((question *)q)->source.catalog);
    TRY(occplan_check_set(check, key, value, error));
    return add_keyword(q, key, value);
}

static int to_gpus(PyObject *list, void *gpus)
{
    for (Py_ssize_t i = 0; i < PyList_Size(list); i++) {
        occplan_gpu *gpu = NULL;
        if (!to_gpu(PyList_GetItem(list, i), &gpu))
            return false;
        g_ptr_array_add(gpus, gpu);
    }
    return true;
}

static PyObject *ask(key_setter add, asker *how, const view *v, PyObject *args)
{
    g_autoptr(question) q = python_question();
    PyObject *keywords = NULL;
    occplan_timings *timings = NULL;
    q->source.ask_device = ask_device;
    bool parsed = PyArg_ParseTuple(args, "O&O&O&O|O&O&", to_words, q, to_gpus, q->gpus, to_catalog,
                                   &q->source.catalog, &keywords, to_timings, &timings, to_origin,
                                   &q->origin);
    q->timings = KEEP(q, timings, occplan_timings_free);
    if (!parsed || !set_all(keywords, add, q))
        return NULL;
    answer a = {0};
    CHECK_UNLOCKED(q->error, question_ask(q, how, &a));
    return wrap_answer(&q, v, a.result, args);
}

static METHOD(inspect)
{
    return ask(add_setting, ask_inspect, &inspection_view, args);
}

static METHOD(check)
{
    return ask(add_check_setting, ask_check, &check_view, args);
}

static METHOD(compare)
{
    return ask(add_launch_figure, ask_compare, &difference_view, args);
}

static METHOD(tune)
{
    return ask(add_launch_figure, ask_tune, &tuning_view, args);
}

static METHOD(explain)
{
    return ask(add_launch_figure, ask_explain, &planned_view, args);
}

/* The first kernel of machine code in memory. */
static METHOD(cubin)
{
    occplan_error error;
    PyObject *code = NULL;
    g_autoptr(occplan_kernels) kernels = NULL;
    if (!PyArg_ParseTuple(args, "S", &code))
        return NULL;
    CHECK(&error, occplan_kernels_parse(PyBytes_AsString(code), (size_t)PyBytes_Size(code),
                                        "kernel", NULL, &kernels, &error));
    const occplan_kernel *kernel = occplan_kernels_at(kernels, 0);
    if (!kernel)
        return PyErr_Format(PyExc_ValueError, "kernel: it has no machine code");
    occplan_launch launch = OCCPLAN_LAUNCH_INIT;
    occplan_kernel_apply(kernel, &launch);
    return Py_BuildValue("zNLL", kernel->arch, wrap_json(occplan_launch_to_json(&launch)),
                         (long long)kernel->stack_bytes, (long long)kernel->spill_bytes);
}

PyMODINIT_FUNC PyInit__readers(void)
{
    static PyMethodDef methods[] = {ENTRY(inspect), ENTRY(check), ENTRY(compare),       ENTRY(tune),
                                    ENTRY(explain), ENTRY(cubin), {NULL, NULL, 0, NULL}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "occplan._readers",
                                     .m_size = -1, .m_methods = methods};
    PyObject *core = PyImport_ImportModule("occplan._core");
    no_gpu_error = core ? PyObject_GetAttrString(core, "NoGpuError") : NULL;
    ask_device = no_gpu_error ? (device_asker)PyCapsule_Import(ASKER_CAPSULE, 0) : NULL;
    Py_XDECREF(core);
    return ask_device ? PyModule_Create(&definition) : NULL;
}
