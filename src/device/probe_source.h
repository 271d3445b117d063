#ifndef OCCPLAN_DEVICE_PROBE_SOURCE_H
#define OCCPLAN_DEVICE_PROBE_SOURCE_H

#include <occplan/occplan.h>

/* The probe's PTX for this launch's registers, static shared memory, barriers and launch bounds.
 * Free it with g_free. */
char *occplan_probe_source(const occplan_arch *arch, const occplan_launch *launch);

#endif
