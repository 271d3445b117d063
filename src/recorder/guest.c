/* The program keeps its streams, its descriptors and what it inherits about signals. */
#include "recorder/run.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CHORE_PERIOD_NS = 100000000
};

typedef struct {
    sigset_t mask;
    struct sigaction on_child;
} inheritance;

/* A fault of our own, and job control, which stops and continues the whole group, are left out. */
static sigset_t signals_to_await(void)
{
    static const int ours[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};
    sigset_t set;
    sigfillset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(ours); i++)
        sigdelset(&set, ours[i]);
    return set;
}

static void restore(const inheritance *before)
{
    sigaction(SIGCHLD, &before->on_child, NULL);
    sigprocmask(SIG_SETMASK, &before->mask, NULL);
}

G_GNUC_NORETURN static void become(char *const *argv, char *const *environment,
                                   const inheritance *before, int report)
{
    /* SIGKILL cannot be passed on in any other way. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    restore(before);
    execvpe(argv[0], argv, environment);
    int failure = errno;
    _exit(write(report, &failure, sizeof failure) < 0 ? 126 : 127);
}

/* The terminal sends Ctrl-C and its kin to the program too, but a hang-up only to a session's
 * leader. */
static bool has_reached_program(const siginfo_t *signal, pid_t program)
{
    if (signal->si_code == SI_KERNEL)
        return signal->si_signo != SIGALRM && (signal->si_signo != SIGHUP || getsid(0) != getpid());
    return signal->si_pid == program;
}

static int await(pid_t program, const sigset_t *signals, chore meanwhile)
{
    int ending = 0;
    while (waitpid(program, &ending, WNOHANG) == 0) {
        siginfo_t signal;
        struct timespec pause = {0, meanwhile.work(meanwhile.data) ? 0 : CHORE_PERIOD_NS};
        if (sigtimedwait(signals, &signal, &pause) > 0 && signal.si_signo != SIGCHLD &&
            !has_reached_program(&signal, program))
            kill(program, signal.si_signo);
    }
    /* The one that ended the program must not end us before the report. */
    while (sigtimedwait(signals, NULL, &(struct timespec){0}) > 0)
        continue;
    return ending;
}

occplan_status occplan_host_program(char *const *argv, char *const *environment, chore meanwhile,
                                    int *ending, occplan_error *error)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return FAIL(error, OCCPLAN_IO_ERROR, "cannot run %s: %s", argv[0], g_strerror(errno));
    sigset_t signals = signals_to_await();
    inheritance before;
    sigprocmask(SIG_BLOCK, &signals, &before.mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &before.on_child);
    pid_t program = fork();
    int failure = program < 0 ? errno : 0;
    if (program == 0)
        become(argv, environment, &before, report[1]);
    close(report[1]);
    if (program > 0) {
        failure = read(report[0], &failure, sizeof failure) > 0 ? failure : 0;
        *ending = await(program, &signals, meanwhile);
    }
    close(report[0]);
    restore(&before);
    return failure ? BAD_INPUT(error, "cannot run %s: %s", argv[0], g_strerror(failure))
                   : OCCPLAN_OK;
}
