/* Every option, in the order of the help. */
#include "cli/options/options.h"
#include "kenyon/picture.h"

#define FIELD(name) offsetof(options, name), sizeof(((options *)0)->name)
#define SWITCH(field, value) OPTION_SWITCH, FIELD(field), 0, value
#define NUMBER(field, least, most) OPTION_NUMBER, FIELD(field), least, most
#define CHOICE(field) OPTION_CHOICE, FIELD(field), 0, 0
#define SHARE(field) OPTION_SHARE, FIELD(field), 0, 0
#define SIDES(field) OPTION_SIDES, FIELD(field), 1, KN_MAX_PICTURE_SIDE
#define TEXT(field) OPTION_TEXT, FIELD(field), 0, 0
#define LIST(field) OPTION_LIST, FIELD(field), 0, 0

/* Far enough below 2^62, where the digits that `read pen` draws begin. */
#define MAX_FRAMES UINT64_C(1000000000000000000)
#define MAX_PASSES 1000000
#define MAX_SECONDS 1000000

const option option_table[] = {
    {"labels", "FILE", GROUP_LABELS, LIST(labels),
     "labels, as IDX, NumPy or text; the n-th goes with the n-th source (pen has its own)"},

    {"passes", "N", GROUP_STREAM, NUMBER(source.passes, 1, MAX_PASSES),
     "go through the sources N times (default 1)"},
    {"frames", "N", GROUP_STREAM, NUMBER(source.limit, 0, MAX_FRAMES), "stop after N frames"},
    {"skip", "N", GROUP_STREAM, NUMBER(source.skip, 0, MAX_FRAMES),
     "drop the first N frames, counted over all passes"},
    {"augment", NULL, GROUP_STREAM, SWITCH(source.augment, 1),
     "distort each frame at random, anew in every pass"},
    {"normalise", NULL, GROUP_STREAM, SWITCH(source.normalise, KN_NORMALISE_ALWAYS),
     "crop, scale and centre every frame as MNIST's were (default: only in read, and only frames "
     "of another size than the model's)"},
    {"array", "NAME", GROUP_STREAM | GROUP_INFO, TEXT(source.array),
     "the frames in an .npz file (default: those for training in learn, else those for tests)"},
    {"label-column", "auto|first|last", GROUP_STREAM | GROUP_INFO, CHOICE(source.label_column),
     "where a table's rows have their label"},
    {"raw-size", "WIDTHxHEIGHT", GROUP_STREAM | GROUP_INFO, SIDES(source.raw_width),
     "the files and pipes are raw video of this size"},
    {"raw-format", "NAME", GROUP_STREAM | GROUP_INFO, TEXT(source.raw_format),
     "its pixels, by FFmpeg's name, such as rgb24 or yuv420p (default gray)"},
    {"pace", NULL, GROUP_STREAM, SWITCH(source.pace, 1),
     "play a video file at its own speed, and drop what cannot be read in time"},
    {"reconnect", "SECONDS", GROUP_STREAM, NUMBER(pictures.reconnect, 0, MAX_SECONDS),
     "for how long a lost camera or stream is tried again (default 30)"},

    {"model", "FILE", GROUP_MODEL, TEXT(model),
     "the model file (default for read: the bundled model)"},

    {"from", "MODEL", GROUP_LEARNING | GROUP_SERVE, TEXT(from),
     "start from this model, or from 'bundled', and save the result as a new file at --model"},
    {"lag", "N", GROUP_LEARNING | GROUP_SERVE, NUMBER(pipeline.lag, 0, KN_MAX_LAG),
     "frames answered on the same weights; 0 learns each reward before the next answer (default: "
     "the model's; for a new one 1024 with the local rule, 0 with the paper's)"},
    {"teach", NULL, GROUP_LEARNING | GROUP_JUDGE, SWITCH(teach, 1),
     "tell the learner the true class, not only right or wrong"},
    {"classes", "A,B,C", GROUP_LEARNING | GROUP_SERVE, TEXT(classes),
     "the classes, among which every label must be (default: the labels)"},
    {"condition", "SOURCE", GROUP_LEARNING | GROUP_SERVE, TEXT(condition),
     "condition a new model's cells on this file, or on pen (default: the sources' first frames; "
     "for serve, pen)"},
    {"shuffle", NULL, GROUP_LEARNING, SWITCH(source.shuffle, KN_SHUFFLE_ALWAYS),
     "shuffle every pass (default: only files that are sorted by label)"},
    {"no-shuffle", NULL, GROUP_LEARNING, SWITCH(source.shuffle, KN_SHUFFLE_NEVER),
     "keep the files' order"},

    {"net", "local|paper", GROUP_NETWORK, CHOICE(net),
     "the network, which gives the settings below their defaults (default local)"},

    {"backend", "NAME", GROUP_PIPELINE, TEXT(pipeline.backend), "auto, scalar, cpu or cuda"},
    {"schedule", "NAME", GROUP_PIPELINE, TEXT(pipeline.schedule),
     "auto, lockstep, pipelined, queue or queue-follow; on the GPU also graph"},
    {"link", "NAME", GROUP_PIPELINE, TEXT(pipeline.link), "auto, ring or zmq"},
    {"kernels", "NAME", GROUP_PIPELINE, TEXT(pipeline.kernels),
     "auto or portable; on the CPU avx2 or avx512, on the GPU hopper"},
    {"batch", "N", GROUP_PIPELINE, NUMBER(pipeline.batch, 1, KN_MAX_BATCH), "frames in a buffer"},
    {"depth", "N", GROUP_PIPELINE, NUMBER(pipeline.depth, 1, KN_MAX_DEPTH), "buffers in flight"},
    {"threads", "N", GROUP_PIPELINE, NUMBER(pipeline.threads, 1, KN_MAX_THREADS),
     "threads that compute on the CPU"},
    {"output-on", "NAME", GROUP_PIPELINE, TEXT(pipeline.output),
     "auto, gpu or cpu: where the cuda back end scores and learns"},
    {"trace", "FILE", GROUP_PIPELINE, TEXT(trace), "write a timeline of the run, for Perfetto"},

    {"format", "text|csv|jsonl|none", GROUP_ANSWERS, CHOICE(format),
     "how answers go to stdout (default: text for read and send, none for learn)"},
    {"min-confidence", "P", GROUP_ANSWERS, SHARE(min_confidence),
     "below this confidence, from 0 to 1, the answer is 'unsure'; in a row of digits, ?"},
    {"annotate", "PATH", GROUP_ANNOTATE, TEXT(pictures.annotate),
     "write the picture with its boxes and answers to a .png or .jpg file, or each picture into a "
     "folder"},
    {"seen", "FILE", GROUP_SEEN, TEXT(pictures.seen),
     "write what the network saw, its first 1,000 frames, as one .png or .jpg picture"},

    STUDY_OPTION_ROWS,
    BENCH_OPTION_ROWS,

    {"subscribe", "ENDPOINT", GROUP_SERVE_INPUT, LIST(serve.subscribe),
     "also take frames from this publisher, such as imagezmq's; may be repeated"},
    {"exact", NULL, GROUP_SERVE, SWITCH(serve.exact, 1),
     "exact mode, as with --lag: every answer needs a reward (default: live mode)"},
    {"read-only", NULL, GROUP_SERVE, SWITCH(serve.read_only, 1),
     "answer only, and leave the model as it is"},
    {"latency", "MICROSECONDS", GROUP_SERVE_INPUT, NUMBER(serve.server.latency_us, 0, 1000000),
     "how long a frame may wait for others to share its batch, while the pipeline is busy "
     "(default 1000)"},
    {"max-pixels", "N", GROUP_SERVE_INPUT,
     NUMBER(serve.server.max_pixels, 1, KN_MAX_PICTURE_PIXELS),
     "the largest picture to search for digits (default 16777216)"},

    {"live", NULL, GROUP_REWARDS, SWITCH(pipeline.live, 1),
     "live mode: rewards may come late, out of order or never"},
    {"keep", "N", GROUP_REWARDS, NUMBER(pipeline.keep, 1, KN_MAX_KEEP),
     "in live mode, how many of the newest frames can be rewarded (default 131072)"},
    {"reward-deadline", "SECONDS", GROUP_REWARDS, NUMBER(serve.reward_deadline, 1, MAX_SECONDS),
     "how long to wait for an outside reward, once a judge has come (default 60)"},
    {"checkpoint", "SECONDS", GROUP_REWARDS, NUMBER(serve.checkpoint, 0, MAX_SECONDS),
     "save the model this often; 0 is only at the end (default: 60 for serve, 0 for learn)"},

    {"listen", "ENDPOINT", GROUP_SOCKETS, TEXT(serve.server.listen),
     "PORT (on loopback), HOST:PORT or ipc://PATH, for clients and judges (default for serve: "
     "5555)"},
    {"publish", "ENDPOINT", GROUP_SOCKETS, TEXT(serve.server.publish),
     "bind a lossy feed of the answers, for onlookers"},
    {"key", "FILE", GROUP_SOCKETS, TEXT(serve.server.key),
     "the server's NAME.key_secret, from keygen; turns CURVE on"},
    {"allow", "FILE", GROUP_SOCKETS, LIST(serve.allow),
     "the NAME.key of a client to let in; may be repeated"},
    {"insecure", NULL, GROUP_SOCKETS, SWITCH(serve.server.insecure, 1),
     "bind beyond loopback without keys; whoever can connect can poison the model"},
    {"clients", "N", GROUP_SOCKETS, NUMBER(serve.server.clients, 1, KN_MAX_CLIENTS),
     "connections served at once (default 256)"},

    {"connect", "ENDPOINT", GROUP_CLIENT, TEXT(serve.client.endpoint),
     "the server: PORT (on loopback), HOST:PORT or ipc://PATH (default 5555)"},
    {"key", "FILE", GROUP_CLIENT, TEXT(serve.client.key), "this client's NAME.key_secret"},
    {"server-key", "FILE", GROUP_CLIENT, TEXT(serve.client.server_key), "the server's NAME.key"},
    {"lz4", NULL, GROUP_CLIENT, SWITCH(serve.client.lz4, 1), "compress what is sent"},
    {"shuffle", NULL, GROUP_SEND, SWITCH(source.shuffle, KN_SHUFFLE_ALWAYS),
     "send every pass shuffled"},
    {"raw", NULL, GROUP_SEND, SWITCH(serve.client.raw, 1), "send pixels, not packed bits"},
    {"batch", "N", GROUP_SEND, NUMBER(pipeline.batch, 1, KN_MAX_RECORDS),
     "frames in a message, at most (default 1024)"},
    {"frames", "N", GROUP_JUDGE, NUMBER(source.limit, 0, MAX_FRAMES), "stop after N answers"},

    VIEW_OPTION_ROWS,

    {"record", "FILE", GROUP_RECORDING, TEXT(serve.server.record),
     "record the frames, answers and rewards; a learner's starting model goes to FILE.start"},
    {"output", "FILE", GROUP_RECORD, TEXT(serve.server.record), "the recording to write"},

    {"summary", "FILE", GROUP_REPORT, TEXT(summary),
     "write the run's figures as JSON; - is stdout"},
    {"quiet", NULL, GROUP_REPORT, SWITCH(quiet, 1), "only errors and warnings on stderr"},
    {0},
};
