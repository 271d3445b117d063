/* Going through a text whose lines may be wrapped anywhere. */
#ifndef OCCPLAN_READERS_SCAN_H
#define OCCPLAN_READERS_SCAN_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Moves `*at` past a phrase, in any letter case. Lines are wrapped anywhere, so white space on
 * either side does not count. */
bool occplan_accept(const char **at, const char *phrase);

/* Decimal or hexadecimal, after any white space; stops growing at INT64_MAX. With `wrapped`, it may
 * go on in the next line. */
bool occplan_accept_number(const char **at, bool wrapped, int64_t *value);

/* "sm_90a" or "compute_90". */
bool occplan_accept_target(const char **at, uint64_t *sm, char suffix[2]);

/* A regular expression over lines of bytes, compiled once into `*kept` for the life of the process.
 */
const GRegex *occplan_pattern(GRegex **kept, const char *pattern, GRegexCompileFlags flags);

/* The next line, without its end; NULL after the last. It is valid until the next call. */
char *occplan_next_line(const char **at, GString *line);

#endif
