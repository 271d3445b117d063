/* Which sections of a project speak of a file or a kernel. */
#ifndef OCCPLAN_ANSWERS_CHECK_SECTIONS_H
#define OCCPLAN_ANSWERS_CHECK_SECTIONS_H

#include "answers/check/patterns.h"
#include "answers/check/project.h"

typedef struct {
    GPtrArray *all; /* the project file's, and then those of the flags */
    const GPtrArray *only_files;
    pattern_index *of_kernels, *of_files;
    GHashTable *matched;
    size_t skipped; /* files that a section leaves out */
} sections;

sections occplan_sections_new(const project *given, const project *file);
void occplan_sections_clear(sections *list);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sections, occplan_sections_clear)

bool occplan_sections_skip(sections *list, const char *path);

/* For a file inside a package or a folder. `list` is a `sections`. */
bool occplan_sections_want_file(void *list, const char *path);

/* Those of its file apply first, and later ones override earlier ones. `*only` becomes the GPUs
 * that they name, if they name any. */
const kernel_settings *occplan_sections_apply(sections *list, survey *s, const char *path,
                                              const char *symbol, const GPtrArray **only);

/* Refuses a pattern that has matched nothing. */
occplan_status occplan_sections_check_used(const sections *list, const char *config,
                                           occplan_error *error);

#endif
