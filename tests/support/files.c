/* Scratch folders and their contents. */
#include "support/files.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/must.h"

int enter_scratch_folder(void **state) {
    char *folder = must_format("%s/scratch-XXXXXX", TFC_BINARY_DIR);
    *state = folder;
    return mkdtemp(folder) ? chdir(folder) : -1;
}

int leave_scratch_folder(void **state) {
    int result = chdir(TFC_BINARY_DIR);
    remove_test_path(*state);
    free(*state);
    return result;
}

char *read_test_file(const char *path, size_t *size) {
    struct stat info;
    FILE *file = fopen(path, "rb");
    if (!file || fstat(fileno(file), &info) != 0)
        die("cannot read %s", path);
    char *contents = must_allocate((size_t)info.st_size + 1);
    *size = fread(contents, 1, (size_t)info.st_size, file);
    fclose(file);
    return contents;
}

void write_test_file(const char *path, const void *data, size_t size) {
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        die("cannot write %s", path);
}

void copy_test_path(const char *from, const char *to) {
    DIR *listing = opendir(from);
    if (!listing) {
        size_t size;
        char *contents = read_test_file(from, &size);
        write_test_file(to, contents, size);
        free(contents);
        return;
    }
    (void)mkdir(to, 0777);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char *source = must_format("%s/%s", from, entry->d_name);
        char *target = must_format("%s/%s", to, entry->d_name);
        if (entry->d_name[0] != '.')
            copy_test_path(source, target);
        free(source);
        free(target);
    }
    closedir(listing);
}

/* A link goes at the first try, and so is never followed. */
void remove_test_path(const char *path) {
    if (remove(path) == 0)
        return;
    DIR *listing = opendir(path);
    if (!listing)
        die("cannot remove %s", path);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char *inner = must_format("%s/%s", path, entry->d_name);
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            remove_test_path(inner);
        free(inner);
    }
    closedir(listing);
    if (rmdir(path) != 0)
        die("cannot remove %s", path);
}

int count_test_files(const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing)
        die("cannot list %s", folder);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));)
        count += entry->d_name[0] != '.';
    closedir(listing);
    return count;
}
