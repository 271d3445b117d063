/* Cuts a function of PTX down to steps. */
#include "readers/binaries/ptx.h"

enum {
    NOWHERE = INT32_MAX,
    LOOK_BACK = 1 << 12 /* bytes */
};

typedef struct {
    const char *at, *end;
} span;

/* Inline assembly repeats its labels, each time in a scope of its own. */
typedef struct {
    uint32_t place; /* NOWHERE outside its scope */
    uint32_t
        waiting; /* one more than the last branch to it so far, whose value links to the next */
    uint32_t depth;
} label;

typedef struct {
    ptx_module *module;
    uint32_t symbol;
    const char *start;
    uint32_t place, depth;
    bool conditional;
    GHashTable *labels;
    GPtrArray *in_scope;
} function;

static bool is(span word, const char *text)
{
    return (size_t)(word.end - word.at) == strlen(text) && memcmp(word.at, text, strlen(text)) == 0;
}

static const char *find(span whole, const char *text)
{
    size_t length = strlen(text);
    for (const char *at = whole.at; at + length <= whole.end; at++)
        if (*at == *text && memcmp(at, text, length) == 0)
            return at;
    return NULL;
}

/* Moves the start of `rest` past it. */
static span next_word(span *rest)
{
    while (rest->at < rest->end && !is_name_character(*rest->at))
        rest->at++;
    span word = {rest->at, rest->at};
    while (word.end < rest->end && is_name_character(*word.end))
        word.end++;
    rest->at = word.end;
    return word;
}

static span after(span whole, char c)
{
    const char *found = memchr(whole.at, c, (size_t)(whole.end - whole.at));
    return (span){found ? found + 1 : whole.end, whole.end};
}

static void add(const function *f, step_kind kind, uint32_t value)
{
    occplan_add_step(&f->module->program, f->symbol,
                     (step){f->place, value, (uint8_t)kind, f->conditional, false});
}

static label *label_named(const function *f, span name)
{
    GString *key =
        g_string_append_len(g_string_truncate(f->module->scratch, 0), name.at, name.end - name.at);
    label *found = g_hash_table_lookup(f->labels, key->str);
    if (!found) {
        found = g_new(label, 1);
        *found = (label){.place = NOWHERE};
        g_hash_table_insert(f->labels, g_strdup(key->str), found);
    }
    return found;
}

static void resolve(const function *f, label *target)
{
    while (target->waiting) {
        step *branch = &g_array_index(f->module->program.steps, step, target->waiting - 1);
        target->waiting = branch->value;
        branch->value = target->place;
    }
}

static void add_label(function *f, span name)
{
    label *defined = label_named(f, name);
    defined->place = f->place;
    defined->depth = f->depth;
    resolve(f, defined);
    g_ptr_array_add(f->in_scope, defined);
}

static void close_scope(function *f)
{
    for (guint count; (count = f->in_scope->len);) {
        label *last = f->in_scope->pdata[count - 1];
        if (last->depth < f->depth)
            break;
        last->place = NOWHERE;
        g_ptr_array_remove_index(f->in_scope, count - 1);
    }
    f->depth--;
}

static void add_branch(const function *f, span operands)
{
    label *target = label_named(f, next_word(&operands));
    add(f, STEP_BRANCH, target->place == NOWHERE ? target->waiting : target->place);
    if (target->place == NOWHERE)
        target->waiting = f->module->program.steps->len;
}

static uint32_t symbol_named(const function *f, span name)
{
    return name.at == name.end || *name.at == '%' || g_ascii_isdigit(*name.at)
               ? 0
               : occplan_ptx_symbol(f->module, name.at, (size_t)(name.end - name.at));
}

static void add_call(const function *f, span operands)
{
    span rest = operands;
    span name = next_word(&rest);
    if (find((span){operands.at, name.at}, "(")) { /* that was its result */
        rest = after(rest, ')');
        name = next_word(&rest);
    }
    uint32_t called = symbol_named(f, name);
    add(f, called ? STEP_CALL : STEP_CALL_POINTER, called);
}

static void add_use(const function *f, span operand)
{
    uint32_t index = symbol_named(f, next_word(&operand));
    const program_symbol *named = symbol_at(&f->module->program, index);
    if (named->smem || named->text.length || named->traits & TRAIT_DYNAMIC)
        add(f, STEP_USE, index);
}

static uint32_t number_in(span word)
{
    char digits[12] = "";
    memcpy(digits, word.at, MIN((size_t)(word.end - word.at), sizeof digits - 1));
    return (uint32_t)MIN(g_ascii_strtoull(digits, NULL, 0), UINT16_MAX);
}

/* A number, or a register that was last set to one with no label since. */
static uint32_t constant_of(const function *f, span operand)
{
    span name = next_word(&operand);
    if (name.at == name.end || g_ascii_isdigit(*name.at))
        return number_in(name);
    uint32_t value = 0;
    span before = {name.at - MIN(name.at - f->start, LOOK_BACK), name.at};
    for (span rest = before; rest.at < rest.end;) {
        span statement = {rest.at, after(rest, ';').at};
        rest.at = statement.end;
        span set = {statement.at, after(statement, ',').at};
        bool sets = false;
        span words = set;
        for (span word = next_word(&words); word.at < word.end; word = next_word(&words)) {
            sets = word.end - word.at == name.end - name.at &&
                   memcmp(word.at, name.at, (size_t)(word.end - word.at)) == 0;
            if (word.end + 1 < set.end && word.end[0] == ':' && word.end[1] != ':' &&
                word.at > set.at && word.at[-1] != ':')
                value = 0;
        }
        span source = {set.end, statement.end};
        if (sets && rest.at < rest.end && !find(set, "tcgen05"))
            value = find(set, "mov.") && !find(set, "@") ? number_in(next_word(&source)) : 0;
    }
    return value;
}

static bool writes(span name, span suffixes)
{
    return is(name, "st") || is(name, "atom") || is(name, "red") || is(name, "sust") ||
           is(name, "sured") || is(name, "multimem") || is(name, "tensormap") ||
           is(name, "fabric") || (is(name, "wmma") && find(suffixes, ".store"));
}

static void add_access(const function *f, span name, span suffixes, span operands)
{
    if (find(suffixes, ".param") || find(suffixes, ".local") || find(suffixes, ".const"))
        return;
    span address = after(operands, '[');
    span base = next_word(&(span){address.at, address.end});
    bool shared = find(suffixes, ".shared");
    if (shared || !find(suffixes, ".global"))
        add_use(f, address);
    if (is(name, "cp") ? find(suffixes, ".bulk") && shared
                       : writes(name, suffixes) && !shared && !is(base, "%SP"))
        add(f, STEP_WORK, 0);
    else if (!shared && !is(base, "%SP"))
        symbol_at(&f->module->program, f->symbol)->traits |= TRAIT_LOADS;
}

static void add_instruction(const function *f, span name, span rest)
{
    span suffixes = {rest.at, rest.at};
    while (suffixes.end < rest.end && (uint8_t)*suffixes.end > ' ' && *suffixes.end != '[' &&
           *suffixes.end != '(')
        suffixes.end++;
    span operands = {suffixes.end, rest.end};
    if (is(name, "mov") || is(name, "cvta"))
        add_use(f, after(operands, ','));
    else if (is(name, "bra"))
        add_branch(f, operands);
    else if (is(name, "brx"))
        add(f, STEP_BRANCH_ANYWHERE, 0);
    else if (is(name, "call"))
        add_call(f, operands);
    else if (is(name, "ret"))
        add(f, STEP_RETURN, 0);
    else if (is(name, "exit"))
        add(f, STEP_EXIT, 0);
    else if (is(name, "trap") || is(name, "brkpt"))
        add(f, STEP_TRAP, 0);
    else if (is(name, "tcgen05") && find(suffixes, ".alloc")) {
        add_use(f, after(operands, '['));
        add(f, STEP_TAKE_TMEM, constant_of(f, after(operands, ',')));
    } else if (is(name, "tcgen05") && find(suffixes, ".dealloc"))
        add(f, STEP_FREE_TMEM, 0);
    else if (after(operands, '[').at < operands.end)
        add_access(f, name, suffixes, operands);
}

static span read_word(ptx_module *m)
{
    span word = {m->at, m->at + 1};
    while (word.end < m->end && is_name_character(*word.end))
        word.end++;
    m->at = word.end;
    return word;
}

/* Line numbers do not, nor does a comment whose slashes were taken for a log's prefix. */
static bool ends_with_semicolon(span word, bool has_suffix)
{
    if (*word.at == '.')
        return !is(word, ".loc") && !is(word, ".file");
    return has_suffix ? g_ascii_islower(*word.at)
                      : is(word, "bra") || is(word, "call") || is(word, "ret") ||
                            is(word, "exit") || is(word, "trap") || is(word, "brkpt");
}

static void read_statement(function *f)
{
    ptx_module *m = f->module;
    span word = read_word(m);
    while (m->at < m->end && (*m->at == ' ' || *m->at == '\t'))
        m->at++;
    if (m->at < m->end && *m->at == ':') {
        m->at++;
        add_label(f, word);
        return;
    }
    if (!ends_with_semicolon(word, m->at < m->end && *m->at == '.')) {
        occplan_ptx_skip_past(m, '\n');
        f->conditional = false;
        return;
    }
    occplan_ptx_skip_past(m, ';');
    span rest = {word.end, m->at};
    if (is(word, ".shared") || (is(word, ".extern") && find(rest, ".shared"))) {
        g_autofree char *declaration = g_strndup(word.at, (size_t)(m->at - word.at));
        occplan_ptx_add_shared(m, declaration);
    } else if (*word.at != '.') {
        add_instruction(f, word, rest);
    }
    f->conditional = false;
}

bool occplan_ptx_read_code(ptx_module *m, uint32_t symbol)
{
    g_autoptr(GHashTable) labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GPtrArray) in_scope = g_ptr_array_new();
    function f = {m, symbol, m->at, .depth = 1, .labels = labels, .in_scope = in_scope};
    for (; f.depth && occplan_ptx_skip_blanks(m); f.place++) {
        char first = *m->at;
        if (first != '{' && first != '}' && first != ';' && first != '@') {
            read_statement(&f);
            continue;
        }
        m->at++;
        f.depth += first == '{';
        if (first == '}')
            close_scope(&f);
        f.conditional = first == '@';
        if (f.conditional && occplan_ptx_skip_blanks(m))
            read_word(m);
    }
    add(&f, STEP_RETURN, 0);
    GHashTableIter undefined;
    void *target;
    for (g_hash_table_iter_init(&undefined, labels);
         g_hash_table_iter_next(&undefined, NULL, &target);)
        resolve(&f, target);
    return f.depth == 0;
}
