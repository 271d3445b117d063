/* JSON that is written as it goes, since a library's kernels are too many to hold as a tree. */
#ifndef OCCPLAN_SHOW_JSON_H
#define OCCPLAN_SHOW_JSON_H

#include "support/json.h"

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    struct yajl_gen_t *generator;
    GString *text;
    FILE *out; /* NULL: all of it gathers in `text` */
    bool ascii;
    unsigned depth;
    GHashTable *shared;
} json_writer;

/* For a terminal, `ascii` keeps users' text from steering it. */
json_writer json_begin(FILE *out, bool ascii);

/* What has not gone to `out`, for g_free. */
char *json_end(json_writer *w);

/* Opens an object; or, for NULL, writes null and returns false. */
bool json_open(json_writer *w, const void *present);
void json_close(json_writer *w);
void json_key(json_writer *w, const char *key);

/* The items of the outermost lists each get a line. */
typedef struct {
    int64_t count;
    size_t index, start;
} json_list;

/* Writes null for a negative count. */
json_list json_open_list(json_writer *w, int64_t count);

/* Call it before each item. After the last it closes the list, and returns false. */
bool json_next(json_writer *w, json_list *list);

/* Takes the tree over. */
void json_tree(json_writer *w, json_t *tree);

/* For members that many rows share. They must be all of an object's, or come after another. Unless
 * they can be recalled, write them, and have the text from `start` remembered. */
bool json_recall(json_writer *w, const void *identity);
void json_remember(json_writer *w, const void *identity, size_t start);

#endif
