/* What a text says of its machine and its build, for the messages about code that does not load. */
#ifndef OCCPLAN_READERS_LOGS_PASTE_H
#define OCCPLAN_READERS_LOGS_PASTE_H

#include "readers/drivers.h"
#include "readers/logs/messages.h"

typedef enum {
    LIST_WHOLE,
    LIST_WITHOUT_PTX, /* it is silent about that */
    LIST_OF_PTX,      /* and this about machine code */
    LIST_OF_ENDS      /* the oldest, and perhaps the newest */
} list_extent;

typedef struct {
    const char *source; /* "PyTorch's list" */
    list_extent extent;
    GArray *targets;
} target_list;

/* A version is 0 when it is unknown. */
struct paste {
    occplan_kernels *kernels;
    const char *text;
    uint32_t own_sm;        /* of the GPU that the text is from */
    uint32_t sm;            /* of the GPU that the user named, or else that one */
    uint32_t driver;        /* as the CUDA that it supports */
    uint32_t toolkit;       /* that built the program */
    GArray *lists;          /* of target_list, the most telling first */
    const GArray *messages; /* of found_message */
};

static inline bool occplan_has_message(const paste *p, explainer *explain)
{
    for (size_t i = 0; i < p->messages->len; i++)
        if (g_array_index(p->messages, found_message, i).explain == explain)
            return true;
    return false;
}

void occplan_read_paste(paste *p, occplan_kernels *kernels, const char *text,
                        const GArray *messages);
void occplan_clear_paste(paste *p);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(paste, occplan_clear_paste)

GArray *occplan_find_target_lists(const char *text);

/* For a text that has no message. */
void occplan_judge_lists(paste *p);

/* Texts that live as long as the kernels. This one takes `text` over. */
static inline const char *kept(const paste *p, char *text)
{
    g_autofree char *taken = text;
    return occplan_kernels_keep(p->kernels, taken);
}
#define TEXT(...) occplan_kernels_text(p->kernels, __VA_ARGS__)
#define FIND(code, confidence, ...)                                                                \
    occplan_findings_add(p->kernels->findings, code, confidence, __VA_ARGS__)

#define NAME_THE_GPU "`occplan inspect FILE --gpu NAME` names the target for a GPU."

#endif
