/* occplan: how many blocks of a CUDA kernel run at once, why not more, and what to change.
 *
 * This is all of the `occplan` library. The readers (<occplan/readers.h>) and the live GPU
 * (<occplan/device.h>) are libraries of their own. <occplan/status.h> states the conventions.
 */
#ifndef OCCPLAN_OCCPLAN_H
#define OCCPLAN_OCCPLAN_H

#include <occplan/corun.h>
#include <occplan/explain.h>
#include <occplan/failure.h>
#include <occplan/finding.h>
#include <occplan/fit.h>
#include <occplan/gpu.h>
#include <occplan/launch.h>
#include <occplan/matmul.h>
#include <occplan/plan.h>
#include <occplan/search.h>
#include <occplan/status.h>
#include <occplan/trace.h>

#endif
