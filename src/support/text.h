/* Bytes into text: the one place, for every reader. */
#ifndef OCCPLAN_SUPPORT_TEXT_H
#define OCCPLAN_SUPPORT_TEXT_H

#include <glib.h>
#include <stdbool.h>

/* "UTF-16LE" or "UTF-16BE" when a byte-order mark says so, else NULL. */
const char *occplan_marked_encoding(const char *data, size_t length);

/* Valid UTF-8 without a mark, from UTF-8 or marked UTF-16. A NUL, or a byte that is not UTF-8,
 * becomes U+FFFD. NULL for broken UTF-16. Free it with g_free. */
char *occplan_decode_text(const char *data, size_t length);

/* The first few KiB as text, which is all that most formats need to be recognised. Never NULL. */
char *occplan_decode_head(const void *data, size_t length);

/* Whether the first thing in it, after any mark and white space, is a brace. */
bool occplan_starts_as_json(const void *data, size_t length);

#define UTF8_MARK "\xef\xbb\xbf"

#endif
