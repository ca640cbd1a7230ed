/* Recognising the files that users give in place of the one that is wanted. */
#pragma once

#include "base/bytes.h"

enum { TFC_TELLING_BYTES = 512 }; /* The functions below look no further into a file. */

/* What the file is and what to do about it, from its first bytes. NULL if it is nothing familiar. */
const char *tfc_explain_mistaken_file(tfc_bytes contents);
/* The same for a folder, from the name of one of its files. */
const char *tfc_explain_mistaken_folder(const char *name);
/* A binary SavedModel, which may also happen to parse as a GraphDef. */
bool tfc_is_saved_model_proto(tfc_bytes contents);
bool tfc_is_lfs_pointer(tfc_bytes contents);
bool tfc_is_zip(tfc_bytes contents);
bool tfc_is_gzip(tfc_bytes contents);
bool tfc_is_tar(tfc_bytes contents);
