/* What the tests of docs/reliability.md need to play the host program. */
#pragma once

#include "support/expect.h"
#include "tfc/tfc.h"

#define DIGITS TFC_SOURCE_DIR "/examples/digits"

/* A sanitizer has threads, signal handlers and address space of its own, and is slow. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { IS_SANITIZED = true };
#else
enum { IS_SANITIZED = false };
#endif

/* Each fails the test if an assertion within `check` does. A child that hangs is ended. */
void expect_in_child(void (*check)(void));
void expect_on_small_stack(void (*check)(void));

int thread_count(void);
/* The bytes that malloc has handed out. Those that it caches for a thread may be among them. */
size_t heap_in_use(void);
/* For a child: its address space may grow by only so much. Does nothing under a sanitizer. */
void limit_growth(size_t mib);

/* Gives the graph a session with that many threads, and that operation timeout unless it is 0. */
void open_session(test_graph *g, int threads, int timeout_ms);
/* As test_graph_add, but these statements do not wait for the earlier ones that touch state. */
TF_Operation *add_unordered(test_graph *g, const char *statements);
/* Adds the functions `forever` and `same` of one i32, for a While that never ends. */
void define_endless_loop(test_graph *g);
/* A graph whose product `y` of the placeholder `x`, f32[?,64], is worth sharing among threads. */
test_graph *layer_graph(void);
/* The first output of one run, for TF_DeleteTensor. It asserts nothing, so any thread may call it. */
TF_Tensor *run_once(const test_graph *g, const char *feed, TF_Tensor *value, const char *fetch, TF_Status *status);
bool have_same_bits(const TF_Tensor *a, const TF_Tensor *b);

/* Opens the graph as a model. */
tfc_model *model_of(const test_graph *g, tfc_model_options options);
/* Loads examples/digits, runs it on a batch, and closes it. */
void classify_digits(int threads);
