/* JSON that is too large to hold as a tree. */
#ifndef OCCPLAN_READERS_JSON_STREAM_H
#define OCCPLAN_READERS_JSON_STREAM_H

#include "readers/stream.h"
#include "support/json.h"

#include <yajl/yajl_parse.h>

/* The first member of what YAJL's callbacks get. One that stops the reading sets `status`. */
typedef struct {
    occplan_status status;
    occplan_error *error;
    bool advanced; /* set by each key and each closing bracket */
    bool broken;   /* it stopped at what is not JSON */
} json_reading;

/* `path` and `input` are as for occplan_stream_open. */
occplan_status occplan_json_feed(const char *path, bytes input, const yajl_callbacks *callbacks,
                                 json_reading *reading);

typedef struct {
    const char *const
        *lists; /* keys of the top object, whose elements are handed over one by one */
    const char *const *skipped; /* keys inside those elements that are not wanted */
    occplan_status (*element)(void *data, const char *list, json_t *element, occplan_error *error);
    void *data;
    /* Sees the top object so far, before each of those lists; may be NULL. */
    occplan_status (*before_list)(const json_t *root, occplan_error *error);
} json_visitor;

/* `*root` is the top object, with those lists left empty. */
occplan_status occplan_json_stream(const char *path, bytes input, const json_visitor *visitor,
                                   json_t **root, occplan_error *error);

#endif
