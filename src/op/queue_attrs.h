/* What the planner tells the kernels of queues. */
#pragma once

/* An enqueue with a true attribute of this name leaves its tuples in line and returns. A _QueueAwaitRoom, later in the
 * run, does its waiting. */
#define TFC_DEFERS_WAIT "_defers_wait"
