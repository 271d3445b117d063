/* Matching a name. The injected library includes this too, so it needs no GLib. */
#ifndef OCCPLAN_SUPPORT_PATTERN_H
#define OCCPLAN_SUPPORT_PATTERN_H

#include <fnmatch.h>
#include <string.h>

typedef enum {
    NO_MATCH,
    PART_OF_NAME,
    WHOLE_NAME
} name_match;

static inline name_match match_name(const char *pattern, const char *name)
{
    size_t length = strlen(pattern);
    if (strncmp(name, pattern, length) == 0 && (!name[length] || name[length] == '('))
        return WHOLE_NAME;
    return strstr(name, pattern) || fnmatch(pattern, name, 0) == 0 ? PART_OF_NAME : NO_MATCH;
}

#endif
