#include "base/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

/* The handler may run on any thread. */
static atomic_int received, exit_status /* 0: go on */;
static atomic_bool announces_exit;

static void exit_if_allowed(void)
{
    static const char words[] = "\nStopped early: a signal came before anything was written\n";
    const int status = exit_status;
    if (!status || !received) return;
    if (announces_exit) (void)!write(STDOUT_FILENO, words, sizeof words - 1);
    _exit(status);
}

static void handle(int number)
{
    if (number != SIGUSR1 || !received) received = number;
    exit_if_allowed();
}

void mc_signals_catch(void)
{
    received = 0;
    struct sigaction action = {.sa_handler = handle, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGUSR1, &action, NULL);
    action.sa_flags |= SA_RESETHAND;
    sigaction(SIGINT, &action, NULL);
}

void mc_signals_exit_at_once(int status, bool speaks)
{
    announces_exit = speaks;
    exit_status = status;
    exit_if_allowed();
}

void mc_signals_defer(void)
{
    exit_status = 0;
}

int mc_signal_received(void)
{
    return received;
}

const char *mc_signal_name(int number)
{
    if (number == SIGTERM) return "SIGTERM";
    return number == SIGINT ? "SIGINT" : "SIGUSR1";
}

mc_status mc_signal_check(mc_error *err)
{
    const int number = received;
    return number ? mc_fail(err, MC_RUN_FAILED, "%s was received", mc_signal_name(number)) : MC_OK;
}
