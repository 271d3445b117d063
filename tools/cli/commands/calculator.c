/* Writes the page that was built from web/, with this run's GPUs and its first launch. */
#include "cli.h"

#include "catalog/cargo.h"

#include <unistd.h>

extern const unsigned char calculator_page[];

static const char cargo_mark[] = "@CARGO@";
static const char usual_gpu[] = "&gpu=h100-sxm";
static const char usual_launch[] = "&threads=256&regs=48&smem=16K";

typedef struct {
    char *cargo; /* in base64, so that no user's text can be taken for markup */
} answer;

static void clear(void *data)
{
    g_free(((answer *)data)->cargo);
}

/* The flags are checked here, so that the page does not open on an error. */
static occplan_status check_start(cli *c)
{
    static const char as_catalog[] = "the page knows GPUs by name; write this one to a file with "
                                     "`occplan capture`, and give that as --catalog";
    TRY(refuse_flags(c, (const char *[]){"device", NULL}, as_catalog));
    gpu_choice choice = gpu_flags(c);
    gpu_source named_only = {.catalog = c->source.catalog};
    g_autoptr(occplan_gpu) chosen = NULL;
    g_autoptr(occplan_gpu) by_name = NULL;
    TRY(occplan_choose_gpu(&named_only, choice, NULL, false, &chosen, c->error));
    if (choice.gpu && (occplan_is_gpu_path(choice.gpu) || occplan_is_gpu_text(choice.gpu) ||
                       occplan_gpu_find(c->source.catalog, choice.gpu, &by_name, NULL)))
        return BAD_INPUT(c->error, "--gpu: %s", as_catalog);
    kernel_settings settings = KERNEL_SETTINGS_INIT;
    return apply_flags(c, &settings);
}

/* `usual` stands in when no flag of the table is given. */
static void append_flags(const cli *c, const option *table, const char *usual, GString *fragment)
{
    size_t before = fragment->len;
    for (const option *o = table; o->name; o++)
        if (flag(c, o->name) && !g_str_equal(o->name, "catalog")) {
            g_autofree char *value = g_strstrip(g_strdup(flag(c, o->name)));
            g_string_append_printf(fragment, "&%s=", o->name);
            g_string_append_uri_escaped(fragment, value, NULL, FALSE);
        }
    if (fragment->len == before)
        g_string_append(fragment, usual);
}

static occplan_status run(cli *c, result *r)
{
    if (!*calculator_page)
        return BAD_INPUT(c->error,
                         "this occplan was built without the calculator; install clang, lld and "
                         "wasi-libc, and build it again with -Dcalculator=enabled");
    if (!flag(c, "output") && isatty(STDOUT_FILENO))
        return BAD_INPUT(c->error, "calculator writes a web page; add --output FILE.html");
    TRY(check_start(c));
    g_autoptr(GString) start = g_string_new(NULL);
    append_flags(c, gpu_options, usual_gpu, start);
    append_flags(c, launch_options, usual_launch, start);
    g_autoptr(GString) packed =
        cargo_pack((cargo){start->str + 1, flag(c, "catalog"), c->source.catalog});
    ((answer *)r->answer)->cargo = g_base64_encode((guchar *)packed->str, packed->len);
    return OCCPLAN_OK;
}

static occplan_status write_page(G_GNUC_UNUSED cli *c, result *r, FILE *out)
{
    const char *page = (const char *)calculator_page;
    const char *mark = strstr(page, cargo_mark);
    fprintf(out, "%.*s%s%s", (int)(mark - page), page, ((answer *)r->answer)->cargo,
            mark + strlen(cargo_mark));
    return OCCPLAN_OK;
}

/* clang-format off */
static const option page_options[] = {
    {"Output", "output", "FILE", "write the page there, whole or not at all"},
    {NULL, "help", NULL, "this text"},
    {NULL, "version", NULL, "the version"},
    {NULL, "licenses", NULL, "show the licences of occplan and of the libraries in it"},
    {0},
};

const command calculator_command = {
    .name = "calculator",
    .summary = "write an occupancy calculator as one web page that works offline",
    .examples =
        "  occplan calculator --output calculator.html\n"
        "  occplan calculator --output titan.html --gpu titan-rtx --threads 256 --smem 61440\n",
    .options = {gpu_options, launch_options, page_options},
    .answer_size = sizeof(answer),
    .run = run,
    .clear = clear,
    .write = write_page,
};
/* clang-format on */
