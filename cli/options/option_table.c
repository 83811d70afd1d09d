/* Every option, in the order of the help. */
#include "cli/options/options.h"
#include "kenyon/picture.h"

#define FIELD(name) offsetof(options, name), sizeof(((options *)0)->name)
#define SWITCH(field, value) OPTION_SWITCH, FIELD(field), 0, value
#define NUMBER(field, least, most) OPTION_NUMBER, FIELD(field), least, most
#define CHOICE(field) OPTION_CHOICE, FIELD(field), 0, 0
#define SHARE(field) OPTION_SHARE, FIELD(field), 0, 0
#define REAL(field, most) OPTION_REAL, FIELD(field), 0, most
#define SIGNED(field) OPTION_SIGNED, FIELD(field), 0, 0
#define SIDES(field) OPTION_SIDES, FIELD(field), 1, KN_MAX_PICTURE_SIDE
#define RANGE(field) OPTION_RANGE, FIELD(field), 0, 0
#define TEXT(field) OPTION_TEXT, FIELD(field), 0, 0
#define LIST(field) OPTION_LIST, FIELD(field), 0, 0

/* Far enough below 2^62, where the digits that `read pen` draws begin. */
#define MAX_FRAMES UINT64_C(1000000000000000000)
#define MAX_PASSES 1000000
#define MAX_SECONDS 1000000

const option option_table[] = {
    {"labels", "FILE", GROUP_LABELS, LIST(labels),
     "the true labels, as IDX, NumPy or text, or a table of file,text with each picture's number; "
     "give one for each source, in order (pen has its own)"},

    {"passes", "N", GROUP_STREAM, NUMBER(source.passes, 1, MAX_PASSES),
     "read the sources N times, as epochs (default 1)"},
    {"frames", "N", GROUP_STREAM, NUMBER(source.limit, 0, MAX_FRAMES), "stop after N frames"},
    {"skip", "N", GROUP_STREAM, NUMBER(source.skip, 0, MAX_FRAMES),
     "skip the first N frames, counted over all passes"},
    {"augment", NULL, GROUP_STREAM, SWITCH(source.augment, 1),
     "data augmentation: distort each frame at random, differently in every pass"},
    {"normalise", NULL, GROUP_STREAM, SWITCH(source.normalise, KN_NORMALISE_ALWAYS),
     "crop, scale and centre every frame as in MNIST (default: only in read, and only if the frame "
     "size differs from the model's)"},
    {"ink", "auto|light|dark", GROUP_STREAM | GROUP_INFO, CHOICE(source.ink),
     "the ink in data files: dark frames are inverted, light ones are not (default: detected for "
     "each frame, if the model is known to expect light ink)"},
    {"value-range", "LOW,HIGH", GROUP_STREAM | GROUP_INFO, RANGE(source.value_low),
     "the pixel values of black and white in data files (default: inferred for each frame)"},
    {"transpose", NULL, GROUP_STREAM | GROUP_INFO, SWITCH(source.transpose, KN_TRANSPOSE_YES),
     "swap each frame's rows and columns, as EMNIST needs"},
    {"no-transpose", NULL, GROUP_STREAM | GROUP_INFO, SWITCH(source.transpose, KN_TRANSPOSE_NO),
     "do not warn if the frames look transposed"},
    {"array", "NAME", GROUP_STREAM | GROUP_INFO, TEXT(source.array),
     "the array of frames in an .npz file (default: the training set in learn, otherwise the test "
     "set)"},
    {"label-column", "auto|first|last", GROUP_STREAM | GROUP_INFO, CHOICE(source.label_column),
     "which column of a table holds the label"},
    {"raw-size", "WIDTHxHEIGHT", GROUP_STREAM | GROUP_INFO, SIDES(source.raw_width),
     "read files and pipes as raw video of this size"},
    {"raw-format", "NAME", GROUP_STREAM | GROUP_INFO, TEXT(source.raw_format),
     "the pixel format of raw video, by FFmpeg's name, such as rgb24 or yuv420p (default gray)"},
    {"pace", NULL, GROUP_STREAM, SWITCH(source.pace, 1),
     "play a video file at its own speed, like a camera, and drop pictures that cannot be read in "
     "time"},
    {"pages", NULL, GROUP_STREAM, SWITCH(pictures.pages, 1),
     "treat the pictures in a pipe or video as separate pages, without voting across them"},
    {"reconnect", "SECONDS", GROUP_STREAM, NUMBER(pictures.reconnect, 0, MAX_SECONDS),
     "how long to keep retrying a lost camera or stream (default 30)"},
    {"camera-size", "WIDTHxHEIGHT", GROUP_STREAM | GROUP_INFO, SIDES(source.camera_width),
     "ask a V4L2 camera for this size (default: its current setting)"},
    {"camera-format", "NAME", GROUP_STREAM | GROUP_INFO, TEXT(source.camera_format),
     "ask a V4L2 camera for this format, such as mjpeg or yuyv422"},
    {"camera-rate", "RATE", GROUP_STREAM | GROUP_INFO, TEXT(source.camera_rate),
     "ask a V4L2 camera for this many pictures a second, such as 30 or 7.5"},
    {"tls-verify", NULL, GROUP_STREAM | GROUP_INFO, SWITCH(source.tls_check, KN_TLS_VERIFY),
     "reject an https or rtsps source whose certificate is not valid (default: warn that it is not "
     "checked)"},
    {"tls-ca", "FILE", GROUP_STREAM | GROUP_INFO, TEXT(source.tls_ca),
     "verify certificates against the authorities in this PEM file, instead of the system's"},
    {"no-tls-verify", NULL, GROUP_STREAM | GROUP_INFO, SWITCH(source.tls_check, KN_TLS_NO_VERIFY),
     "do not verify certificates, and do not warn"},

    {"model", "FILE", GROUP_MODEL, TEXT(model),
     "the model file (default for read: the bundled model)"},

    {"from", "MODEL", GROUP_LEARNING | GROUP_SERVE, TEXT(from),
     "start from this model, or from 'bundled' or 'bundled-0.1', and save the result as a new file "
     "at --model"},
    {"lag", "N", GROUP_LEARNING | GROUP_SERVE, NUMBER(pipeline.lag, 0, KN_MAX_LAG),
     "exact mode: how many frames are answered between weight updates; 0 learns each reward before "
     "the next answer (default: the model's; for a new model 1024, or 0 with the paper rule)"},
    {"teach", NULL, GROUP_LEARNING | GROUP_JUDGE, SWITCH(teach, 1),
     "train on the true label, not only on right or wrong"},
    {"classes", "A,B,C", GROUP_LEARNING | GROUP_SERVE, TEXT(classes),
     "the model's classes, which must include every label (default: the labels found)"},
    {"condition", "SOURCE", GROUP_LEARNING | GROUP_SERVE, TEXT(condition),
     "build a new model's cells from the frames of this file, or of pen (default: the sources' "
     "first frames; for serve, pen)"},
    {"shuffle", NULL, GROUP_LEARNING, SWITCH(source.shuffle, KN_SHUFFLE_ALWAYS),
     "shuffle every pass (default: only files that are sorted by label)"},
    {"no-shuffle", NULL, GROUP_LEARNING, SWITCH(source.shuffle, KN_SHUFFLE_NEVER),
     "keep the files' order; an edge model then stores and replays frames"},
    {"until", "TIME", GROUP_LEARNING, TEXT(rewards.until),
     "replay a recording only up to this time, such as 2026-03-01T14:30"},

    {"net", "local|paper|edge", GROUP_NETWORK, CHOICE(net),
     "the kind of network, which sets the defaults below; edge is the most accurate (default "
     "local)"},

    {"backend", "NAME", GROUP_PIPELINE, TEXT(pipeline.backend),
     "auto, scalar, cpu or cuda: where to compute; scalar is the plain C reference"},
    {"schedule", "NAME", GROUP_PIPELINE, TEXT(pipeline.schedule),
     "auto, lockstep, pipelined, queue or queue-follow; on the GPU also graph"},
    {"link", "NAME", GROUP_PIPELINE, TEXT(pipeline.link),
     "auto, ring or zmq: pass frames between stages in a ring buffer, or over ZeroMQ"},
    {"kernels", "NAME", GROUP_PIPELINE, TEXT(pipeline.kernels),
     "auto or portable; on the CPU avx2 or avx512, on the GPU hopper"},
    {"batch", "N", GROUP_PIPELINE, NUMBER(pipeline.batch, 1, KN_MAX_BATCH), "frames per batch"},
    {"depth", "N", GROUP_PIPELINE, NUMBER(pipeline.depth, 1, KN_MAX_DEPTH), "batches in flight"},
    {"threads", "N", GROUP_PIPELINE | GROUP_STREAM | GROUP_INFO,
     NUMBER(pipeline.threads, 1, KN_MAX_THREADS),
     "the size of each of two thread pools: one for input and output, one for CPU compute "
     "(default: all cores)"},
    {"device", "N", GROUP_PIPELINE | GROUP_BENCH, NUMBER(device, 0, KN_MAX_CARDS - 1),
     "run on this GPU, by its CUDA device number"},
    {"output-on", "NAME", GROUP_PIPELINE, TEXT(pipeline.output),
     "auto, gpu or cpu: where the cuda back end scores and learns"},
    {"no-early", NULL, GROUP_PIPELINE, SWITCH(no_early, 1),
     "turn early answers off: always evaluate the main cells, even when the early cells are "
     "confident"},
    {"trace", "FILE", GROUP_PIPELINE, TEXT(trace), "write a timeline of the run, for Perfetto"},

    {"format", "text|csv|jsonl|none", GROUP_ANSWERS, CHOICE(format),
     "the format of the answers on stdout (default: text for read and send, none for learn)"},
    {"min-confidence", "P", GROUP_ANSWERS, SHARE(min_confidence),
     "print an answer below this confidence (0 to 1) as 'unsure', or as ? within a number"},
    {"top", "K", GROUP_TOP, NUMBER(top, 1, KN_MAX_CLASSES),
     "also give each digit's K likeliest classes, with their probabilities (default format: csv)"},
    {"readings", NULL, GROUP_ANSWERS, SWITCH(pictures.readings, 1),
     "print a record for each number in a picture, instead of each digit (default format: csv)"},
    {"pattern", "PATTERN", GROUP_NUMBERS, TEXT(source.pattern),
     "the format of the number in each picture, such as '#####.###': # is a digit, ? an optional "
     "digit, * any number and ~ an optional minus sign; other characters are copied to the "
     "reading"},
    {"field", "NAME=X,Y,W,H[:PATTERN]", GROUP_NUMBERS, LIST(pictures.fields),
     "read one number in this box, or within four corners X,Y clockwise from the top left; may be "
     "repeated, and the rest of the picture is ignored"},
    {"reference", "PICTURE", GROUP_NUMBERS, TEXT(pictures.reference),
     "the picture in which the fields were measured; it is used to locate them when the page or "
     "camera has moved"},
    {"config", "FILE", GROUP_NUMBERS, TEXT(config),
     "take the fields and the reference from this YAML file"},
    {"camera", "NAME", GROUP_NUMBERS, TEXT(pictures.camera),
     "with --config, use this camera's fields, if the file has several"},
    {"settle", "SECONDS", GROUP_ANSWERS, REAL(pictures.settling.seconds, MAX_SECONDS),
     "how long a video must show a reading before it is printed (default 0.2)"},
    {"range", "LOW,HIGH", GROUP_ANSWERS, RANGE(pictures.settling.low),
     "in video, flag a reading outside this range as implausible"},
    {"never-falls", NULL, GROUP_ANSWERS, SWITCH(pictures.never_falls, 1),
     "in video, flag a reading that is lower than the last as implausible"},
    {"max-rate", "RATE", GROUP_ANSWERS, REAL(pictures.settling.max_rate, MAX_FRAMES),
     "in video, flag a reading that changes by more than this per second as implausible"},
    {"recover", "SECONDS", GROUP_ANSWERS, REAL(pictures.settling.recover_seconds, MAX_SECONDS),
     "accept readings that have contradicted the last plausible one for this long (default 60)"},
    {"annotate", "PATH", GROUP_ANNOTATE, TEXT(pictures.annotate),
     "write the picture with its boxes and answers to a .png or .jpg file, or each picture into a "
     "folder"},
    {"seen", "FILE", GROUP_SEEN, TEXT(pictures.seen),
     "write the first 1,000 frames, as the network saw them, to one .png or .jpg picture"},

    {"output", "FILE", GROUP_PRUNE, TEXT(prune.output),
     "the file for the pruned model; it must not exist yet"},
    {"cells", "N", GROUP_PRUNE, NUMBER(prune.cells, 1, KN_MAX_CELLS),
     "the main cells to keep (default: a quarter of them)"},
    {"early-cells", "N", GROUP_PRUNE, NUMBER(prune.early_cells, 0, KN_MAX_CELLS),
     "additional cells for early answers: 0, or a multiple of 512 (default: 1024 if at least 4096 "
     "are kept, else 0)"},

    {"part", "LIST", GROUP_STUDY, TEXT(study.experiments),
     "the study's parts to run (default: all)"},
    {"size", "LIST", GROUP_STUDY, TEXT(study.sizes),
     "problem sizes, in the study's unit: hypercolumns, values, neurons or hunters (default: the "
     "study's own)"},
    {"backend", "LIST", GROUP_STUDY, TEXT(study.backends),
     "scalar (the serial reference), cpu or cuda (default: all that are available)"},
    {"schedule", "LIST", GROUP_STUDY, TEXT(study.schedules),
     "lockstep, graph, pipelined, queue or queue-follow (default: all)"},
    {"blocks", "LIST", GROUP_STUDY, TEXT(study.blocks),
     "the persistent kernel's blocks per SM, where a study sweeps them"},
    {"threads", "N", GROUP_STUDY, NUMBER(study.threads, 1, KN_MAX_THREADS),
     "threads that compute on the CPU (default: all cores)"},
    {"data", "FOLDER", GROUP_STUDY, TEXT(study.data),
     "MNIST's four files, for cortex, feedforward and mlp to learn from (default: synthetic "
     "digits)"},
    {"epochs", "N", GROUP_STUDY, NUMBER(study.epochs, 1, 1000), "passes over the training data"},
    {"seed", "N", GROUP_STUDY, NUMBER(study.seed, 0, UINT64_MAX),
     "the random seed for weights and maps (default 0)"},
    {"picture", "FILE", GROUP_STUDY, TEXT(study.picture),
     "an SVG file for the animated map of hunters"},
    {"seconds", "S", GROUP_STUDY, TEXT(tables.seconds),
     "time each row for this long (default: until the noise is small, up to 0.1)"},

    {"sweep", "LIST", GROUP_BENCH, TEXT(bench.sweeps),
     "schedules (default), costs, rate, depth, lag, threads, cells, memory, paths, binarize, "
     "output, blocks, copy, fusion, early, link, paper or all"},
    {"net", "LIST", GROUP_BENCH, TEXT(bench.lists[AXIS_NET]),
     "local (default), paper, edge, or bundled for the bundled model"},
    {"task", "LIST", GROUP_BENCH, TEXT(bench.lists[AXIS_TASK]), "read (default) or learn"},
    {"early", "LIST", GROUP_BENCH, TEXT(bench.lists[AXIS_EARLY]),
     "on (default) or off: early answers, for a model that has early cells"},
    {"backend", "LIST", GROUP_BENCH, TEXT(bench.lists[AXIS_BACKEND]),
     "scalar, cpu, cuda or auto (default: the best available)"},
    {"schedule", "LIST", GROUP_BENCH, TEXT(bench.lists[AXIS_SCHEDULE]),
     "schedules, or auto (default: all)"},
    {"kernels", "LIST", GROUP_BENCH, TEXT(bench.lists[AXIS_KERNELS]),
     "auto (default), portable, avx2, avx512 or hopper"},
    {"output-on", "LIST", GROUP_BENCH, TEXT(bench.lists[AXIS_OUTPUT]),
     "gpu or cpu: where the cuda back end scores and learns"},
    {"batch", "LIST", GROUP_BENCH, TEXT(bench.lists[AXIS_BATCH]), "frames per batch, or auto"},
    {"depth", "LIST", GROUP_BENCH, TEXT(bench.lists[AXIS_DEPTH]), "batches in flight, or auto"},
    {"lag", "LIST", GROUP_BENCH, TEXT(bench.lists[AXIS_LAG]),
     "frames answered between weight updates when learning, or auto"},
    {"threads", "LIST", GROUP_BENCH, TEXT(bench.lists[AXIS_THREADS]),
     "threads that compute on the CPU, or auto"},
    {"cells", "LIST", GROUP_BENCH, TEXT(bench.lists[AXIS_CELLS]), "cells in the network, or auto"},
    {"memory", "LIST", GROUP_BENCH, TEXT(bench.lists[AXIS_MEMORY]),
     "where frames start: pinned (default), pageable, file, or source, which times reading the "
     "whole SOURCE too"},
    {"input", "LIST", GROUP_BENCH, TEXT(bench.lists[AXIS_INPUT]),
     "bytes (default), or packed: the producer binarizes"},
    {"link", "LIST", GROUP_BENCH, TEXT(bench.lists[AXIS_LINK]),
     "ring (default) or zmq, which reads from a file"},
    {"tuning", "LIST", GROUP_BENCH, TEXT(bench.lists[AXIS_TUNING]),
     "values of KENYON_CUDA_TUNING, or auto, with ; between them"},
    {"rate", "LIST", GROUP_BENCH, TEXT(bench.lists[AXIS_RATE]),
     "the offered load, in frames per second, while latency is measured"},
    {"seconds", "S", GROUP_BENCH, TEXT(tables.seconds),
     "time each row for this long in all (default 1)"},
    {"rounds", "N", GROUP_BENCH, NUMBER(bench.rounds, 2, BENCH_MOST_ROUNDS),
     "split that time into N samples, which the rows take in turns (default 10)"},
    {"frames", "N", GROUP_BENCH, NUMBER(bench.frames, 1, BENCH_MOST_FRAMES),
     "frames in a pass (default 60,000, and fewer for slow rows)"},
    {"check", "N", GROUP_BENCH, NUMBER(bench.checked, 1, BENCH_MOST_FRAMES),
     "frames to check against the scalar back end (default: about half a second's worth)"},
    {"no-latency", NULL, GROUP_BENCH, SWITCH(bench.no_latency, 1), "measure throughput only"},
    {"costs", NULL, GROUP_BENCH, SWITCH(bench.costs, 1), "also trace where each row's time went"},
    {"compare", NULL, GROUP_BENCH, SWITCH(bench.compare, 1),
     "measure nothing, and show what changed beyond noise between two --summary files, which "
     "take the place of SOURCE"},
    {"format", "text|csv|jsonl|none", GROUP_TABLES, CHOICE(tables.format),
     "the format of the rows on stdout (default text)"},
    {"csv", "FILE", GROUP_TABLES, TEXT(tables.csv), "write the rows as CSV"},
    {"html", "FILE", GROUP_TABLES, TEXT(tables.html), "write a page with tables and plots"},

    {"config", "FILE", GROUP_SITE, TEXT(config),
     "watch the cameras in this YAML file, and report their fields' readings; SIGHUP reloads it"},
    {"port", "N", GROUP_SITE, NUMBER(view.port, 0, UINT16_MAX),
     "with --config, the web page's port on 127.0.0.1; 0 is any free one (default: 8555 if that is "
     "free)"},
    {"subscribe", "ENDPOINT", GROUP_SERVE_INPUT, LIST(serve.subscribe),
     "also take frames from this publisher, such as imagezmq's; may be repeated"},
    {"exact", NULL, GROUP_SERVE, SWITCH(serve.exact, 1),
     "exact mode, as with --lag: every answer needs a reward (default: live mode)"},
    {"read-only", NULL, GROUP_SERVE, SWITCH(serve.read_only, 1),
     "inference only: take no rewards, and never change the model"},
    {"latency", "MICROSECONDS", GROUP_SERVE_INPUT, NUMBER(serve.server.latency_us, 0, 1000000),
     "how long a busy pipeline waits to fill a batch (default 1000)"},
    {"max-pixels", "N", GROUP_SERVE_INPUT,
     NUMBER(serve.server.max_pixels, 1, KN_MAX_PICTURE_PIXELS),
     "the largest picture, in pixels, to search for digits (default 16777216)"},

    {"live", NULL, GROUP_REWARDS, SWITCH(pipeline.live, 1),
     "live mode: rewards may come late, out of order or never"},
    {"keep", "N", GROUP_REWARDS, NUMBER(pipeline.keep, 1, KN_MAX_KEEP),
     "in live mode, how many of the newest frames can be rewarded (default 131072)"},
    {"reward-deadline", "SECONDS", GROUP_REWARDS, NUMBER(serve.reward_deadline, 1, MAX_SECONDS),
     "how long to wait for an external reward, once a judge has attached (default 60)"},
    {"checkpoint", "SECONDS", GROUP_REWARDS, NUMBER(serve.checkpoint, 0, MAX_SECONDS),
     "save the model this often; 0 saves only at the end (default: 60 for serve and with --listen, "
     "else 0)"},
    {"keep-checkpoints", "N", GROUP_REWARDS, NUMBER(rewards.checkpoints, 0, KN_MAX_CHECKPOINTS),
     "keep this many earlier versions of the model, for 'kenyon rollback' (default: 10 for serve "
     "and with --listen, else 0)"},
    {"default-reward", "none|right|wrong", GROUP_REWARDS, CHOICE(rewards.default_reward),
     "the verdict for an answer that gets no reward within --reward-wait"},
    {"reward-wait", "SECONDS", GROUP_REWARDS, REAL(rewards.wait, MAX_SECONDS),
     "how long an answer waits before it gets --default-reward (default 10)"},
    {"reward-threshold", "X", GROUP_REWARDS, SIGNED(serve.server.reward_threshold),
     "a numeric reward over this counts as right (default 0)"},
    {"costs", NULL, GROUP_REWARDS, SWITCH(serve.server.costs, 1),
     "numeric rewards are costs: one under --reward-threshold counts as right"},
    {"reward-noise", "P", GROUP_REWARDS, SHARE(pipeline.reward_noise),
     "the fraction of verdicts that are mistaken, up to 0.5; 'wrong' is then ignored for an answer "
     "whose confidence is over 1 - P (default 0)"},
    {"stored-frames", "N", GROUP_REWARDS, NUMBER(pipeline.stored_frames, 0, KN_MAX_STORED_FRAMES),
     "the replay buffer: keep this many rewarded frames per class in the model file, and replay "
     "them to prevent forgetting (default: 512 for edge in live mode or with --no-shuffle, else "
     "0)"},
    {"explore", NULL, GROUP_REWARDS, SWITCH(pipeline.explore, 1),
     "after wrong answers, try the classes that have had few rewards (default for edge)"},
    {"no-explore", NULL, GROUP_REWARDS, SWITCH(rewards.no_explore, 1), "turn --explore off"},
    {"judge-guard", "warn|act|off", GROUP_REWARDS, CHOICE(rewards.guard),
     "in live mode, what to do when a judge's rewards make the model forget: warn, or block the "
     "judge and roll back to the last good weights (default: act with --config, else warn)"},
    {"no-journal", NULL, GROUP_REWARDS | GROUP_VIEW, SWITCH(serve.server.no_journal, 1),
     "keep no journal, so that a crash loses the rewards since the last save"},

    {"listen", "ENDPOINT", GROUP_SOCKETS, TEXT(serve.server.listen),
     "listen for clients and judges on PORT (loopback), HOST:PORT or ipc://PATH (default for "
     "serve: 5555)"},
    {"publish", "ENDPOINT", GROUP_SOCKETS, TEXT(serve.server.publish),
     "publish the answers on this endpoint; a slow subscriber loses some"},
    {"key", "FILE", GROUP_SOCKETS, TEXT(serve.server.key),
     "the server's NAME.key_secret, from keygen; turns on CURVE encryption"},
    {"allow", "FILE", GROUP_SOCKETS, LIST(serve.allow),
     "the NAME.key of a client that may connect; may be repeated"},
    {"insecure", NULL, GROUP_SOCKETS, SWITCH(serve.server.insecure, 1),
     "bind beyond loopback without keys; anyone who can connect can poison the model"},
    {"clients", "N", GROUP_SOCKETS, NUMBER(serve.server.clients, 1, KN_MAX_CLIENTS),
     "connections served at once (default 256)"},
    {"queue-memory", "MIB", GROUP_SOCKETS, NUMBER(serve.server.queue_mib, 1, KN_MAX_QUEUE_MIB),
     "the memory limit of each server queue (default 256)"},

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
    {"name", "NAME", GROUP_JUDGE, TEXT(serve.client.name),
     "this judge's name, for the server's statistics and its guard"},
    {"unsure-below", "P", GROUP_JUDGE, SHARE(serve.client.unsure_below),
     "judge only the answers whose confidence is below this"},

    {"model", "FILE", GROUP_TARGET, TEXT(model), "the model file, if no server is using it"},
    {"connect", "ENDPOINT", GROUP_TARGET, TEXT(view.connect),
     "a running server, instead of a file"},
    {"key", "FILE", GROUP_TARGET, TEXT(serve.client.key),
     "with --connect: this client's NAME.key_secret"},
    {"server-key", "FILE", GROUP_TARGET, TEXT(serve.client.server_key), "the server's NAME.key"},
    {"remove-class", "NAME", GROUP_EDIT, LIST(edit.removed), "remove this class; may be repeated"},
    {"rename-class", "NAME", GROUP_EDIT, TEXT(edit.renamed), "give this class the name in --to"},
    {"to", "NAME", GROUP_EDIT, TEXT(edit.new_name), "the new name for --rename-class"},
    {"strip-frames", NULL, GROUP_EDIT, SWITCH(edit.strips_frames, 1),
     "drop the stored frames (the replay buffer), so that the file holds no pictures"},
    {"relearn", NULL, GROUP_EDIT, SWITCH(edit.relearns, 1),
     "use when the labels have really changed: stop replaying and guarding the old ones, and "
     "unblock every judge"},
    {"trust", "JUDGE", GROUP_EDIT, TEXT(edit.trusted),
     "with --connect: unblock this judge, which the guard has blocked"},

    {"port", "N", GROUP_VIEW, NUMBER(view.port, 0, UINT16_MAX),
     "the page's port on 127.0.0.1; 0 is any free one (default: 8555 if that is free)"},
    {"model", "FILE", GROUP_VIEW, TEXT(model),
     "continue training this model, or create it from the bundled one (default: a new file named "
     "taught-*.kenyon, once there is something to save)"},
    {"from", "MODEL", GROUP_VIEW, TEXT(from), "start from a copy of this model instead"},
    {"checkpoint", "SECONDS", GROUP_VIEW, NUMBER(serve.checkpoint, 0, MAX_SECONDS),
     "save what was taught this often; 0 saves only on request and at the end (default 10)"},
    {"connect", "ENDPOINT", GROUP_VIEW, TEXT(view.connect),
     "attach to a running 'serve' or 'learn --listen', which keeps its own model"},
    {"key", "FILE", GROUP_VIEW, TEXT(serve.client.key),
     "with --connect: this client's NAME.key_secret"},
    {"server-key", "FILE", GROUP_VIEW, TEXT(serve.client.server_key), "the server's NAME.key"},

    {"record", "FILE", GROUP_RECORDING, TEXT(serve.server.record),
     "record the frames, answers and rewards; when learning, the starting model is saved to "
     "FILE.start"},
    {"output", "FILE", GROUP_RECORD, TEXT(serve.server.record), "the recording to write"},

    {"summary", "FILE", GROUP_REPORT, TEXT(summary),
     "write the run's statistics as JSON; - is stdout"},
    {"quiet", NULL, GROUP_REPORT, SWITCH(quiet, 1), "print only errors and warnings on stderr"},
    {0},
};
