/* The inputs of the op target: statements in the tests' notation, so that a finding reads as an op case. */
#pragma once

#include <stdio.h>

#include "ir/op_def.h"
#include "support/graphs.h"
#include "target.h"

/* ---- op_text.c ---- */

/* Parses statements, and gives each bare tensor its type and shape. */
term read_program(tfc_bytes text);
void print_term(FILE *out, const term *t);
/* For free(). */
char *program_text(const term *program);
/* Whether its tensors are valid, few and small. Only such programs are run. */
bool is_modest(const term *program);

/* ---- op_invent.c ---- */

/* What is being invented goes to `out`. It borrows types, shapes and names from the statements of `context`. */
typedef struct {
    dice *d;
    FILE *out;
    const term *context;
} inventor;

/* It lasts as long as the program. */
const tfc_op_def *signature_of(const char *op);
/* Whether the types or the number of the inputs settle the attribute. */
bool follows_from_inputs(const tfc_op_def *op, const char *attribute);

const element_type *odd_type(dice *d);
int64_t odd_dimension(dice *d);
void invent_element(const inventor *v, const element_type *type, long double near);
void invent_tensor(const inventor *v, const element_type *type);
void invent_attribute(const inventor *v, const tfc_attr_def *attribute);
void invent_statement(const inventor *v, const tfc_op_def *op);

/* ---- op_mutate.c ---- */

size_t mutate_program(dice *d, uint8_t *data, size_t size, size_t capacity);

/* ---- op.c ---- */

/* The programs of seeds/op.txt, and the modest ones among the op cases. */
void offer_op_cases(input_sink sink);
/* Stops at a statement that is refused, which the graph's status then tells. */
test_graph *build_program(const term *program, literal_mode literals, uint64_t mix);
