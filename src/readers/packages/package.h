/* Packages and folders, whose files all go into one list. */
#ifndef OCCPLAN_READERS_PACKAGES_PACKAGE_H
#define OCCPLAN_READERS_PACKAGES_PACKAGE_H

#include "readers/binaries/binary.h"

enum {
    PACKAGE_MOST_MEMBERS = 2000000
};

/* The reading of one input. */
typedef struct {
    occplan_kernels *kernels;
    size_t members, unwanted;
    unsigned depth;     /* of archives and compressed files */
    uint64_t allowance; /* the bytes that the outermost of them may still unpack to */
} package;

/* A file of a package or a folder. */
typedef struct {
    const char *path; /* as it is reported; empty for the input itself */
    cursor *content;
    const char *on_disk; /* a regular file with that content; else NULL */
} member;

/* Counts a member, and says whether it is to be opened. */
occplan_status occplan_meet_member(package *p, const char *path, bool *opened,
                                   occplan_error *error);

/* Whether occplan_read_member would do more than pass it over. */
bool occplan_may_hold_code(const char *path, bytes head);

/* Its errors do not name it. */
occplan_status occplan_read_member(package *p, const member *m, occplan_error *error);

void occplan_list_file(occplan_kernels *kernels, const char *path, bool unread);

/* Puts the files in order, and refuses a package that has none. */
occplan_status occplan_finish_package(const package *p, occplan_error *error);

/* A zip, a tar, or one compressed file, which is read as if it were not. */
bool occplan_is_archive(bytes head);
occplan_status occplan_read_archive(package *p, const member *m, occplan_error *error);

/* Its errors name the folder. */
occplan_status occplan_read_folder(occplan_kernels *kernels, const char *path,
                                   occplan_error *error);

#endif
