/* PTX: the names of its kernels, their target, and the block sizes that they insist on. */
#include "readers/binaries/binary.h"
#include "readers/scan.h"

enum {
    LONGEST_HEAD = 1 << 20,
    LONGEST_DIRECTIVE = 64
};

static const uint8_t *find(bytes input, const uint8_t *from, const char *word)
{
    return memmem(from, input.length - (size_t)(from - input.data), word, strlen(word));
}

/* A directive starts its line, perhaps after .visible or .weak; a comment may mention one. */
static const uint8_t *find_directive(bytes input, const uint8_t *from, const char *word)
{
    for (const uint8_t *at = from; (at = find(input, at, word)); at++) {
        const uint8_t *start = at;
        while (start > input.data && at - start < LONGEST_DIRECTIVE &&
               (g_ascii_isalpha(start[-1]) || start[-1] == '.' || start[-1] == ' ' ||
                start[-1] == '\t'))
            start--;
        const uint8_t *end = at + strlen(word);
        if ((start == input.data || start[-1] == '\n') && end < input.data + input.length &&
            g_ascii_isspace(*end))
            return end;
    }
    return NULL;
}

static char *text_at(bytes input, const uint8_t *at, size_t most)
{
    return g_strndup((const char *)at, MIN(input.length - (size_t)(at - input.data), most));
}

static occplan_dim3 dims_after(const char *head, const char *directive)
{
    const char *at = strstr(head, directive);
    int64_t sides[3] = {0, 1, 1};
    for (size_t i = 0; at && i < 3 && occplan_accept(&at, i ? "," : directive); i++)
        occplan_accept_number(&at, false, &sides[i]);
    return (occplan_dim3){(uint32_t)MIN(sides[0], INT32_MAX), (uint32_t)MIN(sides[1], INT32_MAX),
                          (uint32_t)MIN(sides[2], INT32_MAX)};
}

/* `head` runs from the name to the body. */
static void add_entry(occplan_kernels *kernels, char *head, uint64_t sm, const char *suffix)
{
    g_strchug(head);
    g_autofree char *name = g_strndup(head, strcspn(head, "( \t\r\n"));
    occplan_kernel *kernel = occplan_kernels_add_to(kernels->ptx, kernels, "ptx", name);
    occplan_kernel_set_target(kernels, kernel, sm, suffix);
    kernel->threads = dims_after(head, ".reqntid");
    kernel->cluster = dims_after(head, ".reqnctapercluster");
    uint64_t most = occplan_dim3_count(dims_after(head, ".maxntid"));
    kernel->launch_bounds = most ? (int64_t)MIN(most, INT32_MAX) : -1;
}

occplan_status occplan_read_ptx(occplan_kernels *kernels, bytes input, occplan_error *error)
{
    kernels->uncompiled++;
    if (!kernels->ptx)
        return OCCPLAN_OK;
    const uint8_t *at = find_directive(input, input.data, ".target");
    g_autofree char *target = at ? text_at(input, at, LONGEST_DIRECTIVE) : NULL;
    uint64_t sm = 0;
    char suffix[2] = "";
    if (!target || !occplan_accept_target(&(const char *){target}, &sm, suffix) || sm < 10 ||
        sm > 999)
        return BAD_INPUT(error, "the PTX is corrupt: it has no .target");
    while ((at = find_directive(input, at, ".entry"))) {
        const uint8_t *end = at;
        while (end < input.data + input.length && *end != '{' && *end != ';')
            end++;
        if (end == input.data + input.length || end - at > LONGEST_HEAD)
            return BAD_INPUT(error, "the PTX is truncated or corrupt: a kernel has no body");
        g_autofree char *head = text_at(input, at, (size_t)(end - at));
        /* Otherwise it is only declared. */
        if (*end == '{' || strstr(head, ".pragma"))
            add_entry(kernels, head, sm, suffix);
        TRY(occplan_kernels_check_limits(kernels, error));
        at = end;
    }
    return OCCPLAN_OK;
}
