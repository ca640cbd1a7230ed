/* Keeps a model under test small, brief and off the disk, so that honest big work fails instead of being a finding. */
#pragma once

#include "support/graphs.h"

/* A convolution's time grows as the square of its memory, and no timeout interrupts it. */
enum { RUN_TIMEOUT_MS = 100, MEMORY_LIMIT = 1 << 20 };

/* Gives this thread a fresh budget of MEMORY_LIMIT, or takes it away. */
void renew_budget(void);
void end_budget(void);

/* What the library's new blocks hold, until the budget is renewed. A result that changes with it was never written. */
void fill_new_memory_with(unsigned char byte);

/* Gives the graph a session with one thread, a timeout, and copies in memory of a few files of tests/data. It can read
 * no others, and write none. False without memory. */
bool open_confined_session(test_graph *g);
