/* Many patterns, of which few fit any one name. */
#ifndef OCCPLAN_ANSWERS_CHECK_PATTERNS_H
#define OCCPLAN_ANSWERS_CHECK_PATTERNS_H

#include <glib.h>

typedef struct pattern_index pattern_index;

pattern_index *occplan_patterns_new(void);
void occplan_patterns_free(pattern_index *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(pattern_index, occplan_patterns_free)

/* With `*` and `?`. */
void occplan_patterns_add(pattern_index *index, const char *pattern, guint number);

/* In ascending order, the numbers of those that may match a part of either text. */
GArray *occplan_patterns_near(const pattern_index *index, const char *one, const char *other);

#endif
