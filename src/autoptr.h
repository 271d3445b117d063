/* g_autoptr for the public types, whose headers do not include GLib. */
#ifndef OCCPLAN_AUTOPTR_H
#define OCCPLAN_AUTOPTR_H

#include <glib.h>
#include <occplan/check.h>
#include <occplan/device.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(occplan_catalog, occplan_catalog_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(occplan_gpu, occplan_gpu_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(occplan_plan, occplan_plan_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(occplan_trace, occplan_trace_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(occplan_timings, occplan_timings_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(occplan_explanation, occplan_explanation_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(occplan_corun, occplan_corun_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(occplan_matmul_plan, occplan_matmul_plan_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(occplan_kernels, occplan_kernels_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(occplan_check, occplan_check_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(occplan_survey, occplan_survey_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(occplan_device, occplan_device_close)

#endif
