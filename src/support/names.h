/* Names as people spell them, and misspell them. */
#ifndef OCCPLAN_SUPPORT_NAMES_H
#define OCCPLAN_SUPPORT_NAMES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Lower-case letters and digits only, so that "H100 SXM" and "h100-sxm" compare equal. */
char *occplan_fold_name(const char *name);

/* The candidates (ending with NULL) that are nearest to `name`, as "a, b or c"; NULL when none is
 * near. Free it with g_free. */
char *occplan_near_names(const char *name, const char *const *candidates);

/* "; did you mean a or b?", or "" when none is near. Free it with g_free. */
char *occplan_suggestion(const char *name, const char *const *candidates);

/* "static_smem" as "static-smem". Free it with g_free. */
char *occplan_flag_name(const char *key);

static inline const char *occplan_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static inline const char *occplan_plural_es(uint64_t count)
{
    return count == 1 ? "" : "es";
}

#endif
