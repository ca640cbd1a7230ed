/* Element types by their short names, and the elements of any tensor as numbers or bytes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tensorflow/c/c_api.h"

typedef enum {
    CLASS_FLOAT,
    CLASS_COMPLEX,
    CLASS_SIGNED,
    CLASS_UNSIGNED,
    CLASS_BOOL,
    CLASS_STRING,
    CLASS_HANDLE
} type_class;

typedef struct {
    const char *name;
    TF_DataType dtype;
    type_class class;
    size_t size;
    double rtol; /* 0 for the types that are always compared exactly. */
} element_type;

/* Wide enough for every element, 64-bit integers included. */
typedef struct {
    long double re, im;
} element;

const element_type *type_named(const char *name); /* NULL if there is none. */
const element_type *find_type(TF_DataType dtype); /* Likewise. */
const element_type *type_of(TF_DataType dtype);

/* Rounds to the type. For an integer type, fractions are dropped, overflow wraps and infinities give its extremes. */
void element_store(const element_type *type, void *to, element x);
element element_load(const element_type *type, const void *from);

element element_at(const TF_Tensor *tensor, size_t index);
const char *string_at(const TF_Tensor *tensor, size_t index, size_t *size);

/* The building block of the tests' seeded values and digests. */
uint64_t hash_mix(uint64_t state, uint64_t word);
uint64_t hash_bytes(uint64_t state, const char *bytes, size_t size);
