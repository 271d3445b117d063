/* An account in a run's file; docs/formats.md describes it. */
#ifndef OCCPLAN_READERS_TIME_ACCOUNT_JSON_H
#define OCCPLAN_READERS_TIME_ACCOUNT_JSON_H

#include "readers/time/account.h"
#include "support/json.h"

json_t *occplan_json_of_gpu_time(const gpu_time *gpu);
occplan_status occplan_read_gpu_time(occplan_kernels *texts, const json_t *entry, gpu_time *gpu,
                                     occplan_error *error);

/* Adds to a launch what its count and its time do not say. */
void occplan_write_part(json_t *launch, const counted_part *part);

/* `part->all` must have that count and that time. */
occplan_status occplan_read_part(const json_t *launch, counted_part *part, occplan_error *error);

#endif
