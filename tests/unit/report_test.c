#include "../support/golden.h"

#include "../../reports/formats.h"
#include "kontrak/base/character.h"
#include "kontrak/base/file.h"
#include "kontrak/base/kept.h"
#include "kontrak/reports/report.h"

#include <glob.h>
#include <pty.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static json_t *parsed(const char *text)
{
    return json_kept(test_arena, json_loads(text, 0, NULL));
}

static const char *written(const char *name, const json_t *result)
{
    const char *path = in_new_folder(name);
    struct error err;

    assert_int_equal(report_write(path, result, &err), 0);
    return contents(path);
}

static const char *printed(const json_t *result, bool is_whole)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);

    progress_show(out, 1, 2, "shown only on a terminal");
    progress_clear(out);
    report_terminal(out, result, is_whole);
    fclose(out);
    arena_defer(test_arena, free, text);
    return text;
}

static const char *piped(const json_t *result)
{
    return printed(result, false);
}

/* The workflow commands alone. */
static const char *annotations(const json_t *result)
{
    setenv("GITHUB_ACTIONS", "true", 1);

    const char *text = piped(result);

    unsetenv("GITHUB_ACTIONS");

    const char *report = piped(result);
    size_t length = strlen(text) - strlen(report);

    assert_string_equal(text + length, report);
    return arena_copy(test_arena, text, length);
}

static const char *rendered(void (*render)(struct buffer *out, const json_t *result), const json_t *result)
{
    struct buffer out = buffer_new(test_arena);

    render(&out, result);
    return out.data;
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

TEST(reports_match_their_golden_files)
{
    assert_golden("audit.txt", piped(sample("audit")));
    assert_golden("audit-whole.txt", printed(sample("audit"), true));
    assert_golden("audit.xml", written("r.xml", sample("audit")));
    assert_golden("audit.md", written("r.md", sample("audit")));
    assert_golden("audit-github.txt", annotations(sample("audit")));
    assert_true(json_equal(parsed(written("r.JSON", sample("audit"))), sample("audit")));
    assert_contains(written("r.json", parsed("{\"ms\": 12.3}")), "12.3\n");
}

TEST(gates_match_their_golden_files)
{
    assert_golden("gates.txt", piped(sample("gates")));
    assert_golden("gates.xml", written("r.xml", sample("gates")));
    assert_golden("gates.md", written("r.md", sample("gates")));
    assert_golden("gates.har", written("r.har", sample("gates")));
    assert_golden("gates-github.txt", annotations(sample("gates")));
}

TEST(a_shard_says_which_it_is)
{
    const json_t *share = parsed("{\"shard\": {\"index\": 2, \"count\": 3}}");

    assert_contains(piped(share), "shard 2 of 3");
    assert_contains(written("r.xml", share), "shard 2 of 3");
    assert_contains(written("r.md", share), "shard 2 of 3");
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
    assert_golden("hostile.md", written("r.md", sample("hostile")));
    assert_golden("hostile-github.txt", annotations(sample("hostile")));
}

TEST(markdown_keeps_all_but_plain_words_in_code)
{
    static const char *const cases[][2] = {
        {"It's a well-known (2xx) answer, é.", "It's a well-known (2xx) answer, é."},
        {"@ana #1 GH-1 :tada: www.a.test", "`@ana` `#1` `GH-1` `:tada`: `www.a.test`"},
        {"<b> *a* $x$ [a](b) &amp;", "`<b>` `*a*` `$x$` `[a](b)` `&amp`;"},
        {"`a` ```", "`` `a` `` `` `\\u0060\\u0060 ``"},
        {"a|b \\| c\nd", "`a\\|b` `\\\\u007c` `c\\nd`"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(rendered(render_markdown, json_kept(test_arena, json_pack("{s[{ss}]}", "checklist",
                                                                                  "title", cases[i][0]))),
                        arena_printf(test_arena, "| %s |\n", cases[i][1]));
}

TEST(markdown_fits_in_a_comment_and_says_what_it_left_out)
{
    enum { MANY = 600, COMMENT_LIMIT = 65536 };
    static const char *const lists[] = {"checks", "checklist", "notes", "waivers"};
    char *text = memset(arena_alloc(test_arena, 1001), '`', 1000);
    json_t *result = sample("gates");

    for (int i = 0; i < MANY; i++) {
        const char *id = arena_printf(test_arena, "own.%d", i);

        json_array_append_new(json_object_get(result, "checks"),
                              json_pack("{ss ss ss ss}", "id", id, "verdict", i % 2 ? "pass" : "fail",
                                        "subject", text, "actual", text));
        for (size_t list = 1; list < COUNT_OF(lists); list++)
            json_array_append(json_object_get(result, lists[list]),
                              json_array_get(json_object_get(result, lists[list]), 0));
    }

    const char *markdown = rendered(render_markdown, result);
    size_t in_full = occurrences(markdown, "\n#### ❌"), in_brief = occurrences(markdown, "\n- ❌");
    size_t findings = MANY / 2 + 4;

    assert_in_range(strlen(markdown), COMMENT_LIMIT / 2, COMMENT_LIMIT);
    assert_true(in_full > 0 && in_brief > 0);
    assert_contains(markdown, arena_printf(test_arena, " notes, the details of %zu findings, %zu findings, ",
                                           in_brief, findings - in_full - in_brief));
    assert_contains(markdown, " passed checks. The JSON result has everything.\n");
    assert_int_equal(occurrences(markdown, "<details>"), occurrences(markdown, "</details>"));
}

static void assert_renders(const json_t *result)
{
    const char *texts[] = {piped(result),
                           printed(result, true),
                           annotations(result),
                           rendered(render_junit, result),
                           rendered(render_markdown, result),
                           rendered(render_har, result)};

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct bytes text = bytes_of(texts[i]);

        for (size_t at = 0; at < text.length; at++) {
            if ((unsigned char)text.data[at] >= 0x80) {
                assert_true(character_at(text, at).is_valid);
                at += character_at(text, at).length - 1;
            }
        }
    }
    assert_true(json_is_array(
        json_object_get(json_object_get(parsed(texts[COUNT_OF(texts) - 1]), "log"), "entries")));
}

TEST(any_field_may_hold_anything)
{
    json_t *result = sample("gates");
    json_t *odd[] = {json_null(), json_kept(test_arena, json_real(1e300)),
                     json_kept(test_arena, json_integer(-1)),
                     json_kept(test_arena, json_string_nocheck("\xff\xc3"))};

    for (size_t i = 0; i < COUNT_OF(odd); i++)
        replace_each(result, odd[i], assert_renders);
}

static void print_audit(FILE *out)
{
    report_terminal(out, sample("audit"), false);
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
        CASE(gates_match_their_golden_files),
        CASE(a_shard_says_which_it_is),
        CASE(hostile_text_stays_text),
        CASE(markdown_keeps_all_but_plain_words_in_code),
        CASE(markdown_fits_in_a_comment_and_says_what_it_left_out),
        CASE(any_field_may_hold_anything),
        CASE(a_terminal_gets_its_width_and_colour_unless_refused),
        CASE(absent_and_mistyped_fields_never_read_as_a_pass),
        CASE(junit_is_green_only_if_the_run_is),
        CASE(a_wrong_path_is_refused_with_its_cause),
        CASE(a_write_that_runs_out_of_room_leaves_the_old_report_and_no_litter),
        CASE(a_link_is_written_through),
    };

    unsetenv("GITHUB_ACTIONS");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
