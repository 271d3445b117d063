/* Writes the page that was built from web/, with this run's GPUs and its first launch. */
#include "cli.h"

#include "catalog/cargo.h"

#include <unistd.h>

extern const unsigned char calculator_page[];

static const char cargo_mark[] = "@CARGO@";
static const char usual_gpu[] = "&gpu=h100-sxm";
static const char usual_launch[] = "&threads=256&regs=48&smem=16K";

/* The flags are checked here, so that the page does not open on an error. */
static occplan_status check_start(question *q)
{
    static const char as_catalog[] = "the page knows GPUs by name; write this one to a file with "
                                     "`occplan capture`, and give that as --catalog";
    TRY(refuse_flags(q, NAMES("device"), as_catalog));
    gpu_choice choice = gpu_flags(q);
    gpu_source named_only = {.catalog = q->source.catalog};
    g_autoptr(occplan_gpu) chosen = NULL;
    g_autoptr(occplan_gpu) by_name = NULL;
    TRY(occplan_choose_gpu(&named_only, choice, NULL, false, &chosen, q->error));
    if (choice.gpu && (occplan_is_gpu_path(choice.gpu) || occplan_is_gpu_text(choice.gpu) ||
                       occplan_gpu_find(q->source.catalog, choice.gpu, &by_name, NULL)))
        return BAD_INPUT(q->error, "--gpu: %s", as_catalog);
    kernel_settings settings = KERNEL_SETTINGS_INIT;
    return apply_flags(q, &settings);
}

/* `usual` stands in when no flag of the table is given. */
static void append_flags(const question *q, const option *table, const char *usual,
                         GString *fragment)
{
    size_t before = fragment->len;
    for (const option *o = table; o->name; o++)
        if (flag(q, o->name) && !g_str_equal(o->name, "catalog")) {
            g_autofree char *value = g_strstrip(g_strdup(flag(q, o->name)));
            g_string_append_printf(fragment, "&%s=", o->name);
            g_string_append_uri_escaped(fragment, value, NULL, FALSE);
        }
    if (fragment->len == before)
        g_string_append(fragment, usual);
}

occplan_status ask_calculator(question *q, answer *a)
{
    if (!*calculator_page)
        return BAD_INPUT(q->error,
                         "this occplan was built without the calculator; install clang, lld and "
                         "wasi-libc, and build it again with -Dcalculator=enabled");
    if (!flag(q, "output") && isatty(STDOUT_FILENO))
        return BAD_INPUT(q->error, "calculator writes a web page; add --output FILE.html");
    TRY(check_start(q));
    g_autoptr(GString) start = g_string_new(NULL);
    append_flags(q, gpu_options, usual_gpu, start);
    append_flags(q, launch_options, usual_launch, start);
    g_autoptr(GString) packed =
        cargo_pack((cargo){start->str + 1, flag(q, "catalog"), q->source.catalog});
    /* In base64, so that no user's text can be taken for markup. */
    a->result = KEEP(q, g_base64_encode((guchar *)packed->str, packed->len), g_free);
    return OCCPLAN_OK;
}

occplan_status write_calculator(G_GNUC_UNUSED const cli *c, const void *cargo_text, FILE *out)
{
    const char *page = (const char *)calculator_page;
    const char *mark = strstr(page, cargo_mark);
    fprintf(out, "%.*s%s%s", (int)(mark - page), page, (const char *)cargo_text,
            mark + strlen(cargo_mark));
    return OCCPLAN_OK;
}
