/* Telling kernels by their names. Free each text with g_free. */
#ifndef OCCPLAN_READERS_KERNEL_NAMES_H
#define OCCPLAN_READERS_KERNEL_NAMES_H

#include "support/pattern.h"

#include <glib.h>
#include <stdbool.h>

/* As --kernel matches: part of the name or the symbol, or a pattern. NULL matches all. */
name_match occplan_match_kernel(const char *pattern, const char *symbol, const char *name);

/* The ways to write a kernel's whole name: "void a::f<1>(int)", "a::f<1>(int)", "a::f<1>", "a::f",
 * and the last three without the namespace. Free them with g_strfreev. */
GStrv occplan_name_forms(const char *name);

/* The same for one kernel wherever it is built: the symbol without nvcc's hashes of the path. */
char *occplan_kernel_identity(const char *symbol);

/* A name up to its parameters, without what demanglers and profilers spell differently. */
char *occplan_plain_name(const char *form);

enum {
    FORM_WITH_PARAMETERS = 1,
    FORM_QUALIFIED = 2,
    FORM_TEMPLATE = 3,
    FORM_UNQUALIFIED = 5,
    FORM_BARE = 6
};

#endif
