/* What each port of src/base/os must do alike. */
#include "base/os/clock.h"
#include "base/os/file_system.h"
#include "base/os/loader.h"
#include "base/os/lock.h"
#include "base/os/thread.h"
#include "format/file.h"
#include "support/expect.h"
#include "support/files.h"

static TF_Status status;
static tfc_region region;

/* Drive letters and backslashes where the system has them. */
static const char *native_path(const char *relative) {
    const char *folder;
    assert_int_equal(tfc_resolve_path(&region, "", &folder, &status), TF_OK);
    char *path = tfc_join_path(&region, folder, relative);
    for (char *c = path; *c; c++)
        if (tfc_fs_is_separator(*c))
            *c = TFC_FS_SEPARATORS[strlen(TFC_FS_SEPARATORS) - 1];
    return path;
}

static void put(const char *path, const char *text) {
    assert_int_equal(tfc_replace_file(NULL, path, tfc_bytes_of(text), &status), TF_OK);
}

static TF_Code check_text(const tfc_files *files, const char *path, const char *text) {
    tfc_bytes contents;
    const TF_Code code = tfc_read_file(files, path, &region, &contents, &status);
    assert_true(code != TF_OK || tfc_bytes_equal(contents, tfc_bytes_of(text)));
    tfc_status_clear(&status);
    return code;
}

static void paths_may_be_in_any_script(void **state) {
    (void)state;
    const char *name = "my models/模型/модель 😀.txt", *path = native_path(name);
    put(path, "old");
    put(path, "new\r\n\x1a");
    assert_int_equal(tfc_append_file(NULL, name, tfc_bytes_of("\n"), &status), TF_OK);
    assert_int_equal(check_text(NULL, path, "new\r\n\x1a\n"), TF_OK);
    assert_string_equal(tfc_folder_of(&region, path), native_path("my models/模型"));
    assert_int_equal(check_text(NULL, native_path("my models"), ""), TF_FAILED_PRECONDITION);
    assert_int_equal(check_text(NULL, native_path("模型"), ""), TF_NOT_FOUND);
}

static void paths_may_be_long(void **state) {
    (void)state;
    const char *path = native_path(tfc_region_printf(&region, "%0200d/%0200d", 1, 2));
    put(path, "deep");
    assert_int_equal(check_text(NULL, path, "deep"), TF_OK);
    assert_int_equal(tfc_fs_remove_file(path), 0);
    assert_int_equal(tfc_fs_remove_folder(tfc_folder_of(&region, path)), 0);
}

static void confinement_ends_at_the_folder(void **state) {
    (void)state;
    put("model/inside", "in");
    put("model.txt", "out");
    tfc_files files = {0};
    assert_int_equal(tfc_resolve_path(&region, "model", &files.folder, &status), TF_OK);
    assert_int_equal(check_text(&files, native_path("model/inside"), "in"), TF_OK);
    assert_int_equal(check_text(&files, native_path("model.txt"), ""), TF_PERMISSION_DENIED);
    assert_int_equal(check_text(&files, native_path("model/../model.txt"), ""), TF_PERMISSION_DENIED);
}

static void patterns_have_stars_and_sets(void **state) {
    (void)state;
    const char *const names[] = {"d/a1", "d/b-", "d/b]", "d/abab.c", "d/[x", "d/é"};
    for (size_t i = 0; i < TFC_COUNT_OF(names); i++)
        put(names[i], "");
    static const struct {
        const char *pattern;
        size_t matches;
    } cases[] = {{"d/*", 6},     {"?/*ab.c", 1}, {"d/[a-b]?", 3}, {"d/[!a]?", 4}, {"d/b[]]", 1},
                 {"d/b[x-]", 1}, {"d/[*", 1},    {"d/*b*b*", 1},  {"d/A*", 0},    {"*/é*", 1}};
    for (size_t i = 0; i < TFC_COUNT_OF(cases); i++) {
        const char *pattern = native_path(cases[i].pattern);
        tfc_paths found;
        assert_int_equal(tfc_match_paths(NULL, (tfc_paths){&pattern, 1}, &region, &found, &status), TF_OK);
        assert_int_equal(found.count, cases[i].matches);
    }
}

static void libraries_are_not_taken_from_the_current_folder(void **state) {
    (void)state;
    const char *reason;
    copy_test_path(TFC_BINARY_DIR "/examples/clip_norm_op" MODULE_SUFFIX, "here" MODULE_SUFFIX);
    assert_null(tfc_loader_open("here" MODULE_SUFFIX, TFC_LOAD_SHARED, &reason));
    assert_non_null(strstr(reason, "here" MODULE_SUFFIX));
}

static void spell_in_bits(unsigned bits, size_t size, char *text) {
    for (size_t i = 0; i < size; i++)
        text[i] = bits >> i & 1 ? 'b' : 'a';
    text[size] = '\0';
}

/* The highest bit of each number marks its length. */
static void memmem_agrees_with_strstr(void **state) {
    (void)state;
    char text[16], part[16];
    for (unsigned t = 1; t < 1 << 12; t++) {
        spell_in_bits(t, (size_t)(31 - __builtin_clz(t)), text);
        for (unsigned p = 1; p < 1 << 9; p++) {
            spell_in_bits(p, (size_t)(31 - __builtin_clz(p)), part);
            assert_ptr_equal(memmem(text, strlen(text), part, strlen(part)), strstr(text, part));
        }
    }
}

static struct {
    tfc_mutex lock;
    tfc_condition changed;
    bool has_run;
} meeting = {TFC_MUTEX_INIT};

static void *arrive(void *unused) {
    tfc_lock(&meeting.lock);
    meeting.has_run = true;
    tfc_notify_all(&meeting.changed);
    tfc_unlock(&meeting.lock);
    return unused;
}

static void a_wait_ends_at_its_deadline_or_when_notified(void **state) {
    (void)state;
    const int64_t deadline = tfc_nanoseconds() + 2000000;
    tfc_lock(&meeting.lock);
    assert_false(tfc_wait(&meeting.changed, &meeting.lock, deadline, NULL));
    assert_true(tfc_nanoseconds() >= deadline);
    tfc_thread other;
    assert_true(tfc_thread_start(&other, 1 << 20, arrive, NULL));
    assert_true(tfc_wait(&meeting.changed, &meeting.lock, 0, NULL) && meeting.has_run);
    tfc_unlock(&meeting.lock);
    tfc_thread_join(other);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(paths_may_be_in_any_script),
        scratch_test(paths_may_be_long),
        scratch_test(confinement_ends_at_the_folder),
        scratch_test(patterns_have_stars_and_sets),
        scratch_test(libraries_are_not_taken_from_the_current_folder),
        cmocka_unit_test(memmem_agrees_with_strstr),
        cmocka_unit_test(a_wait_ends_at_its_deadline_or_when_notified),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    tfc_region_free(&region);
    return failures;
}
