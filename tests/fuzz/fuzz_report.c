/* Two saved reports, as `kenyon bench --compare` reads them, and the comparison in every format. */
#include <stdlib.h>
#include <unistd.h>

#include "bench/changes.h"
#include "tests/fuzz/support/fuzz.h"

static void ignore_note(const char *format, ...) {
    (void)format;
}

static void write_all(const report *results) {
    report_writer *const writers[] = {report_json, report_csv, report_html};
    for (size_t i = 0; i < KN_COUNT(writers); i++) {
        char *text;
        size_t size;
        FILE *out = open_memstream(&text, &size);
        REQUIRE(out && writers[i](out, results));
        fclose(out);
        REQUIRE(!memchr(text, '\x1b', size));
        REQUIRE(writers[i] != report_html || !strstr(text, "<script"));
        free(text);
    }
}

/* Without a second part, the first is compared with itself. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    kn_view input = {data, size};
    take_options(&input);
    kn_view first = take_until(&input, PART_END);
    held_file earlier = hold_file(first), later = hold_file(input.size ? input : first);
    report *results = calloc(1, sizeof *results);
    REQUIRE(results);
    results->console = (report_console){TABLE_NONE, ignore_note};
    kn_error error = {0};
    if (is_accepted(changes_report(results, earlier.path, later.path, &error), &error))
        write_all(results);
    free(results);
    close(earlier.descriptor);
    close(later.descriptor);
    return 0;
}
