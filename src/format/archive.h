/* Reading a .zip, .tar or .tar.gz into memory. Nothing is written to the disk. */
#pragma once

#include "base/vector.h"
#include "format/file.h"

/* It starts zeroed. Each file's name and data are one allocation, which starts at the name. */
typedef TFC_VECTOR(tfc_model_file) tfc_archive;

/* Given a file's first TFC_TELLING_BYTES. */
bool tfc_starts_as_archive(tfc_bytes start);
/* Takes the regular files, without those that macOS adds. Afterwards the caller frees `archive`, even on failure. */
TFC_NODISCARD TF_Code tfc_archive_read(const tfc_files *files, const char *path, tfc_archive *archive,
                                       TF_Status *status);
/* Frees the files whose names do not start with `prefix`. */
void tfc_archive_keep_only(tfc_archive *archive, const char *prefix);
void tfc_archive_free(tfc_archive *archive);
