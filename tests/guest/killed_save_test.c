/* A save that is stopped before each of its changes to a folder in turn. This file stands in for the system calls that
 * make those changes. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"
#include "support/files.h"

enum { KILLED = 42 };

static int changes_until_kill;
static bool has_links, has_unsynced_rename;

static void count_change(void) {
    if (changes_until_kill > 0 && --changes_until_kill == 0)
        _exit(KILLED);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library uses reserved names
int rename(const char *from, const char *to) {
    count_change();
    if (has_unsynced_rename) /* After a loss of power, this one might be there without that one. */
        _exit(1);
    has_unsynced_rename = true;
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int unlink(const char *path) {
    if (access(path, F_OK) == 0)
        count_change();
    return unlinkat(AT_FDCWD, path, 0);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
    errno = EPERM;
    return has_links ? (int)syscall(SYS_linkat, from_folder, from, to_folder, to, flags) : -1;
}

/* The test would only wait for a real one. */
int fsync(int descriptor) {
    struct stat info;
    if (fstat(descriptor, &info) == 0 && S_ISDIR(info.st_mode))
        has_unsynced_rename = false;
    return 0;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static test_graph *g;

static int build_savers(void **state) {
    g = test_graph_new("v = Placeholder dtype=i32;"
                       "whole = SaveV2 \"out/c\" str{\"a\",\"b\"} str{\"\",\"\"} (v v)");
    add_unordered(g, "first = SaveV2 \"parts/0\" str{\"a\"} str{\"\"} (v);"
                     "second = SaveV2 \"parts/1\" str{\"b\"} str{\"\"} (v) ^first;"
                     "sharded = MergeV2Checkpoints str{\"parts/0\",\"parts/1\"} \"out/c\" ^second");
    add_unordered(g, "onto_itself = MergeV2Checkpoints str{\"./out/c\"} \"out/c\"");
    add_unordered(g, "extra = SaveV2 \"parts/2\" str{\"c\"} str{\"\"} (v);"
                     "grown = MergeV2Checkpoints str{\"parts/2\",\"out/c\"} \"out/c\" ^extra");
    add_unordered(g, "r = RestoreV2 dtypes=[i32,i32] \"out/c\" str{\"a\",\"b\"} str{\"\",\"\"}");
    open_session(g, 1, 0);
    return enter_scratch_folder(state);
}

static int free_savers(void **state) {
    test_graph_free(g);
    return leave_scratch_folder(state);
}

static void save(const char *target, int value) {
    char feed[32];
    snprintf(feed, sizeof feed, "v=%d", value);
    expect_run(g, feed, target, "");
    assert_false(has_unsynced_rename);
}

static int saved_value(void) {
    tensor_set results = test_graph_run(g, "", "r r:1");
    expect_ok(g->status);
    assert_true(have_same_bits(results.tensors[0], results.tensors[1]));
    const int value = *(const int32_t *)TF_TensorData(results.tensors[0]);
    tensor_set_clear(&results);
    return value;
}

/* Returns whether the save got as far as its nth change. */
static bool is_killed(const char *target, int value, int nth) {
    const int before = saved_value();
    const pid_t child = fork();
    if (child == 0) {
        changes_until_kill = nth;
        save(target, value);
        _exit(0);
    }
    int status;
    assert_true(waitpid(child, &status, 0) == child && WIFEXITED(status));
    assert_true(WEXITSTATUS(status) == 0 || WEXITSTATUS(status) == KILLED);
    const int after = saved_value();
    assert_true(after == value || (after == before && WEXITSTATUS(status) == KILLED));
    return WEXITSTATUS(status) == KILLED;
}

static void start_with(const char *target) {
    if (access("out", F_OK) == 0)
        remove_test_path("out");
    save(target, 1);
}

/* A second save follows each kill, and is killed as late. */
static void kill_everywhere(const char *old, const char *new, int value, int file_count) {
    int nth = 1;
    for (start_with(old); is_killed(new, value, nth); start_with(old))
        is_killed(old, 3, nth++);
    assert_true(nth > 4);
    assert_int_equal(count_test_files("out"), file_count);
}

static void the_old_or_the_new_checkpoint_is_whole(void **state) {
    (void)state;
    for (int pass = 0; pass < 2; pass++) {
        has_links = pass == 0;
        kill_everywhere("^whole", "^whole", 2, 2);
        kill_everywhere("^sharded", "^sharded", 2, 3);
        kill_everywhere("^sharded", "^whole", 2, 2);
        kill_everywhere("^whole", "^sharded", 2, 3);
        kill_everywhere("^sharded", "^onto_itself", 1, 3);
        kill_everywhere("^whole", "^grown", 1, 3);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_old_or_the_new_checkpoint_is_whole, build_savers, free_savers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
