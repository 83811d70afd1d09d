/* The live path, with a made-up camera in place of the video module. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "producers/video/video.h"
#include "tests/support/check.h"

enum { SIDE = 28 };

static struct {
    atomic_int fault;   /* an errno value that every call fails with */
    atomic_int allowed; /* pictures that it may give */
    atomic_int given, waits;
    uint8_t pixels[SIDE * SIDE];
    char notices[4096];
} camera;

struct kn_decoder {
    const kn_decoder_input *input;
};

static kn_decoder *open_camera(const kn_decoder_input *input, kn_decoder_fault *fault) {
    static kn_decoder decoder;
    decoder.input = input;
    *fault = (kn_decoder_fault){.code = camera.fault, .text = "a made-up fault"};
    return fault->code ? NULL : &decoder;
}

static kn_status next_picture(kn_decoder *decoder, kn_decoded *picture, kn_decoder_fault *fault) {
    for (; camera.given == camera.allowed; usleep(1000)) {
        camera.waits = camera.given;
        *fault = (kn_decoder_fault){.code = camera.fault, .text = "a made-up fault"};
        if (fault->code || decoder->input->should_stop(decoder->input->context))
            return KN_ERR_FORMAT;
    }
    camera.pixels[SIDE * SIDE / 2 + SIDE / 2] = (uint8_t)(100 + camera.given++);
    *picture = (kn_decoded){.pixels = camera.pixels, .width = SIDE, .height = SIDE, .stride = SIDE};
    return KN_OK;
}

static bool never(const kn_decoder *decoder) {
    (void)decoder;
    return false;
}

static kn_extent live(const kn_decoder *decoder) {
    (void)decoder;
    return KN_EXTENT_LIVE;
}

static void close_camera(kn_decoder *decoder) {
    (void)decoder;
}

static const kn_video_module module = {open_camera, next_picture, NULL, live, never, close_camera};
static kn_source_settings settings;
static kn_context context;
static kn_reader *reader;

/* The camera is plugged in again as soon as its loss has been told. */
static void note(void *plugs_in, kn_notice kind, const char *message) {
    size_t used = strlen(camera.notices);
    snprintf(camera.notices + used, sizeof camera.notices - used, "%s\n", message);
    if (plugs_in && kind == KN_NOTICE_WARNING && camera.fault) {
        camera.fault = 0;
        camera.allowed++;
    }
}

static int set_up(void **state) {
    (void)state;
    memset(&camera, 0, sizeof camera);
    reader = NULL;
    kn_source_defaults(&settings, sizeof settings);
    settings.on_notice = note;
    return kn_context_open(&context, &settings, NULL);
}

static int tear_down(void **state) {
    (void)state;
    if (reader)
        reader->close(reader);
    kn_context_close(&context);
    return 0;
}

static kn_status open_reader(void) {
    return kn_video_address_open("cam", &module, &context, &reader, &test_error);
}

static kn_status read_one(uint64_t index, uint64_t picture) {
    uint8_t frame[SIDE * SIDE];
    kn_origin origin;
    size_t count;
    kn_status status =
        reader->read(reader, index, (kn_room){frame, &origin, 1}, &count, &test_error);
    if (status == KN_OK) {
        assert_int_equal(origin.picture, picture);
        assert_int_equal(frame[SIDE * SIDE / 2 + SIDE / 2], 100 + picture);
    }
    return status;
}

static void start(void) {
    camera.allowed = 1;
    assert_ok(open_reader());
    assert_ok(read_one(0, 0));
}

static void each_fault_at_open_has_its_words(void **state) {
    (void)state;
    camera.fault = EBUSY;
    assert_refused(open_reader(), KN_ERR_DEVICE, "cam: the camera is busy");
    camera.fault = ENOENT;
    assert_refused(open_reader(), KN_ERR_DEVICE, "cam: there is no such camera");
    camera.fault = EACCES;
    assert_refused(open_reader(), KN_ERR_DEVICE, "no permission to use the camera");
    camera.fault = EIO;
    assert_refused(open_reader(), KN_ERR_DEVICE, "cannot read the camera (a made-up fault)");
}

static void a_slow_reader_gets_the_newest_picture(void **state) {
    (void)state;
    start();
    camera.allowed = 8;
    while (camera.waits < 8)
        usleep(1000);
    assert_ok(read_one(1, 7));
    assert_int_equal(context.dropped, 6);
}

static void a_camera_that_comes_back_goes_on(void **state) {
    settings.context = state;
    start();
    camera.fault = ENODEV;
    assert_ok(read_one(1, 1));
    assert_string_equal(camera.notices,
                        "cam: the camera was unplugged; reconnecting\ncam: reconnected\n");
    assert_int_equal(context.reconnections, 1);
}

static void one_that_does_not_is_given_up(void **state) {
    (void)state;
    settings.reconnect_ms = 150;
    start();
    camera.fault = ENODEV;
    assert_refused(read_one(1, 1), KN_ERR_DEVICE, "the camera was unplugged; gave up after 0.15 s");
}

static void *stop_soon(void *unused) {
    usleep(20000);
    kn_stop_ask(&context.stop);
    return unused;
}

static void a_stop_ends_the_wait(void **state) {
    (void)state;
    pthread_t thread;
    start();
    assert_int_equal(pthread_create(&thread, NULL, stop_soon, NULL), 0);
    assert_int_equal(read_one(1, 1), KN_STOPPED);
    pthread_join(thread, NULL);
    assert_string_equal(camera.notices, "");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_fault_at_open_has_its_words),
        TEST(a_slow_reader_gets_the_newest_picture),
        TEST(a_camera_that_comes_back_goes_on),
        TEST(one_that_does_not_is_given_up),
        TEST(a_stop_ends_the_wait),
    };
    return run_all_tests(tests, NULL, NULL);
}
