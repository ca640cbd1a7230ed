/* The fuzz targets. libfuzzer/main.c searches with them, and replay_test.c replays what is known. */
#pragma once

#include <stdint.h>

#include "base/bytes.h"

typedef struct {
    void (*take)(void *context, tfc_bytes input);
    void *context;
} input_sink;

static inline void offer(input_sink sink, tfc_bytes input) {
    sink.take(sink.context, input);
}

/* The source of a mutation's choices. */
typedef struct {
    uint64_t state;
    /* Changes plain bytes in place, and returns their new size. */
    size_t (*mutate_bytes)(uint8_t *data, size_t size, size_t capacity);
} dice;

typedef struct {
    const char *name;
    /* The library may refuse any input. A finding ends the program. */
    void (*run)(tfc_bytes input);
    void (*seed)(input_sink sink);
    /* Changes an input in place, with regard for its structure, and returns its new size. NULL for plain bytes. */
    size_t (*mutate)(dice *d, uint8_t *data, size_t size, size_t capacity);
} fuzz_target;

extern const fuzz_target op_target, graph_def_target, saved_model_target, checkpoint_target, tensor_proto_target,
    text_format_target, descriptors_target, example_target, wav_target, npy_target, regex_target, tokenizer_target,
    stablehlo_target;

/* Ends with NULL. */
extern const fuzz_target *const fuzz_targets[];

/* The files in findings/NAME/, and the lines of findings/NAME.txt. */
void offer_findings(const fuzz_target *target, input_sink sink);
/* Runs the target within a budget, on a copy that has nothing after its last byte. */
void run_input(const fuzz_target *target, tfc_bytes input);

/* The contents of the files that match a shell pattern, which is relative to the project. */
void offer_files(const char *pattern, input_sink sink);
/* The same line by line, but for empty ones and those that start with '#'. */
void offer_lines(const char *pattern, input_sink sink);

/* Reports a fault that no sanitizer would. */
_Noreturn void finding(const char *format, ...) __attribute__((format(printf, 1, 2)));
