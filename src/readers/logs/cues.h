/* Looking for many phrases at once, each as occplan_accept would take it. */
#ifndef OCCPLAN_READERS_LOGS_CUES_H
#define OCCPLAN_READERS_LOGS_CUES_H

#include <glib.h>

typedef struct cue_set cue_set;

/* A phrase has at least four characters besides its spaces. The list ends with NULL. */
cue_set *occplan_cues_new(const char *const *phrases);
void occplan_cues_free(cue_set *cues);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cue_set, occplan_cues_free)

/* Where the first begins, or NULL. `*which` is its place in the list, unless `which` is NULL. */
const char *occplan_find_cue(const cue_set *cues, const char *text, size_t *which);

#endif
