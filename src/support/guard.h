/* Keeps a program's outputs from harming its inputs, and its drafts from outliving it. This is
 * state of the whole process, so only the command turns it on. Until then every call does nothing.
 */
#ifndef OCCPLAN_SUPPORT_GUARD_H
#define OCCPLAN_SUPPORT_GUARD_H

#include "support/error.h"

#include <sys/stat.h>

/* From now on this file may not be read. `label` names it in messages, and is copied. */
void occplan_guard_output(const char *label, const struct stat *file);

/* For whatever opens a user's file. "-" is standard input. */
occplan_status occplan_guard_reading(const char *path, occplan_error *error);

/* Repeats the first refusal to read, which its reader may have taken in its stride. */
occplan_status occplan_guard_verdict(occplan_error *error);

/* From now on a signal that ends the process first removes the draft that is being written. */
void occplan_guard_signals(void);

/* There is one at a time, and NULL when it is done. `path` stays the caller's. */
void occplan_guard_draft(const char *path);

/* For a process that has to end at once. */
void occplan_guard_remove_draft(void);

static inline bool occplan_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

#endif
