/* Between Python's values and the library's. Each returns NULL or false with an exception set. */
#ifndef OCCPLAN_PYTHON_CONVERT_H
#define OCCPLAN_PYTHON_CONVERT_H

#include <Python.h>

#include "answers/question.h"
#include "support/json.h"

/* How _readers reaches the live GPU without a CUDA runtime of its own. */
#define ASKER_CAPSULE "occplan._core.ask_device"

extern PyObject *no_gpu_error;

/* True for OCCPLAN_OK. */
bool succeeded(occplan_status status, const occplan_error *error);

/* These take their argument over. */
PyObject *wrap_gpu(occplan_gpu *gpu);
PyObject *wrap_catalog(occplan_catalog *catalog);
PyObject *wrap_json(json_t *value);

/* Converters for "O&". None is a NULL GPU or catalog. A launch and a matmul are dicts of keywords.
 */
int to_gpu(PyObject *object, void *gpu);
int to_catalog(PyObject *object, void *catalog);
int to_launch(PyObject *keywords, void *launch);

/* From None, or a tuple of a name and the bytes of stack and of spills. */
int to_origin(PyObject *tuple, void *origin);

/* Into a question, from a list of flags and their values. One without a name is an operand. */
int to_words(PyObject *list, void *asked);

typedef occplan_status (*key_setter)(void *target, const char *key, const char *value,
                                     occplan_error *error);

/* Hands each keyword that is not None to `set`, as text. */
bool set_all(PyObject *keywords, key_setter set, void *target);

typedef struct {
    occplan_matmul matmul;
    occplan_matmul_config config;
} matmul_settings;

int to_matmul(PyObject *keywords, void *settings);

/* These return from the method when the call fails. */
#define CHECK(error, call)                                                                         \
    do {                                                                                           \
        if (!succeeded(call, error))                                                               \
            return NULL;                                                                           \
    } while (0)

/* For calls that may take long. */
#define CHECK_UNLOCKED(error, call)                                                                \
    do {                                                                                           \
        PyThreadState *state = PyEval_SaveThread();                                                \
        occplan_status status = (call);                                                            \
        PyEval_RestoreThread(state);                                                               \
        CHECK(error, status);                                                                      \
    } while (0)

#define METHOD(name) PyObject *method_##name(G_GNUC_UNUSED PyObject *module, PyObject *args)

#define ENTRY(name)                                                                                \
    {                                                                                              \
#name, method_##name, METH_VARARGS, NULL                                                   \
    }

#endif
