/* Run from the repository's root. UPDATE_GOLDEN=1 rewrites the files under golden/. */
#include "../support/testing.h"

#include "kontrak/base/file.h"
#include "kontrak/reports/report.h"

#include <ftw.h>
#include <glob.h>
#include <pty.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define GOLDEN "tests/unit/golden/"

static void release_json(void *json)
{
    json_decref(json);
}

static json_t *kept(json_t *json)
{
    assert_non_null(json);
    arena_defer(test_arena, release_json, json);
    return json;
}

static json_t *sample(const char *name)
{
    return kept(json_load_file(arena_printf(test_arena, GOLDEN "%s.json", name), 0, NULL));
}

static json_t *parsed(const char *text)
{
    return kept(json_loads(text, 0, NULL));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void remove_folder(void *folder)
{
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static const char *in_new_folder(const char *name)
{
    char *folder = arena_strdup(test_arena, "/tmp/kontrak-report-XXXXXX");

    assert_non_null(mkdtemp(folder));
    arena_defer(test_arena, remove_folder, folder);
    return arena_printf(test_arena, "%s/%s", folder, name);
}

static const char *contents(const char *path)
{
    struct bytes text = bytes_of("");
    struct error err;

    assert_int_equal(file_read(&text, test_arena, path, 1 << 20, &err), 0);
    return text.data;
}

static const char *written(const char *name, const json_t *result)
{
    const char *path = in_new_folder(name);
    struct error err;

    assert_int_equal(report_write(path, result, &err), 0);
    return contents(path);
}

static const char *piped(const json_t *result)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);

    progress_show(out, 1, 2, "shown only on a terminal");
    progress_clear(out);
    report_terminal(out, result);
    fclose(out);
    arena_defer(test_arena, free, text);
    return text;
}

/* What `print` shows on a terminal of that width. It must fit the terminal's buffer. */
static const char *on_terminal(unsigned short width, void (*print)(FILE *out))
{
    struct buffer text = buffer_new(test_arena);
    int screen, terminal;
    char c;

    assert_int_equal(openpty(&screen, &terminal, NULL, NULL, &(struct winsize){.ws_col = width}), 0);

    FILE *out = fdopen(terminal, "w");

    print(out);
    fclose(out);
    while (read(screen, &c, 1) == 1)
        if (c != '\r')
            buffer_add_char(&text, c);
    close(screen);
    return text.data;
}

static void assert_golden(const char *name, const char *text)
{
    const char *path = arena_printf(test_arena, GOLDEN "%s", name);
    FILE *file = getenv("UPDATE_GOLDEN") ? fopen(path, "w") : NULL;

    if (file) {
        fputs(text, file);
        fclose(file);
    }
    assert_string_equal(text, contents(path));
}

TEST(reports_match_their_golden_files)
{
    assert_golden("audit.txt", piped(sample("audit")));
    assert_golden("audit.xml", written("r.xml", sample("audit")));
    assert_true(json_equal(parsed(written("r.JSON", sample("audit"))), sample("audit")));
    assert_contains(written("r.json", parsed("{\"ms\": 12.3}")), "12.3\n");
}

TEST(hostile_text_stays_text)
{
    const char *text = piped(sample("hostile")), *xml = written("r.xml", sample("hostile"));
    const char *never[] = {"\033",   "\r",     "\a",  "\x7f",   "\xc2\x9b",
                           "\u2028", "\uffff", "##[", "##vso[", "<b>"};

    for (size_t i = 0; i < COUNT_OF(never); i++) {
        assert_true(never[i][0] == '<' || !strstr(text, never[i]));
        assert_null(strstr(xml, never[i]));
    }
    for (const char *line = text; *line; line = strchr(line, '\n') + 1)
        assert_int_not_equal(strncmp(line + strspn(line, " "), "::", 2), 0);
    assert_golden("hostile.txt", text);
    assert_golden("hostile.xml", xml);
}

static void print_audit(FILE *out)
{
    report_terminal(out, sample("audit"));
}

static void print_progress(FILE *out)
{
    progress_show(out, 1, 4, "wait\033\xff for the rate limit's window");
    progress_clear(out);
}

TEST(a_terminal_gets_its_width_and_colour_unless_refused)
{
    setenv("TERM", "xterm", 1);
    unsetenv("NO_COLOR");
    assert_contains(on_terminal(80, print_audit), "\033[1;31mFAIL\033[0m");
    setenv("NO_COLOR", "1", 1);
    assert_golden("audit-narrow.txt", on_terminal(48, print_audit));
    assert_null(strchr(on_terminal(3, print_audit), '\033'));
    assert_string_equal(on_terminal(46, print_progress),
                        "\033[K━━━━────────────  1/4  wait\\u001b\\ufffd for …\033[K");
    unsetenv("NO_COLOR");
    setenv("TERM", "dumb", 1);
    assert_null(strchr(on_terminal(80, print_audit), '\033'));
    assert_string_equal(on_terminal(80, print_progress), "");
}

TEST(absent_and_mistyped_fields_never_read_as_a_pass)
{
    const json_t *odd =
        parsed("{\"checks\": [{}, 3, {\"verdict\": \"fine\", \"evidence\": [1], \"source\": 2}],"
               " \"notes\": [1], \"checklist\": [null], \"exchanges\": [{\"id\": 1}]}");

    assert_string_equal(piped(parsed("{}")), "kontrak\n\nINCONCLUSIVE  nothing was judged\n");
    assert_contains(piped(odd), "INCONCLUSIVE  3 inconclusive");
    assert_contains(written("r.xml", odd), "errors=\"3\"");
}

TEST(junit_is_green_only_if_the_run_is)
{
    json_t *warned =
        parsed("{\"verdict\": \"pass\", \"checks\": [{\"id\": \"a.b\", \"verdict\": \"warn\"}]}");

    assert_contains(written("r.xml", warned), "tests=\"1\" failures=\"0\" errors=\"0\"");
    json_object_set_new(warned, "verdict", json_string("inconclusive"));
    assert_contains(written("r.xml", warned), "tests=\"2\" failures=\"0\" errors=\"1\"");
    json_object_set_new(warned, "strict", json_true());
    assert_contains(written("r.xml", warned), "tests=\"1\" failures=\"1\" errors=\"0\"");
    assert_contains(written("r.xml", parsed("{\"checks\": [{\"verdict\": \"skip\"}]}")),
                    "<error type=\"inconclusive\" message=\"nothing was judged\">");
}

static void assert_refused(const char *path, const char *cause)
{
    struct error err;

    assert_int_equal(report_check_path(path, &err), -1);
    assert_contains(err.cause, path);
    assert_contains(err.cause, cause);
    assert_int_equal(report_write(path, parsed("{}"), &err), -1);
}

TEST(a_wrong_path_is_refused_with_its_cause)
{
    const char *folder = in_new_folder("folder.json"), *fifo = in_new_folder("fifo.json");

    assert_int_equal(mkdir(folder, 0700), 0);
    assert_int_equal(mkfifo(fifo, 0600), 0);
    assert_refused(folder, "it is a directory");
    assert_refused(fifo, "it is not a regular file");
    assert_refused(in_new_folder("absent/r.json"), "/absent does not exist");
    assert_refused(in_new_folder("r.txt"), "must be one of .json (JSON), .xml (JUnit)");
    assert_refused(in_new_folder("r.md"), "Markdown format is not built yet");
    assert_refused(in_new_folder("r.html"), "HTML format is not built yet");
    assert_refused(in_new_folder("r.har"), "HAR format is not built yet");
}

TEST(a_write_that_runs_out_of_room_leaves_the_old_report_and_no_litter)
{
    const char *path = in_new_folder("r.json");
    const json_t *large = sample("audit");
    struct rlimit before;
    struct error err;
    glob_t litter;

    assert_int_equal(report_check_path(path, &err), 0);
    assert_int_equal(access(path, F_OK), -1);
    assert_int_equal(report_write(path, parsed("{}"), &err), 0);
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, before.rlim_max});

    int rc = report_write(path, large, &err);

    setrlimit(RLIMIT_FSIZE, &before);
    assert_int_equal(rc, -1);
    assert_contains(err.cause, "File too large");
    assert_string_equal(contents(path), "{}\n");
    assert_int_equal(glob(file_beside(test_arena, path, ".kontrak*"), 0, NULL, &litter), GLOB_NOMATCH);
}

TEST(a_link_is_written_through)
{
    const char *file = in_new_folder("kept.json"), *link = in_new_folder("link.json");
    struct error err;

    assert_int_equal(report_write(file, parsed("[]"), &err), 0);
    assert_int_equal(symlink(file, link), 0);
    assert_int_equal(report_write(link, parsed("{}"), &err), 0);
    assert_string_equal(contents(file), "{}\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(reports_match_their_golden_files),
        CASE(hostile_text_stays_text),
        CASE(a_terminal_gets_its_width_and_colour_unless_refused),
        CASE(absent_and_mistyped_fields_never_read_as_a_pass),
        CASE(junit_is_green_only_if_the_run_is),
        CASE(a_wrong_path_is_refused_with_its_cause),
        CASE(a_write_that_runs_out_of_room_leaves_the_old_report_and_no_litter),
        CASE(a_link_is_written_through),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
