/* Pipes whose writer is still there, FIFOs, standard input, and interrupts. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/system.h"
#include "tests/support/check.h"
#include "tests/support/idx.h"

#define PAUSE_US 20000 /* lets the other side reach its wait; the outcome is the same if not */

static uint8_t frames[16 * IDX_PIXELS];

typedef struct live {
    int ends[2];
    char path[32];
} live;

static void put(int descriptor, blob bytes) {
    assert_int_equal(write(descriptor, bytes.data, bytes.size), bytes.size);
}

/* A pipe that holds `first` and stays open. */
static live open_live(blob first) {
    live made;
    assert_int_equal(pipe(made.ends), 0);
    snprintf(made.path, sizeof made.path, "/dev/fd/%d", made.ends[0]);
    put(made.ends[1], first);
    return made;
}

static void close_live(live line) {
    close(line.ends[0]);
    close(line.ends[1]);
}

static void assert_reads(kn_source *source, uint32_t first, size_t expected) {
    size_t count;
    assert_ok(kn_source_read(source, frames, NULL, 16, &count, &test_error));
    assert_int_equal(count, expected);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(idx_number(frames + i * IDX_PIXELS), first + i);
}

static void a_pipe_gives_what_has_come(void **state) {
    (void)state;
    blob images = idx_images(0, 10);
    size_t middle = IDX_HEADER + 3 * IDX_PIXELS + 20;
    kn_source_settings settings = idx_settings();
    settings.limit = 10;
    for (int packed = 0; packed < 2; packed++) {
        blob first = blob_slice(images, 0, middle), rest = blob_slice(images, middle, images.size);
        live line = open_live(packed ? blob_gzip(first) : first);
        kn_source *source = idx_open(line.path, NULL, &settings);
        assert_reads(source, 0, 3);
        put(line.ends[1], packed ? blob_gzip(rest) : rest);
        assert_reads(source, 3, 7);
        assert_int_equal(idx_drain(source, 1).end, KN_ENDED);
        close_live(line);
    }
}

static void *interrupt_soon(void *source) {
    usleep(PAUSE_US);
    kn_source_interrupt(source);
    return NULL;
}

static void another_thread_ends_a_waiting_read_or_sample(void **state) {
    (void)state;
    blob some = blob_slice(idx_images(0, 10), 0, IDX_HEADER + IDX_PIXELS / 2);
    for (int trial = 0; trial < 4; trial++) {
        live line = open_live(trial % 2 ? blob_gzip(some) : some);
        kn_source *source = idx_open(line.path, NULL, NULL);
        pthread_t thread;
        size_t count;
        assert_ok(kn_thread_start(&thread, interrupt_soon, source, &test_error));
        assert_int_equal(trial < 2 ? kn_source_read(source, frames, NULL, 16, &count, NULL)
                                   : kn_source_sample(source, frames, 16, &count, NULL),
                         KN_ENDED);
        pthread_join(thread, NULL);
        assert_int_equal(idx_drain(source, 1).end, KN_ENDED);
        close_live(line);
    }
}

static void an_interrupt_ends_pen(void **state) {
    (void)state;
    kn_source *source = idx_open("pen", NULL, NULL);
    size_t count;
    assert_ok(kn_source_read(source, frames, NULL, 1, &count, &test_error));
    kn_source_interrupt(source);
    assert_int_equal(kn_source_read(source, frames, NULL, 1, &count, NULL), KN_ENDED);
}

static kn_source *opening;

static void interrupt_opening(int number) {
    (void)number;
    kn_source_interrupt(opening);
}

static void a_signal_handler_ends_the_wait_for_a_writer(void **state) {
    (void)state;
    kn_source_part part = {scratch_path("silent"), NULL};
    assert_int_equal(mkfifo(part.name, 0600), 0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt_opening, .sa_flags = SA_RESTART},
              NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, PAUSE_US}, {0, PAUSE_US}}, NULL);
    kn_status status = kn_source_open(&part, 1, NULL, &opening, &test_error);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    assert_refused(status, KN_ENDED, "silent: interrupted");
    assert_null(opening);
}

typedef struct late_writer {
    const char *path;
    blob bytes;
} late_writer;

static void *write_late(void *argument) {
    const late_writer *job = argument;
    usleep(PAUSE_US);
    int descriptor = open(job->path, O_WRONLY);
    put(descriptor, job->bytes);
    close(descriptor);
    return NULL;
}

static void a_fifo_waits_for_its_writer(void **state) {
    (void)state;
    late_writer job = {scratch_path("late"), idx_images(0, 10)};
    assert_int_equal(mkfifo(job.path, 0600), 0);
    pthread_t thread;
    assert_ok(kn_thread_start(&thread, write_late, &job, &test_error));
    kn_source *source = idx_open(job.path, NULL, NULL);
    pthread_join(thread, NULL);
    assert_reads(source, 0, 10);
    assert_int_equal(idx_drain(source, 1).end, KN_ENDED);
}

static void redirect_input(const char *path) {
    int descriptor = open(path, O_RDONLY);
    assert_int_equal(dup2(descriptor, STDIN_FILENO), STDIN_FILENO);
    if (descriptor != STDIN_FILENO)
        close(descriptor);
}

static void a_redirected_file_is_read_from_where_it_stands(void **state) {
    (void)state;
    redirect_input(idx_carry(blob_join(blob_zeros(5), idx_images(0, 16)), IDX_PLAIN));
    assert_int_equal(lseek(STDIN_FILENO, 5, SEEK_SET), 5);
    kn_source_settings settings = idx_settings();
    settings.passes = 2;
    kn_source *source = idx_open("-", NULL, &settings);
    assert_reads(source, 0, 16);
    assert_reads(source, 0, 16);
}

static void refuse(kn_source_part part, kn_status status, const char *words) {
    kn_source *source;
    assert_refused(kn_source_open(&part, 1, NULL, &source, &test_error), status, words);
}

static void a_pipe_may_be_named_once(void **state) {
    (void)state;
    live line = open_live(idx_images(0, 1));
    redirect_input(line.path);
    refuse((kn_source_part){"-", "-"}, KN_ERR_ARGUMENT, "standard input: is named twice");
    refuse((kn_source_part){"-", "/dev/stdin"}, KN_ERR_ARGUMENT, "named twice");
    refuse((kn_source_part){"-", line.path}, KN_ERR_ARGUMENT, "named twice");
    assert_reads(idx_open("-", NULL, NULL), 0, 1);
    close_live(line);
}

static void a_closed_standard_input_is_an_error(void **state) {
    (void)state;
    const char *images = idx_carry(idx_images(0, 1), IDX_PLAIN);
    close(STDIN_FILENO);
    refuse((kn_source_part){"-", NULL}, KN_ERR_SYSTEM, "standard input: cannot open");
    refuse((kn_source_part){images, "-"}, KN_ERR_SYSTEM, "standard input: cannot open");
    redirect_input("/dev/null");
    refuse((kn_source_part){"-", NULL}, KN_ERR_FORMAT, "standard input: is empty");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IDX_TEST(a_pipe_gives_what_has_come),
        IDX_TEST(another_thread_ends_a_waiting_read_or_sample),
        IDX_TEST(an_interrupt_ends_pen),
        IDX_TEST(a_signal_handler_ends_the_wait_for_a_writer),
        IDX_TEST(a_fifo_waits_for_its_writer),
        IDX_TEST(a_redirected_file_is_read_from_where_it_stands),
        IDX_TEST(a_pipe_may_be_named_once),
        IDX_TEST(a_closed_standard_input_is_an_error),
    };
    return run_all_tests(tests, NULL, NULL);
}
