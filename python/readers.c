/* occplan._readers: apart from the rest, because libelf cannot be linked into a shared object and
 * so must be on the machine. */
#include "convert.h"

#include "report/kernels.h"

METHOD(inspect)
{
    const char *path = NULL;
    occplan_gpu *named = NULL;
    occplan_launch flags;
    g_autoptr(occplan_kernels) kernels = NULL;
    if (!PyArg_ParseTuple(args, "sO&O&", &path, to_gpu, &named, to_launch, &flags))
        return NULL;
    CHECK_UNLOCKED(occplan_kernels_load(
        path, named ? occplan_gpu_describe(named)->arch->name : NULL, &kernels, &error));
    if (named)
        occplan_kernels_keep_runnable(kernels, named);
    g_autoptr(json_t) list = json_array();
    const occplan_kernel *kernel = NULL;
    for (size_t i = 0; (kernel = occplan_kernels_at(kernels, i)); i++) {
        occplan_launch launch = flags;
        g_autoptr(occplan_gpu) own = NULL;
        g_autoptr(occplan_plan) plan = NULL;
        occplan_kernel_apply(kernel, &launch);
        if (named || (occplan_kernel_gpu(NULL, kernel, &own, NULL) == OCCPLAN_OK && own))
            CHECK(occplan_plan_launch(named ? named : own, &launch, &plan, &error));
        json_t *object = json_of_kernel_name(kernel->symbol);
        g_autoptr(json_t) figures = json_of_kernel_figures(kernel, named ? named : own, plan);
        json_object_update(object, figures);
        json_array_append_new(list, object);
    }
    return wrap_json(json_pack("{sO so}", "kernels", list, "findings",
                               json_of_findings(occplan_kernels_findings(kernels))));
}

PyMODINIT_FUNC PyInit__readers(void)
{
    static PyMethodDef methods[] = {ENTRY(inspect), {NULL, NULL, 0, NULL}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "occplan._readers",
                                     .m_size = -1, .m_methods = methods};
    return PyModule_Create(&definition);
}
