/* Reading files and text as people really save them. */
#ifndef OCCPLAN_SUPPORT_TEXT_H
#define OCCPLAN_SUPPORT_TEXT_H

#include "support/error.h"

/* A whole file ("-" is standard input), terminated; refused unread when over `limit` bytes.
 * Free `*data` with g_free. */
occplan_status occplan_read_file(const char *path, size_t limit, char **data, size_t *length,
                                 occplan_error *error);

/* Replaces a file whole or not at all. Devices, pipes and links are written through. */
occplan_status occplan_write_file(const char *path, const char *data, size_t length,
                                  occplan_error *error);

/* "UTF-16LE" or "UTF-16BE" when the first bytes say so, else NULL. */
const char *occplan_utf16_encoding(const char *data, size_t length);

/* Valid UTF-8 without a BOM, from UTF-8, UTF-16 or Windows-1252. NULL when the data is binary.
 * Free it with g_free. */
char *occplan_decode_text(const char *data, size_t length);

/* Lower-case letters and digits only, so that "H100 SXM" and "h100-sxm" compare equal. */
char *occplan_fold_name(const char *name);

/* The candidates (ending with NULL) that are nearest to `name`, as "a, b or c"; NULL when none is
 * near. Free it with g_free. */
char *occplan_near_names(const char *name, const char *const *candidates);

/* "; did you mean a or b?", or "" when none is near. Free it with g_free. */
char *occplan_suggestion(const char *name, const char *const *candidates);

static inline const char *occplan_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
