/* Files for tests. Each function ends the program if the system refuses. */
#pragma once

#include <stddef.h>

#define TEST_DATA TFC_SOURCE_DIR "/tests/data"

/* A cmocka set-up and tear-down, between which the working directory is a new, empty folder. */
int enter_scratch_folder(void **state);
int leave_scratch_folder(void **state);
#define scratch_test(function) cmocka_unit_test_setup_teardown(function, enter_scratch_folder, leave_scratch_folder)

/* For free(). A NUL follows the contents. */
char *read_test_file(const char *path, size_t *size);
void write_test_file(const char *path, const void *data, size_t size);
/* Copies a file, or a folder with all that it holds. */
void copy_test_path(const char *from, const char *to);
void remove_test_path(const char *path);
/* How many entries a folder has. */
int count_test_files(const char *folder);
