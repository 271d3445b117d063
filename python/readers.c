/* occplan._readers: apart from the rest, because libelf and SQLite cannot be linked into a shared
 * object and so must be on the machine. */
#include "view.h"

#include "answers/launch/explaining.h"
#include "launch/writing.h"
#include "show/json/survey.h"
#include "show/reports/kernels.h"

static device_asker ask_device;

typedef struct {
    survey *survey;
    explained explained;
    const char *kernel; /* the name of one that came from no file */
} answer;

static void answer_free(void *data)
{
    answer *a = data;
    occplan_explained_clear(&a->explained);
    survey_free(a->survey);
    g_free(a);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(answer, answer_free)

/* The command's JSON, the view, and the command's warnings. */
static PyObject *finish(answer **taken, void (*write)(FILE *, const answer *),
                        void (*report)(document *, const void *), PyObject *args)
{
    const GPtrArray *warnings = (*taken)->survey->warnings;
    g_autofree char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return PyErr_NoMemory();
    write(stream, *taken);
    if (fclose(stream) != 0)
        return PyErr_NoMemory();
    for (size_t i = 0; i < warnings->len; i++)
        if (PyErr_WarnFormat(PyExc_UserWarning, 2, "%s", (char *)warnings->pdata[i]) != 0)
            return NULL;
    return wrap_answer(PyUnicode_FromStringAndSize(text, (Py_ssize_t)length),
                       (view){g_steal_pointer(taken), report, answer_free, args});
}

static occplan_status set_setting(void *settings, const char *key, const char *value,
                                  occplan_error *error)
{
    return occplan_settings_set(settings, key, value, error);
}

static void write_inspection(FILE *out, const answer *a)
{
    json_write_inspection(out, a->survey);
}

static void show_inspection(document *doc, const void *a)
{
    report_inspection(doc, ((const answer *)a)->survey);
}

static METHOD(inspect)
{
    const char *path = NULL;
    occplan_gpu *named = NULL;
    typed_gpu typed;
    PyObject *keywords = NULL;
    kernel_settings settings = KERNEL_SETTINGS_INIT;
    if (!PyArg_ParseTuple(args, "yO&O&O", &path, to_gpu, &named, to_choice, &typed, &keywords) ||
        !set_all(keywords, set_setting, &settings))
        return NULL;
    g_autoptr(answer) a = g_new0(answer, 1);
    a->survey = occplan_survey_new(&settings, NULL, NULL);
    gpu_source source = {.catalog = typed.catalog, .ask_device = ask_device};
    const char *const paths[] = {path, NULL};
    CHECK_UNLOCKED(occplan_survey_inspect(a->survey, paths, &source, typed.names, named, &error));
    return finish(&a, write_inspection, show_inspection, args);
}

static occplan_status set_check(void *check, const char *key, const char *value,
                                occplan_error *error)
{
    return occplan_check_set(check, key, value, error);
}

static void write_check(FILE *out, const answer *a)
{
    json_write_check(out, a->survey);
}

static void show_check(document *doc, const void *a)
{
    report_check(doc, ((const answer *)a)->survey, usual_rows(doc));
}

static METHOD(check)
{
    PyObject *texts = NULL;
    PyObject *gpus = NULL;
    PyObject *keywords = NULL;
    const occplan_catalog *catalog = NULL;
    if (!PyArg_ParseTuple(args, "O!O!O&O", &PyList_Type, &texts, &PyList_Type, &gpus, to_catalog,
                          &catalog, &keywords))
        return NULL;
    g_autoptr(occplan_check) check = occplan_check_new(catalog);
    if (!set_all(keywords, set_check, check))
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
    g_autoptr(answer) a = g_new0(answer, 1);
    occplan_survey *done = NULL;
    CHECK_UNLOCKED(occplan_check_run(check, &done, &error));
    a->survey = (survey *)done;
    return finish(&a, write_check, show_check, args);
}

static const char *kernel_name(const answer *a)
{
    return occplan_survey_name(a->survey, a->explained.origin.kernel->symbol);
}

static void write_explanation(FILE *out, const answer *a)
{
    const explained *e = &a->explained;
    g_autoptr(json_t) json = json_of_explanation(e->gpu, e->explanation);
    if (e->origin.kernel)
        json_add_origin(json, kernel_name(a), e->origin.kernel);
    json_dumpf(json, out, JSON_COMPACT);
}

static void show_explanation(document *doc, const void *data)
{
    const answer *a = data;
    const explained *e = &a->explained;
    report_explanation(doc, e->gpu, e->explanation, &e->seen);
    if (e->origin.kernel)
        report_origin(doc, kernel_name(a), e->origin.kernel);
    name_kernel(doc, a->kernel);
}

static const char *text_in(const void *table, const char *name)
{
    return g_hash_table_lookup((GHashTable *)table, name);
}

/* From a list of names and values, to a table that points into it. */
static int to_flags(PyObject *list, void *table)
{
    for (Py_ssize_t i = 0; i < PyList_Size(list); i++) {
        char *name = NULL;
        char *value = NULL;
        if (!PyArg_ParseTuple(PyList_GetItem(list, i), "sy", &name, &value))
            return false;
        g_hash_table_insert(table, name, value);
    }
    return true;
}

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

static occplan_status set_launch_setting(void *settings, const char *key, const char *value,
                                         occplan_error *error)
{
    /* This refuses the gates, which explain does not have. */
    TRY(occplan_launch_set(&(occplan_launch)OCCPLAN_LAUNCH_INIT, key, value, error));
    return occplan_settings_set(settings, key, value, error);
}

static METHOD(explain)
{
    g_autoptr(answer) a = g_new0(answer, 1);
    g_autoptr(GHashTable) flags = g_hash_table_new(g_str_hash, g_str_equal);
    occplan_gpu *named = NULL;
    typed_gpu typed;
    PyObject *keywords = NULL;
    unsigned long long spills = 0;
    kernel_settings settings = KERNEL_SETTINGS_INIT;
    if (!PyArg_ParseTuple(args, "O&O&O&O&OzK", to_flags, flags, to_timings, &a->explained.timings,
                          to_gpu, &named, to_choice, &typed, &keywords, &a->kernel, &spills) ||
        !set_all(keywords, set_launch_setting, &settings))
        return NULL;
    settings.launch.spill_bytes = spills;
    a->survey = occplan_survey_new(&settings, text_in(flags, "kernel"), NULL);
    gpu_source source = {.catalog = typed.catalog, .ask_device = ask_device};
    explain_request request = {
        {&source, typed.names, named, text_in(flags, "from"), false}, text_in, flags};
    CHECK_UNLOCKED(occplan_survey_explain(a->survey, &request, &a->explained, &error));
    return finish(&a, write_explanation, show_explanation, args);
}

/* The first kernel of machine code in memory. */
static METHOD(cubin)
{
    PyObject *code = NULL;
    g_autoptr(occplan_kernels) kernels = NULL;
    if (!PyArg_ParseTuple(args, "S", &code))
        return NULL;
    CHECK(occplan_kernels_parse(PyBytes_AsString(code), (size_t)PyBytes_Size(code), "kernel", NULL,
                                &kernels, &error));
    const occplan_kernel *kernel = occplan_kernels_at(kernels, 0);
    if (!kernel)
        return PyErr_Format(PyExc_ValueError, "kernel: it has no machine code");
    occplan_launch launch = OCCPLAN_LAUNCH_INIT;
    occplan_kernel_apply(kernel, &launch);
    json_t *json = json_pack("{so so}", "arch", occplan_json_string(kernel->arch), "launch",
                             occplan_launch_to_json(&launch));
    json_add_origin(json, kernel->symbol, kernel);
    return wrap_json(json);
}

PyMODINIT_FUNC PyInit__readers(void)
{
    static PyMethodDef methods[] = {
        ENTRY(inspect), ENTRY(check), ENTRY(explain), ENTRY(cubin), {NULL, NULL, 0, NULL}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "occplan._readers",
                                     .m_size = -1, .m_methods = methods};
    PyObject *core = PyImport_ImportModule("occplan._core");
    no_gpu_error = core ? PyObject_GetAttrString(core, "NoGpuError") : NULL;
    ask_device = no_gpu_error ? (device_asker)PyCapsule_Import(ASKER_CAPSULE, 0) : NULL;
    Py_XDECREF(core);
    return ask_device ? PyModule_Create(&definition) : NULL;
}
