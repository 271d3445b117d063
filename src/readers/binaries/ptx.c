/* PTX: its kernels, their target, the launches that they insist on, and its variables. */
#include "readers/binaries/ptx.h"

#include "readers/binaries/binary.h"
#include "readers/scan.h"
#include "support/arena.h"

enum {
    LONGEST_HEAD = 1 << 20,
    LONGEST_MESSAGE = 1000
};

typedef struct {
    occplan_kernel *kernel;
    uint32_t symbol;
    const char *head, *body;
} entry;

typedef struct {
    ptx_module module;
    occplan_kernels *kernels;
    GArray *entries;
    GString *head;
    uint64_t sm;
    char suffix[2];
    uint16_t version;
    const char *start, *end; /* of the module, which ends with its last statement */
    const char *statement;
} ptx_reader;

void occplan_ptx_skip_past(ptx_module *m, char c)
{
    const char *found = memchr(m->at, c, (size_t)(m->end - m->at));
    m->at = found ? found + 1 : m->end;
}

bool occplan_ptx_skip_blanks(ptx_module *m)
{
    while (m->at < m->end) {
        bool slash = *m->at == '/' && m->at + 1 < m->end;
        if (slash && m->at[1] == '/') {
            occplan_ptx_skip_past(m, '\n');
        } else if (slash && m->at[1] == '*') {
            const char *end = memmem(m->at + 2, (size_t)(m->end - m->at - 2), "*/", 2);
            m->at = end ? end + 2 : m->end;
        } else if ((uint8_t)*m->at <= ' ') {
            m->at++;
        } else {
            return true;
        }
    }
    return false;
}

uint32_t occplan_ptx_add_symbol(ptx_module *m, const char *name, size_t length)
{
    guint index = m->program.symbols->len;
    g_array_set_size(m->program.symbols, index + 1);
    g_hash_table_insert(m->names, g_string_chunk_insert_len(m->texts, name, (gssize)length),
                        GUINT_TO_POINTER(index));
    return index;
}

uint32_t occplan_ptx_symbol(ptx_module *m, const char *name, size_t length)
{
    g_string_append_len(g_string_truncate(m->scratch, 0), name, (gssize)length);
    return GPOINTER_TO_UINT(g_hash_table_lookup(m->names, m->scratch->str));
}

/* Where a declaration goes on after a directive; NULL when it has none. */
static const char *after(const char *head, const char *directive)
{
    for (const char *at = head; (at = strstr(at, directive));) {
        at += strlen(directive);
        if (!is_name_character(*at))
            return at;
    }
    return NULL;
}

/* The next name that is outside brackets, and is no directive or number. */
static const char *next_name(const char *at, size_t *length)
{
    for (int depth = 0; *at; at += MAX(*length, 1)) {
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        for (*length = *at == '.'; is_name_character(at[*length]);)
            ++*length;
        if (*length && !depth && *at != '.' && !g_ascii_isdigit(*at))
            return at;
    }
    *length = 0;
    return at;
}

static int64_t element_bytes(const char *declaration, const char *name)
{
    int64_t size = 1;
    for (const char *at = declaration; at + 2 < name; at++)
        if (*at == '.' && g_ascii_isdigit(at[2]))
            size = MIN(size * CLAMP(strtol(at + 2, NULL, 10) / (at[1] == 'v' ? 1 : 8), 0, 16), 256);
    return size;
}

void occplan_ptx_add_shared(ptx_module *m, const char *declaration)
{
    size_t length;
    const char *at = next_name(declaration, &length);
    int64_t element = element_bytes(declaration, at);
    for (; length; at = next_name(at, &length)) {
        uint32_t index = occplan_ptx_add_symbol(m, at, length);
        program_symbol *variable = symbol_at(&m->program, index);
        variable->smem = element;
        for (at += length; occplan_accept(&at, "["); occplan_accept(&at, "]")) {
            int64_t count = 0;
            if (!occplan_accept_number(&at, false, &count))
                variable->traits = TRAIT_DYNAMIC;
            variable->smem = MIN(variable->smem * MIN(count, INT32_MAX), INT32_MAX);
        }
    }
}

/* A string is written as a list of numbers. */
static void add_string(ptx_module *m, const char *name, size_t length)
{
    char text[LONGEST_MESSAGE] = "";
    size_t count = 0;
    for (const char *at = m->at; at < m->end && *at != ';' && count + 1 < sizeof text; at++)
        if (g_ascii_isdigit(*at))
            text[count] = (char)(text[count] * 10 + (*at - '0'));
        else
            count += *at == ',';
    uint32_t index = occplan_ptx_add_symbol(m, name, length);
    symbol_at(&m->program, index)->text =
        (bytes){(const uint8_t *)g_string_chunk_insert(m->texts, text), strlen(text)};
}

static occplan_dim3 dims_after(const char *head, const char *directive)
{
    const char *at = after(head, directive);
    int64_t sides[3] = {0, 1, 1};
    for (size_t i = 0; at && i < 3 && (!i || occplan_accept(&at, ",")); i++)
        occplan_accept_number(&at, false, &sides[i]);
    return (occplan_dim3){(uint32_t)MIN(sides[0], INT32_MAX), (uint32_t)MIN(sides[1], INT32_MAX),
                          (uint32_t)MIN(sides[2], INT32_MAX)};
}

static void add_entry(ptx_reader *r, const char *name, uint32_t symbol, const char *body)
{
    const char *head = r->head->str;
    occplan_kernel *kernel = occplan_kernels_add_to(r->kernels->ptx, r->kernels, "ptx", name);
    occplan_kernel_set_target(r->kernels, kernel, r->sm, r->suffix);
    kernel->threads = dims_after(head, ".reqntid");
    kernel->cluster = dims_after(head, ".reqnctapercluster");
    uint64_t most = occplan_dim3_count(dims_after(head, ".maxntid"));
    kernel->launch_bounds = most ? (int64_t)MIN(most, INT32_MAX) : -1;
    kernel_build *build = build_of(kernel);
    build->image.ptx_version = r->version;
    build->most_cluster = dims_after(head, ".maxclusterrank").x;
    build->needs_cluster = after(head, ".explicitcluster");
    build->grid_in_clusters = after(head, ".blocksareclusters");
    g_array_append_val(r->entries, ((entry){kernel, symbol, r->statement, body}));
}

static void keep_source(const ptx_reader *r, entry e, const char **module)
{
    GPtrArray *arena = r->kernels->arena;
    if (!*module)
        *module = arena_keep(arena, g_strndup(r->start, (size_t)(r->end - r->start)));
    ptx_source source = {*module, (size_t)(e.head - r->start), (size_t)(e.body - r->start),
                         r->kernels->options};
    build_of(e.kernel)->source = arena_copy(arena, &source, sizeof source);
}

/* Functions may be defined after those that call them, so this waits for the module's end. */
static void finish_module(ptx_reader *r)
{
    program *p = &r->module.program;
    const char *module = NULL;
    for (size_t i = 0; i < r->entries->len; i++) {
        entry e = g_array_index(r->entries, entry, i);
        kernel_build *build = build_of(e.kernel);
        kernel_totals totals = occplan_totals_of(p, e.symbol);
        build->body = occplan_body_of(p, e.symbol, totals.traits);
        build->dynamic_smem =
            totals.traits & TRAIT_DYNAMIC ? DYNAMIC_SMEM_CERTAIN : DYNAMIC_SMEM_UNSEEN;
        build->unbounded_stack = totals.unbounded_stack;
        build->unknown_tmem = totals.unknown_tmem;
        e.kernel->tmem_columns = totals.tmem_columns;
        e.kernel->static_smem = totals.smem;
        if (keeps_code_of(r->kernels, e.kernel))
            keep_source(r, e, &module);
    }
    g_array_set_size(r->entries, 0);
    g_hash_table_remove_all(r->module.names);
    occplan_program_clear(p);
    occplan_program_init(p, 1);
}

/* Copies a declaration, without comments, up to its body, value or end. Gives the character that
 * stopped it, or 0. */
static char read_head(ptx_reader *r)
{
    static const char pragma[] = ".pragma"; /* has a semicolon of its own */
    ptx_module *m = &r->module;
    g_string_truncate(r->head, 0);
    while (occplan_ptx_skip_blanks(m) && r->head->len < LONGEST_HEAD) {
        const char *word = m->at++;
        if (*word == '{' || *word == '=' || *word == ';')
            return *word;
        while (m->at < m->end && (uint8_t)*m->at > ' ' && *m->at != '{' && *m->at != '=' &&
               *m->at != ';' && *m->at != '/')
            m->at++;
        g_string_append_c(g_string_append_len(r->head, word, m->at - word), ' ');
        if (m->at - word == sizeof pragma - 1 && memcmp(word, pragma, sizeof pragma - 1) == 0)
            occplan_ptx_skip_past(m, ';');
    }
    return 0;
}

static occplan_status read_function(ptx_reader *r, char stop, bool is_kernel, occplan_error *error)
{
    ptx_module *m = &r->module;
    if (!r->sm)
        return BAD_INPUT(error, "the PTX is corrupt: it has no .target");
    size_t length;
    const char *at = next_name(r->head->str, &length);
    g_autofree char *name = g_strndup(at, length);
    uint32_t index = occplan_ptx_symbol(m, name, length);
    if (!index || (stop == '{' && symbol_at(&m->program, index)->step_count)) {
        index = occplan_ptx_add_symbol(m, name, length);
        occplan_declare_function(&m->program, index, name, false);
    }
    if (stop == ';')
        return OCCPLAN_OK;
    *symbol_at(&m->program, index) = (program_symbol){0};
    const char *body = m->at;
    if (stop != '{' || !occplan_ptx_read_code(m, index))
        return BAD_INPUT(error, "the PTX is truncated or corrupt: %.80s has no whole body", name);
    if (is_kernel)
        add_entry(r, name, index, body);
    return occplan_kernels_check_limits(r->kernels, error);
}

static occplan_status read_declaration(ptx_reader *r, occplan_error *error)
{
    ptx_module *m = &r->module;
    char stop = read_head(r);
    const char *head = r->head->str;
    bool is_kernel = after(head, ".entry");
    if (is_kernel || after(head, ".func"))
        return read_function(r, stop, is_kernel, error);
    size_t length;
    const char *name = next_name(head, &length);
    if (after(head, ".shared"))
        occplan_ptx_add_shared(m, head);
    else if (stop == '=' && g_strstr_len(name, (gssize)length, "str"))
        add_string(m, name, length);
    if (stop != ';')
        occplan_ptx_skip_past(m, stop == '{' ? '}' : ';');
    return OCCPLAN_OK;
}

/* The text may be a listing of several modules, with other lines between them. */
static occplan_status read_statement(ptx_reader *r, occplan_error *error)
{
    static const char *const declarations[] = {".visible", ".extern", ".weak",   ".entry",
                                               ".func",    ".shared", ".global", ".common",
                                               ".const",   ".section"};
    ptx_module *m = &r->module;
    char start[64];
    size_t length = MIN((size_t)(m->end - m->at), sizeof start - 1);
    memcpy(start, m->at, length);
    start[length] = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(declarations); i++)
        if (g_str_has_prefix(start, declarations[i]))
            return read_declaration(r, error);
    const char *at = start;
    int64_t major = 0, minor = 0;
    if (occplan_accept(&at, ".version")) {
        finish_module(r);
        r->start = m->at;
        if (occplan_accept_number(&at, false, &major) && occplan_accept(&at, "."))
            occplan_accept_number(&at, false, &minor);
        r->version = major < 100 && minor < 10 ? (uint16_t)(10 * major + minor) : 0;
    } else if (occplan_accept(&at, ".target") &&
               (!occplan_accept_target(&at, &r->sm, r->suffix) || r->sm < 10 || r->sm > 999)) {
        return BAD_INPUT(error, "the PTX is corrupt: it has no .target");
    }
    occplan_ptx_skip_past(m, '\n');
    return OCCPLAN_OK;
}

occplan_status occplan_read_ptx(occplan_kernels *kernels, bytes input, occplan_error *error)
{
    kernels->uncompiled++;
    if (!kernels->ptx)
        return OCCPLAN_OK;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1 << 14);
    g_autoptr(GString) scratch = g_string_new(NULL);
    g_autoptr(GString) head = g_string_new(NULL);
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(entry));
    const char *text = (const char *)input.data;
    ptx_reader r = {
        .module = {text, text + input.length, .names = names, .texts = texts, .scratch = scratch},
        .kernels = kernels,
        .entries = entries,
        .head = head,
        .start = text};
    occplan_program_init(&r.module.program, 1);
    occplan_status status = OCCPLAN_OK;
    while (status == OCCPLAN_OK && occplan_ptx_skip_blanks(&r.module)) {
        r.statement = r.module.at;
        status = read_statement(&r, error);
        r.end = *r.statement == '.' ? r.module.at : r.end;
    }
    if (status == OCCPLAN_OK)
        finish_module(&r);
    occplan_program_clear(&r.module.program);
    return status != OCCPLAN_OK || r.sm ? status
                                        : BAD_INPUT(error, "the PTX is corrupt: it has no .target");
}

/* Other text around it makes it a log. */
static bool starts_as_ptx(bytes input)
{
    static const char mark[] = "\xef\xbb\xbf";
    const char *text = (const char *)input.data;
    ptx_module m = {text + (starts_with(input, mark) ? strlen(mark) : 0),
                    .end = text + input.length};
    return input.length <= READER_TEXT_LIMIT && occplan_ptx_skip_blanks(&m) &&
           starts_with((bytes){(const uint8_t *)m.at, (size_t)(m.end - m.at)}, ".version ");
}

static occplan_status read_ptx_file(occplan_kernels *kernels, bytes input, occplan_error *error)
{
    /* A dump may go on with messages, which only a log's reader knows. */
    if (!kernels->keeps_code)
        return occplan_log_format.reads(kernels, input, error);
    size_t mark = input.data[0] > 0x7f ? 3 : 0;
    return occplan_read_ptx(kernels, slice(input, mark, input.length - mark), error);
}

const kernel_format occplan_ptx_format = {NULL, starts_as_ptx, read_ptx_file};
