/* kenyon send */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "cli/command.h"
#include "cli/output/summary.h"
#include "cli/session/sockets.h"
#include "cli/session/stop.h"
#include "display/text.h"

enum { QUIET_WAIT_MS = 500 };

/* After a signal, how long the frames on their way may take to be answered. */
#define STOP_PATIENCE (2 * KN_SECOND)

typedef struct sending {
    const options *given;
    kn_client *client;
    input input;
    printer *printer;
    uint64_t first_sequence; /* that the server was to give the first frame */
    uint64_t answered, started_at, last_answer_at, stopped_at;
    int output_error;
} sending;

static const char *client_class_name(void *client, uint32_t class_index) {
    return kn_client_class_name(client, class_index);
}

static void client_id(void *client, uint64_t sequence, char *id) {
    kn_client_id(client, sequence, id);
}

static kn_status observe(void *context, const kn_answer *answers, const kn_origin *origins,
                         size_t count, kn_error *error) {
    (void)error;
    sending *s = context;
    s->answered += count;
    if (count)
        s->last_answer_at = kn_now();
    if (s->printer) {
        printer_add(s->printer, answers, origins, count);
        printer_flush(s->printer);
        s->output_error = printer_error(s->printer);
    }
    if (!s->stopped_at && (stop_requested() || s->output_error)) {
        s->stopped_at = kn_now();
        kn_source_interrupt(s->input.source);
    }
    if (s->stopped_at && kn_now() > s->stopped_at + STOP_PATIENCE)
        kn_client_interrupt(s->client);
    return KN_OK;
}

static bool can_reopen(const input *in) {
    struct stat status;
    for (const kn_source_part *part = in->parts; part < in->parts + in->count; part++)
        if (!is_pen(part->name) && (stat(part->name, &status) != 0 ||
                                    !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))))
            return false;
    return true;
}

/* A missing file is worth telling before waiting for a server. */
static outcome check_sources(const input *in) {
    struct stat status;
    for (const kn_source_part *part = in->parts; part < in->parts + in->count; part++)
        if (!is_pen(part->name) && !is_standard_stream(part->name) && !strstr(part->name, "://") &&
            stat(part->name, &status) != 0)
            return FAIL("cannot open %s: %s", part->name, strerror(errno));
    return DONE;
}

static outcome await_server(sending *s) {
    kn_error error;
    kn_status status = kn_client_connect(s->client, QUIET_WAIT_MS, &error);
    if (status == KN_AGAIN) {
        note("waiting for a server at %s", s->given->serve.client.endpoint);
        status = kn_client_connect(s->client, KN_FOREVER, &error);
    }
    stop_also(NULL, NULL); /* from here on a signal ends the source, and the answers still come */
    return stop_requested() ? stop_check(status, &error) : check(status, &error);
}

static kn_server_info server_of(const sending *s) {
    kn_server_info server;
    kn_client_describe(s->client, &server, sizeof server);
    return server;
}

static answer_format format_of(const sending *s) {
    return s->given->format == NOT_GIVEN ? FORMAT_TEXT : s->given->format;
}

/* The server's seed and sequence key `pen` and the shuffle, as they would in `learn`. */
static outcome open_source(sending *s) {
    kn_source_settings settings = s->given->source;
    settings.sequence = server_of(s).sequence;
    settings.model_ink = server_of(s).ink;
    settings.skip += s->answered;
    if (settings.limit != KN_ENDLESS)
        settings.limit -= s->answered < settings.limit ? s->answered : settings.limit;
    kn_network network;
    kn_client_network(s->client, &network, sizeof network);
    if (prints_readings(s->given, format_of(s)))
        TRY(input_keep_log(&s->input, &settings));
    TRY(input_open(&s->input, settings, &network));
    TRY(input_check_pictures(&s->input, s->given));
    return input_check_size(&s->input, &network, "the server's model");
}

static outcome open_printer(sending *s) {
    answer_format format = format_of(s);
    namer names = {s->client, client_class_name, client_id, .is_remote = true};
    return format == FORMAT_NONE ? DONE
                                 : printer_open(&s->printer, format, s->given, &s->input, names);
}

/* A server in exact mode that comes back from a checkpoint wants the frames since then again. */
static outcome rewind_source(sending *s) {
    uint64_t sequence = server_of(s).sequence;
    if (sequence < s->first_sequence)
        return FAIL("the server restarted at frame %s, which is before this run's first frame, %s",
                    grouped(sequence).text, grouped(s->first_sequence).text);
    s->answered = sequence - s->first_sequence;
    note("the server restarted with %s of this run; resuming from there",
         counted(s->answered, "frame").text);
    input_close(&s->input);
    TRY(input_plan(&s->input, s->given));
    return open_source(s);
}

static outcome send_all(sending *s) {
    kn_send_settings settings;
    kn_send_defaults(&settings, sizeof settings);
    settings.observer = observe;
    settings.notice = serve_tell;
    settings.context = s;
    settings.can_rewind = can_reopen(&s->input);
    if (s->given->pipeline.batch)
        settings.batch = s->given->pipeline.batch;
    s->started_at = s->last_answer_at = kn_now();
    kn_error error;
    kn_status status;
    while ((status = kn_send(s->client, s->input.source, &settings, &error)) == KN_AGAIN)
        TRY(rewind_source(s));
    if (s->printer) {
        printer_finish(s->printer);
        s->output_error = printer_error(s->printer);
    }
    return status == KN_ENDED ? DONE : check(status, &error);
}

static double seconds_of(const sending *s) {
    return (double)(s->last_answer_at - s->started_at) / KN_SECOND;
}

static double rate_of(const sending *s) {
    return seconds_of(s) > 0 ? (double)s->answered / seconds_of(s) : 0;
}

static json_t *figures_of(const void *subject) {
    const sending *s = subject;
    uint64_t next_skip = s->given->source.skip + s->answered;
    /* clang-format off */
    return json_pack("{so so so so}",
                     "frames", summary_count(s->answered),
                     "seconds", summary_seconds(seconds_of(s)),
                     "frames_per_second", summary_rate(rate_of(s)),
                     "next_skip", summary_count_if(stop_requested(), next_skip));
    /* clang-format on */
}

static outcome conclude(const sending *s) {
    if (s->output_error != EPIPE)
        note("%s answered, %s frames/s", counted(s->answered, "frame").text,
             grouped((uint64_t)rate_of(s)).text);
    if (stop_requested())
        note("stopped; to resume, run it again with --skip %" PRIu64,
             s->given->source.skip + s->answered);
    TRY(summary_write_figures(s->given, figures_of, s));
    if (s->output_error && s->output_error != EPIPE)
        return FAIL("cannot write the answers to standard output: %s", strerror(s->output_error));
    return s->input.has_failed ? FAILED : input_check_skipped(input_now(&s->input).skipped);
}

static outcome send_sources(sending *s) {
    TRY(input_plan(&s->input, s->given));
    TRY(check_sources(&s->input));
    TRY(summary_check(s->given));
    TRY(client_open(s->given, &s->client));
    TRY(await_server(s));
    s->first_sequence = server_of(s).sequence;
    TRY(open_source(s));
    TRY(open_printer(s));
    TRY(send_all(s));
    return conclude(s);
}

static outcome run_send(const options *given) {
    sending s = {.given = given};
    outcome result = send_sources(&s);
    printer_close(s.printer);
    input_close(&s.input);
    client_close(s.client);
    return result;
}

const command send_command = {
    .name = "send",
    .usage = "SOURCE... [--connect ENDPOINT] [OPTION...]",
    .brief = "send frames to a server, and print its answers",
    .description = "Asks the server for its network's settings, binarizes each frame locally, "
                   "sends the packed bits, and prints the answers. A frame's tag is its index in "
                   "its source. Waits for the server, and reconnects if it restarts.",
    .groups = GROUP_STREAM | GROUP_CLIENT | GROUP_SEND | GROUP_ANSWERS | GROUP_REPORT,
    .run = run_send,
};
