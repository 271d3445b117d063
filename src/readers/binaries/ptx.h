/* A module of PTX while it is read. ptx.c reads its declarations, and ptx_code.c its functions. */
#ifndef OCCPLAN_READERS_BINARIES_PTX_H
#define OCCPLAN_READERS_BINARIES_PTX_H

#include "readers/binaries/program.h"

typedef struct {
    const char *at, *end;
    program program;
    GHashTable *names; /* the indices of symbols; 0 is none */
    GStringChunk *texts;
    GString *scratch;
} ptx_module;

static inline bool is_name_character(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$' || c == '%';
}

/* Past white space and comments. False at the end. */
bool occplan_ptx_skip_blanks(ptx_module *m);
/* To just after the next `c`, or to the end. */
void occplan_ptx_skip_past(ptx_module *m, char c);

/* A new symbol takes the name over, as one in an inner scope does. */
uint32_t occplan_ptx_add_symbol(ptx_module *m, const char *name, size_t length);
uint32_t occplan_ptx_symbol(ptx_module *m, const char *name, size_t length);

/* From a declaration of .shared variables, without its semicolon. */
void occplan_ptx_add_shared(ptx_module *m, const char *declaration);

/* From just after a function's opening brace. False when it is not closed. */
bool occplan_ptx_read_code(ptx_module *m, uint32_t symbol);

#endif
