/* The library's calls, one for one. A rich result is the command's JSON, and a view. */
#include "methods.h"
#include "view.h"

#include "answers/experiments/live.h"
#include "answers/launch/planning.h"
#include "launch/writing.h"

/* The launch comes back as bytes, so that a lazy plan holds nothing that its caller can change. */
METHOD(residency)
{
    occplan_error error;
    occplan_gpu *gpu = NULL;
    occplan_launch given;
    const char *arch = NULL;
    if (!PyArg_ParseTuple(args, "O&O&|z", to_gpu, &gpu, to_launch, &given, &arch))
        return NULL;
    given.plain_target = occplan_is_plain_target(arch);
    occplan_residency r = OCCPLAN_RESIDENCY_INIT;
    occplan_launch launch =
        gpu ? occplan_with_block_size(occplan_gpu_describe(gpu), &given) : given;
    CHECK(&error, occplan_compute_residency(gpu, &launch, &r, &error));
    PyObject *in_all = occplan_gpu_describe(gpu)->sms
                           ? PyLong_FromUnsignedLongLong(r.concurrent_blocks)
                           : Py_NewRef(Py_None);
    return Py_BuildValue("OINdIN", r.launchable ? Py_True : Py_False, r.blocks_per_sm, in_all,
                         r.occupancy, r.limiters,
                         PyBytes_FromStringAndSize((const char *)&given, sizeof given));
}

METHOD(barriers)
{
    occplan_error error;
    occplan_gpu *gpu = NULL;
    occplan_launch launch;
    unsigned api_blocks = 0;
    int64_t barriers = 0;
    if (!PyArg_ParseTuple(args, "O&O&I", to_gpu, &gpu, to_launch, &launch, &api_blocks))
        return NULL;
    CHECK(&error, occplan_infer_barriers(gpu, &launch, api_blocks, &barriers, &error));
    return PyLong_FromLongLong(barriers);
}

/* From those bytes, or from keywords. */
static int to_kept_launch(PyObject *object, void *launch)
{
    if (!PyBytes_Check(object) || PyBytes_Size(object) != sizeof(occplan_launch))
        return to_launch(object, launch);
    memcpy(launch, PyBytes_AsString(object), sizeof(occplan_launch));
    return true;
}

METHOD(keywords)
{
    occplan_launch launch;
    return PyArg_ParseTuple(args, "O&", to_kept_launch, &launch)
               ? wrap_json(occplan_launch_to_json(&launch))
               : NULL;
}

METHOD(plan)
{
    g_autoptr(question) q = python_question();
    const occplan_gpu *gpu = NULL;
    occplan_launch launch;
    unsigned target_blocks = 0;
    int smem_assumed = false;
    if (!PyArg_ParseTuple(args, "O&O&I|O&p", to_gpu, &gpu, to_kept_launch, &launch, &target_blocks,
                          to_origin, &q->origin, &smem_assumed))
        return NULL;
    const planned *p = NULL;
    take_spills(&q->origin, &launch);
    CHECK(q->error, plan_launch(q, gpu, &launch, target_blocks, &p));
    if (smem_assumed)
        note_assumed_smem(p);
    return wrap_answer(&q, &planned_view, p, args);
}

METHOD(matmul)
{
    g_autoptr(question) q = python_question();
    const occplan_gpu *gpu = NULL;
    matmul_settings settings;
    if (!PyArg_ParseTuple(args, "O&O&", to_gpu, &gpu, to_matmul, &settings))
        return NULL;
    const planned *p = NULL;
    CHECK(q->error, plan_tile(q, gpu, &settings.matmul, &settings.config, &p));
    return wrap_answer(&q, &planned_view, p, args);
}

METHOD(rank)
{
    g_autoptr(question) q = python_question();
    ranking *r = KEEP_NEW(q, ranking, 1);
    matmul_settings one;
    PyObject *given = NULL;
    if (!PyArg_ParseTuple(args, "O&O&On", to_gpu, &r->gpu, to_matmul, &one, &given, &r->shown))
        return NULL;
    r->matmul = one.matmul;
    r->count = given == Py_None ? occplan_matmul_candidates(&r->matmul, NULL, 0)
                                : (size_t)MAX(PyList_Size(given), 0);
    occplan_matmul_config *configs = KEEP_NEW(q, occplan_matmul_config, r->count);
    if (given == Py_None)
        occplan_matmul_candidates(&r->matmul, configs, r->count);
    for (size_t i = 0; given != Py_None && i < r->count; i++) {
        if (!to_matmul(PyList_GetItem(given, (Py_ssize_t)i), &one))
            return NULL;
        configs[i] = one.config;
    }
    r->configs = configs;
    CHECK(q->error, rank_configs(q, r));
    return wrap_answer(&q, &ranking_view, r, args);
}

METHOD(probe)
{
    g_autoptr(question) q = python_question();
    occplan_launch launch;
    if (!PyArg_ParseTuple(args, "O&O&O&", to_words, q, to_catalog, &q->source.catalog, to_launch,
                          &launch))
        return NULL;
    const occplan_trace *trace = NULL;
    const planned *p = NULL;
    CHECK_UNLOCKED(q->error, probe_launch(q, &launch, &trace));
    CHECK(q->error, plan_probe(q, trace, launch.grid.x != 0, &p));
    return wrap_answer(&q, &planned_view, p, args);
}

METHOD(corun)
{
    g_autoptr(question) q = python_question();
    kernel_pair *pair = KEEP_NEW(q, kernel_pair, 1);
    if (!PyArg_ParseTuple(args, "O&O&O&", to_gpu, &pair->gpu, to_launch, &pair->launches[0],
                          to_launch, &pair->launches[1]))
        return NULL;
    pair->measured = -1;
    CHECK(q->error, plan_pair(q, pair));
    return wrap_answer(&q, &pair_view, pair, args);
}
