/* The WebAssembly's side of the page. page/planner.js is the other. */
#ifndef OCCPLAN_WEB_QUESTION_H
#define OCCPLAN_WEB_QUESTION_H

#include "answers/gpus.h"
#include "catalog/cargo.h"

#include <host.h>

/* What the address asks. */
typedef struct {
    gpu_choice choice;
    occplan_gpu *gpu; /* NULL when none is named */
    occplan_launch launch;
    uint64_t target_blocks; /* 0: not asked */
} question;

/* Hands a text to the page, which keeps a list for each name. */
FROM_HOST(put) void put(const char *name, const char *text);

#define PUT(name, ...) put(name, g_strdup_printf(__VA_ARGS__))

/* The value of `gpu` that picks this entry. */
const char *picking_name(const occplan_gpu_info *entry);

void put_answer(const cargo *load, const question *asked);

#endif
