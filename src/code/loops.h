/* The loops of machine code. */
#ifndef OCCPLAN_CODE_LOOPS_H
#define OCCPLAN_CODE_LOOPS_H

#include "readers/binaries/sass.h"

/* For each instruction, the loops that it is in. For g_free. */
uint32_t *loop_depths(const sass_code *code);

#endif
