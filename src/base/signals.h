/* SIGTERM, SIGINT and SIGUSR1, which ask a run to stop. */
#pragma once
#include "base/error.h"

#include <stdbool.h>

/* From here on they are only noted. A second SIGINT kills. */
void mc_signals_catch(void);

/* While nothing has been written they may end the process at once, with this status. With `speaks`
 * standard output is told. mc_signals_defer goes back to noting them. */
void mc_signals_exit_at_once(int status, bool speaks);
void mc_signals_defer(void);

/* 0 if none has come. SIGUSR1, the least urgent, never replaces another. */
int mc_signal_received(void);
const char *mc_signal_name(int number);

/* For the long loops of a set-up: MC_RUN_FAILED once a signal has come, which the caller of the
 * set-up takes for a stop. */
mc_status mc_signal_check(mc_error *err);
