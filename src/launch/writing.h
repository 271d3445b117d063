/* A launch in writing: only the fields that differ from their defaults. */
#ifndef OCCPLAN_LAUNCH_WRITING_H
#define OCCPLAN_LAUNCH_WRITING_H

#include <jansson.h>
#include <occplan/launch.h>

json_t *occplan_launch_to_json(const occplan_launch *launch);
occplan_status occplan_launch_from_json(json_t *object, occplan_launch *launch,
                                        occplan_error *error);

/* "--threads 256 --smem 61440". Free it with g_free. */
char *occplan_launch_to_flags(const occplan_launch *launch);

#endif
