/* The library's calls, one for one. A rich result is the command's JSON, and a view. */
#include "methods.h"
#include "view.h"

#include "launch/writing.h"
#include "show/json/json.h"
#include "show/reports/matmul.h"
#include "trace/trace.h"

/* Each call fills in its own part. */
typedef struct {
    const occplan_gpu *gpu;
    const char *kernel;
    occplan_plan *plan;
    block_target target;
    occplan_trace *trace;
    occplan_launch pair[2];
    occplan_corun *corun;
    matmul_settings settings;
    occplan_matmul_plan *matmul;
    ranking ranking;
} answer;

static void answer_free(void *data)
{
    answer *a = data;
    occplan_plan_free(a->plan);
    occplan_trace_free(a->trace);
    occplan_corun_free(a->corun);
    occplan_matmul_plan_free(a->matmul);
    g_free((void *)a->ranking.configs);
    g_free((void *)a->ranking.ranks);
    g_free(a);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(answer, answer_free)

static void report(document *doc, const void *data)
{
    const answer *a = data;
    if (a->trace)
        report_probe(doc, a->trace, a->plan);
    else if (a->plan)
        report_plan(doc, a->gpu, a->plan, a->target.blocks ? &a->target : NULL);
    else if (a->corun)
        report_corun(doc, a->gpu, a->pair, a->corun, -1);
    else if (a->matmul)
        report_matmul(doc, a->gpu, a->matmul);
    else
        report_ranking(doc, &a->ranking);
    name_kernel(doc, a->kernel);
}

static PyObject *finish(json_t *json, answer **a, PyObject *args)
{
    return wrap_answer(wrap_json(json), (view){g_steal_pointer(a), report, answer_free, args});
}

/* The launch comes back as bytes, so that a lazy plan holds nothing that its caller can change. */
METHOD(residency)
{
    occplan_gpu *gpu = NULL;
    occplan_launch given;
    if (!PyArg_ParseTuple(args, "O&O&", to_gpu, &gpu, to_launch, &given))
        return NULL;
    occplan_residency r = OCCPLAN_RESIDENCY_INIT;
    occplan_launch launch =
        gpu ? occplan_with_block_size(occplan_gpu_describe(gpu), &given) : given;
    CHECK(occplan_compute_residency(gpu, &launch, &r, &error));
    PyObject *in_all = occplan_gpu_describe(gpu)->sms
                           ? PyLong_FromUnsignedLongLong(r.concurrent_blocks)
                           : Py_NewRef(Py_None);
    return Py_BuildValue("OINdIN", r.launchable ? Py_True : Py_False, r.blocks_per_sm, in_all,
                         r.occupancy, r.limiters,
                         PyBytes_FromStringAndSize((const char *)&given, sizeof given));
}

METHOD(barriers)
{
    occplan_gpu *gpu = NULL;
    occplan_launch launch;
    unsigned api_blocks = 0;
    int64_t barriers = 0;
    if (!PyArg_ParseTuple(args, "O&O&I", to_gpu, &gpu, to_launch, &launch, &api_blocks))
        return NULL;
    CHECK(occplan_infer_barriers(gpu, &launch, api_blocks, &barriers, &error));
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

static void note_assumed_smem(occplan_plan *plan)
{
    occplan_findings_add((occplan_findings *)plan->findings, CODE_SMEM_ASSUMED, OCCPLAN_POSSIBLE,
                         "Dynamic shared memory is chosen at each launch, so the kernel does not "
                         "say how much it needs. None is assumed.")
        ->fix = "Pass the size as smem, or smem=0 if it has none.";
}

METHOD(plan)
{
    g_autoptr(answer) a = g_new0(answer, 1);
    occplan_launch launch;
    int blocks = 0;
    unsigned long long spills = 0;
    int smem_assumed = false;
    if (!PyArg_ParseTuple(args, "O&O&i|zKp", to_gpu, &a->gpu, to_kept_launch, &launch, &blocks,
                          &a->kernel, &spills, &smem_assumed))
        return NULL;
    launch.spill_bytes = spills;
    CHECK(occplan_plan_launch(a->gpu, &launch, &a->plan, &error));
    if (smem_assumed)
        note_assumed_smem(a->plan);
    json_t *json = json_of_plan(a->gpu, a->plan);
    if (blocks > 0) {
        a->target = occplan_find_block_target(occplan_gpu_describe(a->gpu), a->plan->launch,
                                              (uint32_t)blocks);
        json_add_target(json, &a->target);
    }
    return finish(json, &a, args);
}

METHOD(matmul)
{
    g_autoptr(answer) a = g_new0(answer, 1);
    if (!PyArg_ParseTuple(args, "O&O&", to_gpu, &a->gpu, to_matmul, &a->settings))
        return NULL;
    CHECK(
        occplan_plan_matmul(a->gpu, &a->settings.matmul, &a->settings.config, &a->matmul, &error));
    return finish(json_of_matmul(a->gpu, a->matmul), &a, args);
}

METHOD(rank)
{
    g_autoptr(answer) a = g_new0(answer, 1);
    const occplan_matmul *problem = &a->settings.matmul;
    PyObject *given = NULL;
    Py_ssize_t top = 0;
    if (!PyArg_ParseTuple(args, "O&O&On", to_gpu, &a->gpu, to_matmul, &a->settings, &given, &top))
        return NULL;
    Py_ssize_t length = given == Py_None ? (Py_ssize_t)occplan_matmul_candidates(problem, NULL, 0)
                                         : PyList_Size(given);
    if (length < 0)
        return NULL;
    size_t count = (size_t)length;
    occplan_matmul_config *configs = g_new(occplan_matmul_config, count);
    occplan_matmul_rank *ranks = g_new(occplan_matmul_rank, count);
    a->ranking = (ranking){a->gpu, problem, configs, ranks, count, MIN(count, (size_t)top), NULL};
    if (given == Py_None)
        occplan_matmul_candidates(problem, configs, count);
    for (size_t i = 0; given != Py_None && i < count; i++) {
        matmul_settings one;
        if (!to_matmul(PyList_GetItem(given, (Py_ssize_t)i), &one))
            return NULL;
        configs[i] = one.config;
    }
    CHECK(occplan_rank_matmul(a->gpu, problem, configs, count, ranks, &error));
    a->ranking.caveat = configs_caveat(a->gpu, problem, configs, count);
    return finish(json_of_ranking(&a->ranking), &a, args);
}

METHOD(probe)
{
    g_autoptr(answer) a = g_new0(answer, 1);
    g_autoptr(occplan_device) device = NULL;
    const occplan_catalog *catalog = NULL;
    int index = 0;
    occplan_launch launch;
    const char *path = NULL;
    if (!PyArg_ParseTuple(args, "iO&O&O&", &index, to_catalog, &catalog, to_launch, &launch,
                          to_path, &path))
        return NULL;
    CHECK_UNLOCKED(occplan_device_open(catalog, (uint32_t)index, &device, &error));
    CHECK_UNLOCKED(occplan_device_probe(device, &launch, &a->trace, &error));
    if (path)
        CHECK(occplan_trace_save(a->trace, path, &error));
    CHECK(occplan_plan_probed_launch(a->trace, launch.grid.x != 0, &a->plan, &error));
    return finish(json_of_probe(a->trace, a->plan), &a, args);
}

METHOD(corun)
{
    g_autoptr(answer) a = g_new0(answer, 1);
    if (!PyArg_ParseTuple(args, "O&O&O&", to_gpu, &a->gpu, to_launch, &a->pair[0], to_launch,
                          &a->pair[1]))
        return NULL;
    CHECK(occplan_plan_corun(a->gpu, &a->pair[0], &a->pair[1], &a->corun, &error));
    return finish(json_of_corun(a->gpu, a->corun, -1), &a, args);
}
