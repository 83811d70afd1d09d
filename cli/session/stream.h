/* What `learn` and `read` share: sources run through a model, with answers, progress and a report.
 * Start from {.given = ...}, call these in order, and close whatever the outcome. */
#ifndef KN_CLI_SESSION_STREAM_H
#define KN_CLI_SESSION_STREAM_H

#include "bench/stage_times.h"
#include "cli/output/printer.h"
#include "cli/output/progress.h"

typedef struct stream {
    const options *given;
    input input;
    kn_model *model;
    kn_device_starter *starter;
    kn_pipeline *pipeline;
    stage_times before; /* the workers' times as the pipeline opened */
    kn_server *server;  /* NULL unless the stages are linked by ZeroMQ */
    tally tally;
    printer *printer; /* NULL when no answers are printed */
    progress progress;
    bool shows_progress;
    uint64_t refreshed_at;
    uint64_t done; /* frames that a run which goes on may skip */
    bool stopped;  /* before the input's end, by a signal or because stdout failed */
} stream;

/* Only then does the lag apply, and can frames be answered whose rewards are still awaited. */
static inline bool learns_in_exact_mode(const kn_pipeline_settings *settings) {
    return settings->learn && !settings->live;
}

/* Whether the open pipeline lets early cells answer. */
bool stream_answers_early(const stream *s);

/* Refuses what can be refused before any work. */
outcome stream_plan(stream *s);

/* The part of that which a stream without a source needs too. */
outcome stream_check_outputs(const options *given);

/* Loads the bundled model for NULL, for --from bundled, and for that name where no file has it. */
outcome stream_load_file(stream *s, const char *path);

/* The same. A model that is to learn gets the lessons that a killed server left in its journal. */
outcome stream_load_model(stream *s, const char *path);

/* --model, as messages give it. */
const char *stream_model_title(const stream *s);

/* `sequence` keys `pen` and the shuffle, as in kn_source_settings. */
outcome stream_open_input(stream *s, const kn_network *network, uint64_t sequence);

/* Keeps other writers from --model. */
outcome stream_claim_model(const stream *s);

/* If --model cannot be written, the model goes to the folder for temporary files, and it fails. */
outcome stream_save_model(const stream *s);

/* Claims the model if it is to learn, and says what it runs on. */
outcome stream_open_pipeline(stream *s);

/* After DONE the model holds all that was learned, even if the stream stopped early. */
outcome stream_run(stream *s);

/* The closing report, how to go on after a stop, and the summary. */
outcome stream_conclude(const stream *s);

/* The files that tell of a run: the summary and the trace. */
outcome stream_write_outputs(const stream *s);

void stream_close(stream *s);

#endif
