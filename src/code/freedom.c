/* The integer arithmetic of the kernel is carried out for one random thread, in several worlds that
 * differ in the launch. Polynomials that agree at a random point of 64 bits are the same, so a
 * value that is equal in two worlds does not depend on what tells them apart. The result of any
 * other instruction is a random value of its own, and what goes into one must stand the test. */
#include "code/freedom.h"

#include "code/ptx_edit.h"

enum {
    BASE,
    REBLOCKED,                   /* by axis: the same thread of the same total, in another block */
    NEXT_THREAD = REBLOCKED + 3, /* by axis */
    NEXT_BLOCK = NEXT_THREAD + 3,
    LARGER_GRID,
    WORLDS
};

enum {
    MOST_UNROLLED = 64,
    MOST_PASSES = 32,
    OWN_BLOCK = 1, /* it differs by block, and not as the index of a striding loop does */
    GRID_SIZE = 2
};

typedef struct {
    uint64_t in[WORLDS];
} value;

typedef struct {
    value value; /* of one that is set more than once: its first, plus an unknown */
    unsigned settings, taints, guards;
    bool known, strides;
} variable;

typedef struct {
    char *predicate, *name, *suffixes;
    GStrv results, sources; /* each name or number in the operands */
    bool touches_memory;
} instruction;

typedef struct {
    GArray *code;
    GHashTable *variables, *exits;
    GRand *random;
    launch_freedom found;
    bool uses[3], has_written, changed;
} analysis;

static bool has(const char *text, const char *pattern)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static bool is_one_of(const char *name, const char *names)
{
    for (const char *at = names; (at = strstr(at, name)); at++)
        if ((at == names || at[-1] == ' ') && (!at[strlen(name)] || at[strlen(name)] == ' '))
            return true;
    return false;
}

static GStrv words_of(const char *operands)
{
    GStrv words = g_strsplit_set(operands, " \t\r\n,[]{}()|+!", -1);
    char **kept = words;
    for (char **word = words; *word; word++)
        if (**word)
            *kept++ = *word;
        else
            g_free(*word);
    *kept = NULL;
    return words;
}

static void clear_instruction(void *data)
{
    instruction *i = data;
    g_free(i->predicate);
    g_free(i->name);
    g_free(i->suffixes);
    g_strfreev(i->results);
    g_strfreev(i->sources);
}

static void parse(analysis *a, const char *body)
{
    g_autoptr(GRegex) form =
        g_regex_new("^(?:[\\s{}]|([\\w$]+):(?!:))*+(?:@!?([\\w%$]+)\\s+)?([a-z]\\w*)([.\\w:]*)\\s*"
                    "((?:\\{[^}]*\\}|[\\w%$|]+)(?=\\s*,))?(.*)",
                    G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_auto(GStrv) statements = g_strsplit(body, ";", -1);
    for (char **statement = statements; *statement; statement++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(form, *statement, 0, &match))
            continue;
        g_auto(GStrv) part = g_match_info_fetch_all(match);
        if (*part[1] && !*part[2] && is_one_of(part[3], "ret exit"))
            g_hash_table_add(a->exits, g_strdup(part[1]));
        instruction i = {g_strdup(part[2]), g_strdup(part[3]), g_strdup(part[4]),
                         words_of(part[5]), words_of(part[6]), strchr(part[6], '[')};
        g_array_append_val(a->code, i);
    }
}

static uint64_t draw(analysis *a)
{
    uint64_t high = g_rand_int(a->random);
    return high << 32 | g_rand_int(a->random);
}

static value everywhere(uint64_t number)
{
    value v;
    for (size_t w = 0; w < WORLDS; w++)
        v.in[w] = number;
    return v;
}

static uint64_t change_in(value v, size_t world)
{
    return v.in[world] - v.in[BASE];
}

static variable *variable_named(analysis *a, const char *name)
{
    variable *v = g_hash_table_lookup(a->variables, name);
    if (v)
        return v;
    bool is_number = g_ascii_isdigit(name[*name == '-']);
    uint64_t number = g_ascii_strtoull(name + (*name == '-'), NULL, 0);
    v = g_new0(variable, 1);
    v->value = everywhere(!is_number ? draw(a) : *name == '-' ? -number : number);
    g_hash_table_insert(a->variables, g_strdup(name), v);
    return v;
}

static void set_launch(analysis *a, size_t axis)
{
    value *of[4];
    static const char *const names[] = {"tid", "ntid", "ctaid", "nctaid"};
    for (size_t i = 0; i < 4; i++) {
        char name[16];
        g_snprintf(name, sizeof name, "%%%s.%c", names[i], "xyz"[axis]);
        of[i] = &variable_named(a, name)->value;
    }
    uint64_t *thread = of[0]->in, *threads = of[1]->in, *block = of[2]->in, *blocks = of[3]->in;
    uint64_t factor = draw(a);
    uint64_t fewer = draw(a);
    size_t other = REBLOCKED + axis;
    *of[3] = everywhere(factor * fewer);
    blocks[other] = fewer;
    threads[other] *= factor;
    block[other] = draw(a);
    thread[other] += block[BASE] * threads[BASE] - block[other] * threads[other];
    thread[NEXT_THREAD + axis]++;
    block[NEXT_BLOCK] += !axis;
    blocks[LARGER_GRID] += !axis;
}

static bool varies_by_block(value v)
{
    return change_in(v, NEXT_BLOCK) || change_in(v, LARGER_GRID);
}

/* Whether `change` is a few times `unit`, in either direction. */
static bool is_multiple(uint64_t change, uint64_t unit)
{
    for (uint64_t times = 0; times <= MOST_UNROLLED; times++)
        if (change == times * unit || -change == times * unit)
            return true;
    return false;
}

/* Whether `next` is what `now` is in the block that lies some whole grids further on. */
static bool is_stride(analysis *a, value now, value next)
{
    uint64_t by_block = change_in(now, NEXT_BLOCK);
    uint64_t by_grid = change_in(next, LARGER_GRID) - change_in(now, LARGER_GRID);
    return by_grid && change_in(next, NEXT_BLOCK) == by_block && is_multiple(by_grid, by_block) &&
           next.in[BASE] - now.in[BASE] == by_grid * variable_named(a, "%nctaid.x")->value.in[BASE];
}

/* False for an instruction that is no whole-number polynomial. */
static bool compute(analysis *a, const instruction *i, value *result)
{
    size_t count = g_strv_length(i->sources);
    const char *name = i->name;
    if (g_strv_length(i->results) != 1 || count > 3 || *i->predicate || i->touches_memory ||
        has(i->suffixes, "\\.(?:hi|sat|cc|pred|b?f\\d|[sub](?:8|16))"))
        return false;
    value of[3] = {everywhere(0), everywhere(0), everywhere(0)};
    for (size_t s = 0; s < count; s++)
        of[s] = variable_named(a, i->sources[s])->value;
    /* An index that may skip a turn of its loop is still that loop's index. */
    if (g_str_equal(name, "selp") && (is_stride(a, of[0], of[1]) || is_stride(a, of[1], of[0]))) {
        *result = of[0];
        return true;
    }
    bool multiplies = is_one_of(name, "mul mad mul24 mad24");
    bool shifts = g_str_equal(name, "shl") && count == 2 && g_ascii_isdigit(*i->sources[1]);
    bool copies = count == 1 && is_one_of(name, "mov cvt cvta");
    if (multiplies ? varies_by_block(of[0]) && varies_by_block(of[1])
                   : !shifts && !copies && !is_one_of(name, "add sub neg not"))
        return false;
    for (size_t w = 0; w < WORLDS; w++) {
        uint64_t x = of[0].in[w], y = of[1].in[w];
        result->in[w] = multiplies                   ? x * y + of[2].in[w]
                        : shifts                     ? x << y % 64
                        : g_str_equal(name, "sub")   ? x - y
                        : is_one_of(name, "neg not") ? ~x + g_str_equal(name, "neg")
                                                     : x + y;
    }
    return true;
}

/* The arithmetic is no longer followed, so the value must stand for itself. Gives its taints. */
static unsigned let_go(analysis *a, value v)
{
    for (size_t axis = 0; axis < 3; axis++) {
        a->found.any_block[axis] &= !change_in(v, REBLOCKED + axis);
        a->uses[axis] |= change_in(v, NEXT_THREAD + axis) != 0;
    }
    return is_multiple(change_in(v, LARGER_GRID), change_in(v, NEXT_BLOCK)) ? 0 : GRID_SIZE;
}

static void assign(analysis *a, variable *to, value v, unsigned taints)
{
    if (to->settings > 1 || (to->known && memcmp(&v, &to->value, sizeof v) != 0))
        taints |= let_go(a, v);
    if (!to->known) {
        uint64_t unknown = to->settings > 1 ? draw(a) : 0;
        for (size_t w = 0; w < WORLDS; w++)
            to->value.in[w] = v.in[w] + unknown;
        to->known = true;
    } else if (!to->strides && to->settings > 1 && is_stride(a, to->value, v)) {
        to->strides = a->changed = true;
    }
    taints &= to->strides ? ~(unsigned)OWN_BLOCK : ~0U;
    a->changed |= (taints & ~to->taints) != 0;
    to->taints |= taints;
}

static void note_guard(analysis *a, const instruction *i)
{
    bool compares =
        g_str_equal(i->name, "setp") && has(i->suffixes, "^\\.(?:[lg][te]|lo|ls|hi|hs)");
    bool joins = is_one_of(i->name, "and or not") && g_str_equal(i->suffixes, ".pred");
    for (char **source = i->sources; *source && *i->results && (compares || joins); source++) {
        const variable *from = variable_named(a, *source);
        unsigned *guards = &variable_named(a, *i->results)->guards;
        *guards |= from->guards;
        for (size_t axis = 0; axis < 3; axis++)
            *guards |= (unsigned)(change_in(from->value, NEXT_THREAD + axis) != 0) << axis;
    }
    bool leaves = is_one_of(i->name, "ret exit") || (g_str_equal(i->name, "bra") && *i->sources &&
                                                     g_hash_table_contains(a->exits, *i->sources));
    for (size_t axis = 0; leaves && *i->predicate && !a->has_written && axis < 3; axis++)
        a->found.guarded[axis] |= variable_named(a, i->predicate)->guards >> axis & 1;
    a->has_written |= g_str_equal(i->name, "call") ||
                      (i->touches_memory && !is_one_of(i->name, "ld ldu prefetch") &&
                       !has(i->suffixes, "local|param"));
}

/* A taint may steer the code, as the count of an unrolled loop does, but not reach memory. */
static void carry_out(analysis *a, const instruction *i)
{
    value result;
    bool computed = compute(a, i, &result);
    unsigned taints = 0;
    for (char **source = i->sources; *source; source++) {
        variable *from = variable_named(a, *source);
        taints |= from->taints | (computed ? 0 : let_go(a, from->value));
        from->known = true;
    }
    a->found.any_grid &= !(i->touches_memory && taints);
    for (char **name = i->results; *name; name++) {
        variable *to = variable_named(a, *name);
        assign(a, to, computed ? result : to->known ? to->value : everywhere(draw(a)), taints);
    }
    note_guard(a, i);
}

static void forget_taints(G_GNUC_UNUSED void *name, void *v, void *any_strides)
{
    ((variable *)v)->taints = 0;
    *(bool *)any_strides |= ((variable *)v)->strides;
}

/* The first pass finds the values and the loops; the others spread the taints round those. */
static void follow_code(analysis *a)
{
    const instruction *code = (const instruction *)a->code->data;
    for (size_t i = 0; i < a->code->len; i++)
        for (char **name = code[i].results; *name; name++)
            variable_named(a, *name)->settings++;
    for (int pass = 0; pass < MOST_PASSES && (pass < 2 || (a->changed && a->found.any_grid));
         pass++) {
        a->changed = false;
        for (size_t i = 0; i < a->code->len; i++)
            carry_out(a, &code[i]);
        a->has_written = true;
        if (!pass) {
            a->found.any_grid = false;
            g_hash_table_foreach(a->variables, forget_taints, &a->found.any_grid);
            variable_named(a, "%ctaid.x")->taints = OWN_BLOCK;
        }
    }
    a->found.any_grid &= !a->changed;
}

/* All that it could call. */
static char *functions_of(const ptx_source *source)
{
    GString *all = g_string_new(NULL);
    for (const char *at = source->module; (at = strstr(at, ".func")); at++) {
        const char *head_end = at + strcspn(at, "{;");
        g_autofree char *body = *head_end == '{' ? ptx_plain_body(head_end + 1) : NULL;
        g_string_append(all, body ? body : "");
    }
    return g_string_free(all, FALSE);
}

/* Halves in pairs, or floats in pairs, would hide the error of the lower one. */
static uint32_t float_bytes_in(const char *code)
{
    if (has(code, "\\.b?f16|\\.e[2-5]m\\d"))
        return 0;
    if (has(code, "\\b(?:st|atom|red)\\.[\\w.:]*f32") || !has(code, "\\.f64"))
        return has(code, "\\.f32") ? sizeof(float) : 0;
    return has(code, "\\b(?:st|atom|red)\\.[\\w.:]*f64") || !has(code, "\\.f32") ? sizeof(double)
                                                                                 : 0;
}

launch_freedom freedom_of(const ptx_source *source)
{
    g_autofree char *body = ptx_plain_body(source->module + source->body);
    g_autofree char *called = has(body, "\\bcall\\b") ? functions_of(source) : g_strdup("");
    g_autofree char *all = g_strconcat(body, called, NULL);
    launch_freedom found = {.may_wait =
                                has(all, "\\.(?:volatile|acquire|relaxed|cas)\\b|membar|fence"),
                            .adds_reals = has(all, "\\b(?:atom|red)\\.[\\w.:]*f\\d"),
                            .float_bytes = float_bytes_in(all)};
    if (has(called, "%n?(?:tid|ctaid)") ||
        has(all, "%n?(?:tid|ctaid)(?!\\.[xyz])|%\\w*cluster|%smid|%envreg|griddepcontrol"))
        return found;
    g_autoptr(GArray) code = g_array_new(FALSE, FALSE, sizeof(instruction));
    g_autoptr(GHashTable) variables =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) exits = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    analysis a = {code, variables, exits, random, .found = found};
    bool alone =
        !found.may_wait &&
        !has(all, "\\.shared|%lane|%warpid|\\b(?:bar|barrier|mbarrier|shfl|vote|match|redux|"
                  "activemask|elect|w?g?mma|(?:ld|st|mov)matrix|tcgen05)\\.");
    g_array_set_clear_func(code, clear_instruction);
    parse(&a, body);
    for (size_t axis = 0; axis < 3; axis++) {
        char size[16];
        g_snprintf(size, sizeof size, "%%nctaid.%c", "xyz"[axis]);
        set_launch(&a, axis);
        a.found.any_block[axis] = alone;
        a.found.sees_total[axis] = strstr(body, size);
    }
    follow_code(&a);
    for (size_t axis = 0; axis < 3; axis++)
        a.found.any_block[axis] &= a.uses[axis];
    return a.found;
}
