/* Short texts: endpoints, URLs, settings, key files, patterns, readings and times. Nothing is
 * opened. */
#include <stdlib.h>
#include <unistd.h>

#include "net/wire/endpoint.h"
#include "net/wire/keys.h"
#include "producers/numbers/truth.h"
#include "producers/video/video.h"
#include "tests/fuzz/support/fuzz.h"

static void try_setting(const kn_setting *setting, const char *text) {
    kn_network network;
    kn_error error = {0};
    char shown[64];
    kn_network_defaults(&network, sizeof network, KN_NET_LOCAL);
    if (!setting || !is_accepted(kn_network_set(&network, setting->name, text, &error), &error))
        return;
    REQUIRE(kn_network_get(&network, setting->name, shown, sizeof shown, NULL) == KN_OK);
    is_accepted(kn_network_check(&network, &error), &error);
}

static void try_keys(kn_view content) {
    kn_client_keys keys;
    kn_error error = {0};
    held_file file = hold_file(content);
    is_accepted(kn_client_keys_load(&keys, file.path, file.path, &error), &error);
    close(file.descriptor);
}

static void try_number(const char *text, uint8_t options) {
    kn_answered_digit digits[KN_MAX_PATTERN_DIGITS + 1];
    kn_reading reading = {0};
    kn_error error = {0};
    kn_truth truth;
    size_t count = 1 + options / 2 % KN_COUNT(digits);
    for (size_t i = 0; i < count; i++)
        digits[i] =
            (kn_answered_digit){"7", .hint = {.flags = i ? 0 : options & KN_HINT_AFTER_MINUS}};
    if (is_accepted(kn_next_reading(digits, count, text, &reading, &error), &error))
        REQUIRE(strlen(reading.text) >= count);
    kn_reading_clear(&reading);
    if (is_accepted(kn_truth_parse(text, options & 1, &truth, &error), &error))
        REQUIRE(truth.count > 0 && truth.count <= strlen(text));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    kn_view input = {data, size};
    uint8_t options = take_options(&input);
    char *text = strndup((const char *)data, input.size);
    kn_endpoint endpoint;
    kn_error error = {0};
    is_accepted(kn_endpoint_parse(text, options & 1, &endpoint, &error), &error);
    free(kn_address_without_password(text));
    try_setting(kn_network_setting(options >> 1), text);
    try_number(text, options);
    double time;
    is_accepted(kn_parse_time(text, &time, &error), &error);
    try_keys(input);
    free(text);
    return 0;
}
