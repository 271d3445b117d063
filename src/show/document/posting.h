/* What keeps output harmless where it ends up: in the log of a CI job, or posted in public. */
#ifndef OCCPLAN_SHOW_DOCUMENT_POSTING_H
#define OCCPLAN_SHOW_DOCUMENT_POSTING_H

#include "show/document/document.h"

/* GitHub's runner obeys a line that starts with "::", and "##[" anywhere in one; Azure's obeys
 * "##vso[". Each gets a backslash, which Markdown does not show. `lines` are whole ones. */
void disarm_commands(GString *lines);

/* The same for JSON, whose values stay as they are. */
void disarm_json(GString *json);

/* Writes ~ for the user's home folder and for anyone else's, in every text. */
void hide_home_folders(document *doc);

#endif
