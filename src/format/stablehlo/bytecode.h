/* The primitives of MLIR bytecode, and the tables that the parts of the reader share. */
#pragma once

#include "format/stablehlo/module.h"

/* The first failure sticks in the status. From then on every read gives zero or nothing, so that loops soon end. */
typedef struct tfc_mlir_reader {
    tfc_region *region;
    TF_Status *status;
    uint64_t version;
    size_t string_count, dialect_count, type_count, attr_count;
    tfc_bytes *strings, *dialects;
    tfc_hlo_type *types;
    tfc_hlo_attr *attrs;
} tfc_mlir_reader;

static inline bool tfc_mlir_is_ok(const tfc_mlir_reader *r) {
    return r->status->code == TF_OK;
}

/* Fails, unless that has happened already. `what` is the part that is wrong. */
void tfc_mlir_refuse(tfc_mlir_reader *r, const char *what);
/* Zeroed, or NULL after any failure. */
TFC_NODISCARD void *tfc_mlir_alloc(tfc_mlir_reader *r, size_t count, size_t size);

/* Each of these moves `in` past what it reads. */
tfc_bytes tfc_mlir_take(tfc_mlir_reader *r, tfc_bytes *in, uint64_t size);
uint8_t tfc_mlir_byte(tfc_mlir_reader *r, tfc_bytes *in);
uint64_t tfc_mlir_varint(tfc_mlir_reader *r, tfc_bytes *in);
int64_t tfc_mlir_signed(tfc_mlir_reader *r, tfc_bytes *in);
/* The length of a list whose items take a byte or more each, which bounds all allocations by the size of the file. */
int tfc_mlir_count(tfc_mlir_reader *r, tfc_bytes *in);
/* References to the tables. None is NULL. */
tfc_bytes tfc_mlir_string(tfc_mlir_reader *r, tfc_bytes *in);
tfc_bytes tfc_mlir_dialect(tfc_mlir_reader *r, tfc_bytes *in);
const tfc_hlo_attr *tfc_mlir_attr(tfc_mlir_reader *r, tfc_bytes *in);
const tfc_hlo_type *tfc_mlir_type(tfc_mlir_reader *r, tfc_bytes *in);

/* The same for an index that has been read. */
tfc_bytes tfc_mlir_string_at(tfc_mlir_reader *r, uint64_t index);
const tfc_hlo_type *tfc_mlir_type_at(tfc_mlir_reader *r, uint64_t index);

/* Fills in the types and the attributes from their two sections. */
void tfc_mlir_read_attributes(tfc_mlir_reader *r, tfc_bytes sizes, tfc_bytes data);

/* The names of a VHLO operation's properties in the order of the file, each followed by a space, up to a newline.
 * NULL if none of them matters. `versioned` is as in "gather_v2". */
const char *tfc_vhlo_property_names(tfc_bytes versioned);
