/* The compiler also jumps back from code that it moved out of the way. Such a jump closes a loop
 * only if every way to it leads through its target. */
#include "code/loops.h"

enum {
    NOWHERE = UINT32_MAX
};

typedef struct {
    bool falls_through, is_call;
    uint32_t target;
    uint32_t first_jumper, next_jumper; /* a list of those that have this one as their target */
    uint32_t seen;                      /* by the walk of this number */
} node;

typedef struct {
    node *nodes;
    uint32_t count, walk;
    GArray *pending;
} graph;

static void link_nodes(graph *g, const sass_code *code)
{
    uint32_t width = sass_width(code);
    for (uint32_t n = 0; n < g->count; n++)
        g->nodes[n] = (node){.target = NOWHERE, .first_jumper = NOWHERE};
    for (uint32_t n = 0; n < g->count; n++) {
        sass_instruction i = occplan_sass_decode(code, n * width);
        node *from = &g->nodes[n];
        from->falls_through = i.conditional || (i.op != OP_BRANCH && i.op != OP_EXIT &&
                                                i.op != OP_RETURN && i.op != OP_TRAP);
        from->is_call = i.op == OP_CALL_RELATIVE;
        if ((i.op != OP_BRANCH && !from->is_call) || i.number < 0 || i.number / width >= g->count)
            continue;
        from->target = (uint32_t)(i.number / width);
        from->next_jumper = g->nodes[from->target].first_jumper;
        g->nodes[from->target].first_jumper = n;
    }
}

static void visit(graph *g, uint32_t n)
{
    if (n >= g->count || g->nodes[n].seen == g->walk)
        return;
    g->nodes[n].seen = g->walk;
    g_array_append_val(g->pending, n);
}

/* No walk goes through `barrier`. */
static void begin_walk(graph *g, uint32_t barrier)
{
    g->nodes[barrier].seen = ++g->walk;
    g_array_set_size(g->pending, 0);
}

static void walk_from_entry(graph *g, uint32_t barrier)
{
    begin_walk(g, barrier);
    visit(g, 0);
    for (guint i = 0; i < g->pending->len; i++) {
        uint32_t n = g_array_index(g->pending, uint32_t, i);
        visit(g, g->nodes[n].target);
        if (g->nodes[n].falls_through)
            visit(g, n + 1);
    }
}

static void count_loop(graph *g, uint32_t head, uint32_t *depths)
{
    g_autoptr(GArray) closers = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t n = g->nodes[head].first_jumper; n != NOWHERE; n = g->nodes[n].next_jumper)
        if (n > head && !g->nodes[n].is_call)
            g_array_append_val(closers, n);
    if (!closers->len)
        return;
    walk_from_entry(g, head);
    uint32_t around = g->walk;
    begin_walk(g, head);
    for (guint i = 0; i < closers->len; i++)
        if (g->nodes[g_array_index(closers, uint32_t, i)].seen != around)
            visit(g, g_array_index(closers, uint32_t, i));
    depths[head] += g->pending->len > 0;
    for (guint i = 0; i < g->pending->len; i++) {
        uint32_t n = g_array_index(g->pending, uint32_t, i);
        depths[n]++;
        if (n && g->nodes[n - 1].falls_through)
            visit(g, n - 1);
        for (uint32_t j = g->nodes[n].first_jumper; j != NOWHERE; j = g->nodes[j].next_jumper)
            visit(g, j);
    }
}

uint32_t *loop_depths(const sass_code *code)
{
    uint32_t count = (uint32_t)(MIN(code->code.length, INT32_MAX) / sass_width(code));
    g_autofree node *nodes = g_new(node, count);
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    graph g = {nodes, count, 0, pending};
    uint32_t *depths = g_new0(uint32_t, count);
    link_nodes(&g, code);
    for (uint32_t head = 0; head < count; head++)
        count_loop(&g, head, depths);
    return depths;
}
