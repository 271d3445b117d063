/* occplan._readers: apart from the rest, because libelf and SQLite cannot be linked into a shared
 * object and so must be on the machine. */
#include "convert.h"

#include "json/survey.h"

static device_asker ask_device;

/* The command's JSON, and its warnings. */
static PyObject *wrap_survey(const survey *s, void (*write)(FILE *, const survey *))
{
    g_autofree char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return PyErr_NoMemory();
    write(stream, s);
    if (fclose(stream) != 0)
        return PyErr_NoMemory();
    for (size_t i = 0; i < s->warnings->len; i++)
        if (PyErr_WarnFormat(PyExc_UserWarning, 2, "%s", (char *)s->warnings->pdata[i]) != 0)
            return NULL;
    return PyUnicode_FromStringAndSize(text, (Py_ssize_t)length);
}

static occplan_status set_setting(void *settings, const char *key, const char *value,
                                  occplan_error *error)
{
    return occplan_settings_set(settings, key, value, error);
}

METHOD(inspect)
{
    const char *path = NULL;
    occplan_gpu *named = NULL;
    gpu_choice choice;
    PyObject *keywords = NULL;
    kernel_settings settings = KERNEL_SETTINGS_INIT;
    if (!PyArg_ParseTuple(args, "yO&O&O", &path, to_gpu, &named, to_choice, &choice, &keywords) ||
        !set_all(keywords, set_setting, &settings))
        return NULL;
    g_autoptr(survey) s = occplan_survey_new(&settings, NULL, NULL);
    gpu_source source = {.ask_device = ask_device};
    const char *const paths[] = {path, NULL};
    CHECK_UNLOCKED(occplan_survey_inspect(s, paths, &source, choice, named, &error));
    return wrap_survey(s, json_write_inspection);
}

static occplan_status set_check(void *check, const char *key, const char *value,
                                occplan_error *error)
{
    return occplan_check_set(check, key, value, error);
}

METHOD(check)
{
    PyObject *texts = NULL;
    PyObject *gpus = NULL;
    PyObject *keywords = NULL;
    g_autoptr(occplan_check) check = occplan_check_new(NULL);
    g_autoptr(occplan_survey) done = NULL;
    if (!PyArg_ParseTuple(args, "O!O!O", &PyList_Type, &texts, &PyList_Type, &gpus, &keywords) ||
        !set_all(keywords, set_check, check))
        return NULL;
    for (Py_ssize_t i = 0; i < PyList_Size(texts); i++) {
        const char *key = NULL;
        const char *value = NULL;
        if (!PyArg_ParseTuple(PyList_GetItem(texts, i), "sy", &key, &value))
            return NULL;
        CHECK(occplan_check_set(check, key, value, &error));
    }
    for (Py_ssize_t i = 0; i < PyList_Size(gpus); i++) {
        occplan_gpu *gpu = NULL;
        if (!to_gpu(PyList_GetItem(gpus, i), &gpu))
            return NULL;
        occplan_check_add_gpu(check, gpu);
    }
    CHECK_UNLOCKED(occplan_check_run(check, &done, &error));
    return wrap_survey((const survey *)done, json_write_check);
}

PyMODINIT_FUNC PyInit__readers(void)
{
    static PyMethodDef methods[] = {ENTRY(inspect), ENTRY(check), {NULL, NULL, 0, NULL}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "occplan._readers",
                                     .m_size = -1, .m_methods = methods};
    PyObject *core = PyImport_ImportModule("occplan._core");
    no_gpu_error = core ? PyObject_GetAttrString(core, "NoGpuError") : NULL;
    ask_device = no_gpu_error ? (device_asker)PyCapsule_Import(ASKER_CAPSULE, 0) : NULL;
    Py_XDECREF(core);
    return ask_device ? PyModule_Create(&definition) : NULL;
}
