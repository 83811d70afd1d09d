/* kenyon record */
#include <stdlib.h>

#include "cli/command.h"
#include "cli/output/summary.h"
#include "cli/session/recording.h"
#include "display/text.h"

enum { READ_AT_ONCE = 256 };

typedef struct recording {
    input input;
    kn_recorder *recorder;
    uint8_t *frames;
    uint64_t count;
} recording;

static kn_status copy_frames(recording *r, kn_error *error) {
    kn_status status = KN_OK;
    while (status == KN_OK) {
        size_t count;
        status = kn_source_read(r->input.source, r->frames, NULL, READ_AT_ONCE, &count, error);
        if (status == KN_OK)
            status = kn_recorder_add(r->recorder, r->frames, NULL, count, error);
        if (status == KN_OK)
            r->count += count;
    }
    return status == KN_ENDED ? KN_OK : status;
}

static json_t *figures_of(const void *subject) {
    return json_pack("{so}", "frames", summary_count(((const recording *)subject)->count));
}

static outcome record_frames(const options *given, recording *r) {
    const char *path = given->serve.server.record;
    const kn_source_info *info = &r->input.info;
    kn_network network;
    kn_network_defaults(&network, sizeof network, KN_NET_LOCAL);
    TRY(input_plan(&r->input, given));
    TRY(record_check(given));
    TRY(summary_check(given));
    TRY(input_open(&r->input, given->source, &network));
    if (!(r->frames = calloc(READ_AT_ONCE, (size_t)info->width * info->height)))
        return FAIL_MEMORY();
    kn_error error;
    TRY(record_start(&(stream){.given = given}, NULL));
    TRY(check(kn_recorder_open(path, info->width, info->height, &r->recorder, &error), &error));
    if (info->frames == KN_ENDLESS || info->live)
        note("the input has no end: Ctrl-C stops");
    outcome copied = check(copy_frames(r, &error), &error);
    kn_status closed = kn_recorder_close(r->recorder, &error);
    TRY(copied);
    TRY(check(closed, &error));
    note("recorded %s in %s", counted(r->count, "frame").text, path);
    TRY(summary_write_figures(given, figures_of, r));
    return input_check_skipped(input_now(&r->input).skipped);
}

static outcome run_record(const options *given) {
    if (!given->serve.server.record)
        return MISUSE("record needs --output FILE");
    if (given->model) {
        options silent = *given;
        silent.format = FORMAT_NONE;
        return read_command.run(&silent);
    }
    recording r = {0};
    outcome result = record_frames(given, &r);
    free(r.frames);
    input_close(&r.input);
    return result;
}

const command record_command = {
    .name = "record",
    .usage = "SOURCE... --output FILE [--model FILE] [OPTION...]",
    .brief = "write a source's frames to a recording",
    .description = "Writes the frames, and with --model their answers, to an LZ4 file that any "
                   "command can use as a source. To record rewards too, give learn or serve "
                   "--record FILE; 'kenyon learn FILE' then replays the run.",
    .groups = GROUP_STREAM | GROUP_MODEL | GROUP_RECORD | GROUP_REPORT,
    .run = run_record,
};
