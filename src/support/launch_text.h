/* A launch in writing: only the fields that differ from their defaults. */
#ifndef OCCPLAN_SUPPORT_LAUNCH_TEXT_H
#define OCCPLAN_SUPPORT_LAUNCH_TEXT_H

#include <jansson.h>
#include <occplan/launch.h>

json_t *occplan_launch_to_json(const occplan_launch *launch);

/* "--threads 256 --smem 61440". Free it with g_free. */
char *occplan_launch_to_flags(const occplan_launch *launch);

#endif
