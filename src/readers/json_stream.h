/* JSON that is too large to hold as a tree. */
#ifndef OCCPLAN_READERS_JSON_STREAM_H
#define OCCPLAN_READERS_JSON_STREAM_H

#include "support/json.h"

#include <stdio.h>

typedef struct {
    const char *const
        *lists; /* keys of the top object, whose elements are handed over one by one */
    const char *const *skipped; /* keys inside those elements that are not wanted */
    occplan_status (*element)(void *data, const char *list, json_t *element, occplan_error *error);
    void *data;
} json_visitor;

/* `*root` is the top object, with those lists left empty. */
occplan_status occplan_json_stream(FILE *stream, const json_visitor *visitor, json_t **root,
                                   occplan_error *error);

#endif
