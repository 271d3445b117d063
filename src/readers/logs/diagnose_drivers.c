/* What a message about a driver or an assembler that is too old means. */
#include "readers/logs/paste.h"

static const char *driver_name(const paste *p, uint32_t cuda)
{
    return kept(p, occplan_describe_driver(cuda));
}

static const char *update_driver(const paste *p, uint32_t needed)
{
    return TEXT("Update the driver%s; on a data-centre GPU, NVIDIA's cuda-compat package does as "
                "well.",
                needed ? TEXT(" to one for %s or later", driver_name(p, needed)) : "");
}

static const char *older_toolkit(const paste *p, uint32_t driver, bool by_major)
{
    uint32_t first = p->sm ? occplan_support_of(p->sm / 10 * 10).first : 0;
    if (driver && driver < first)
        return TEXT("An older CUDA is no way out, since this GPU needs %u.%u.", DOTTED(first));
    return TEXT("Or install or make a build with %s.",
                !driver    ? "a CUDA no newer than the one that nvidia-smi shows"
                : by_major ? TEXT("CUDA %u or earlier", driver / 10)
                           : TEXT("CUDA %u.%u or earlier", DOTTED(driver)));
}

/* Machine code loads on any driver of its toolkit's major version. */
static const char *three_ways_out(const paste *p, uint32_t toolkit, uint32_t driver)
{
    const char *flag =
        p->sm ? kept(p, occplan_gencode(p->sm, '\0')) : "a -gencode for its compute capability";
    return TEXT("%s %s Or add machine code for the GPU with %s, so that no PTX is compiled%s.",
                update_driver(p, toolkit), older_toolkit(p, driver, false), flag,
                driver && toolkit / 10 == driver / 10 ? ""
                : driver ? TEXT("; for this driver, CUDA %u must build it", driver / 10)
                         : "; the driver must then be of the toolkit's major version");
}

/* The toolkit that a text names may be that of another library than the one that failed. */
void occplan_explain_new_ptx(paste *p, G_GNUC_UNUSED const message_figures *f)
{
    if (occplan_has_message(p, occplan_explain_ptx_version))
        return;
    uint32_t toolkit = p->toolkit > p->driver ? p->toolkit : 0;
    occplan_finding *finding =
        FIND(CODE_OLD_DRIVER, OCCPLAN_CERTAIN,
             "The PTX is newer than the driver%s. The driver has to compile it, because that part "
             "of the program has no machine code for the GPU.",
             p->driver ? TEXT(", which is for %s", driver_name(p, p->driver)) : "");
    finding->fix = three_ways_out(p, toolkit, p->driver);
    if (toolkit)
        finding->evidence = TEXT("The text names CUDA %u.%u as the toolkit.", DOTTED(toolkit));
    finding->experiment =
        "`occplan check FILE --gpu NAME` shows the driver that a library or wheel needs.";
}

void occplan_explain_ptx_version(paste *p, const message_figures *f)
{
    uint32_t needed = occplan_cuda_of_ptx(f->versions[0].sm);
    uint32_t has = occplan_cuda_of_ptx(f->versions[1].sm);
    /* ptxas names its input file, and the driver's compiler has none. */
    bool by_ptxas = !strcasestr(p->text, "ptx input") && strstr(p->text, ", line ");
    FIND(CODE_OLD_DRIVER, OCCPLAN_CERTAIN,
         "The PTX is newer than %s: it is version %u.%u, of CUDA %u.%u, and that reads up to "
         "%u.%u, of CUDA %u.%u.",
         by_ptxas ? "the ptxas that was run" : "the driver", DOTTED(f->versions[0].sm),
         DOTTED(needed), DOTTED(f->versions[1].sm), DOTTED(has))
        ->fix = by_ptxas ? TEXT("Put the ptxas of CUDA %u.%u or later first on the PATH, or make "
                                "the PTX with CUDA %u.%u or earlier. If the driver gave this "
                                "message, update it to one for %s.",
                                DOTTED(needed), DOTTED(has), driver_name(p, needed))
                         : three_ways_out(p, needed, has);
}

/* `exact` for a container, which asks for its own version and not just for the major one. */
static void explain_runtime(paste *p, uint32_t toolkit, uint32_t driver, bool exact)
{
    uint32_t needed = exact || toolkit < 110 ? toolkit : toolkit / 10 * 10;
    if (driver && toolkit && driver >= needed) {
        FIND(CODE_OLD_DRIVER, OCCPLAN_LIKELY,
             "The driver, for %s, is new enough for CUDA %u.%u. So the program has a newer runtime "
             "than the text names, or it loads an older libcuda than the driver's.",
             driver_name(p, driver), DOTTED(toolkit))
            ->experiment = "`LD_DEBUG=libs PROGRAM` shows which libcuda and libcudart it loads.";
        return;
    }
    FIND(CODE_OLD_DRIVER, driver ? OCCPLAN_CERTAIN : OCCPLAN_LIKELY,
         "The driver%s is older than the program's CUDA%s.%s",
         driver ? TEXT(", which is for %s,", driver_name(p, driver)) : "",
         toolkit ? TEXT(" %u.%u", DOTTED(toolkit)) : "",
         driver || exact ? ""
                         : " The same error comes when no driver is found, as in a container that "
                           "was started without its GPUs.")
        ->fix =
        TEXT("%s %s", update_driver(p, needed), older_toolkit(p, driver, !exact && driver >= 110));
}

void occplan_explain_old_driver(paste *p, const message_figures *f)
{
    /* PyTorch gives 11.4 as 11040. */
    uint32_t found = f->asked >= 1000 && f->asked < 100000
                         ? (uint32_t)(f->asked / 1000 * 10 + f->asked % 100 / 10)
                         : 0;
    explain_runtime(p, p->toolkit, found ? found : p->driver, false);
}

void occplan_explain_container(paste *p, const message_figures *f)
{
    explain_runtime(p, f->versions[0].sm, p->driver, true);
}
