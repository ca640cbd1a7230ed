/* Several files as one input: a protobuf message whose field n holds the file with the nth of some names. */
#pragma once

#include "target.h"
#include "tfc/tfc.h"

enum { MOST_FILES = 4 };

/* Unused places are NULL. */
typedef const char *const file_names[MOST_FILES];

/* The files borrow from the input, in the order of the names. Returns how many there are. */
int unpack_folder(tfc_bytes input, file_names names, tfc_model_file files[MOST_FILES]);
/* Offers those of the files that exist in a folder of the project. */
void offer_folder(const char *folder, file_names names, input_sink sink);
