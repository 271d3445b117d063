/* Reading JSON files with errors that name the place. */
#ifndef OCCPLAN_SUPPORT_JSON_H
#define OCCPLAN_SUPPORT_JSON_H

#include "support/error.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* The top-level object of a text in any encoding that occplan_decode_text takes. */
occplan_status occplan_json_parse(const char *data, size_t length, const char *origin,
                                  json_t **root, occplan_error *error);

/* Refuses another kind of file, or a later version. Both keys may be left out. */
occplan_status occplan_json_check_format(const json_t *root, const char *format, int version,
                                         occplan_error *error);

/* Refuses a key that is not among `keys` (ending with NULL), and suggests near ones. */
occplan_status occplan_json_check_keys(json_t *object, const char *const *keys,
                                       occplan_error *error);

/* `name` is the value's place in the file. */
occplan_status occplan_json_integer(const json_t *value, const char *name, uint64_t least,
                                    uint64_t most, uint64_t *result, occplan_error *error);

/* Leaves `*text` alone when the key is missing. The text belongs to the object. */
occplan_status occplan_json_text(const json_t *object, const char *key, size_t longest,
                                 const char **text, occplan_error *error);

/* A JSON string from any bytes; null for NULL. */
json_t *occplan_json_string(const char *text);

#endif
