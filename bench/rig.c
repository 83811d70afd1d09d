#include "bench/rig.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/error.h"
#include "bench/stage_times.h"
#include "kenyon/server.h"

typedef struct stream {
    rig *rig;
    const flow *plan;
    flow_result *result;
    double started_at; /* written before the first submit, and read after the first poll */
    uint64_t sent;
} stream;

kn_status rig_open(rig *self, kn_model *model, const kn_pipeline_settings *settings,
                   kn_error *error) {
    rig_close(self);
    if (self->tuning)
        setenv(TUNING_VARIABLE, self->tuning, 1);
    kn_pipeline_settings wanted = *settings;
    KN_TRY(kn_workers_open(settings->threads, &self->workers, error));
    wanted.workers = self->workers;
    kn_status status = kn_pipeline_open(model, &wanted, &self->pipeline, error);
    KN_TRY(status == KN_ERR_ARGUMENT || status == KN_ERR_LIMIT ? KN_ERR_UNAVAILABLE : status);
    self->model = model;
    kn_model_network(model, &self->network, sizeof self->network);
    kn_pipeline_describe(self->pipeline, &self->settings, sizeof self->settings);
    return self->packed ? kn_packer_open(&self->network, &self->packer, error) : KN_OK;
}

void rig_close(rig *self) {
    if (self->pipeline)
        kn_pipeline_close(self->pipeline);
    if (self->packer)
        kn_packer_close(self->packer);
    kn_workers_close(self->workers);
    self->workers = NULL;
    self->pipeline = NULL;
    self->packer = NULL;
    self->acquired = 0;
    memset(self->held, 0, sizeof self->held);
}

static size_t next_slot(const rig *self) {
    return self->acquired % self->settings.depth;
}

static void put_frames(const rig *self, kn_buffer buffer, size_t place, size_t from, size_t count) {
    size_t pixels = self->data->pixels;
    const uint8_t *frames = self->data->frames + from * pixels;
    if (self->packed)
        kn_pack(self->packer, frames, count,
                buffer.frames + place * kn_packed_bytes(&self->network));
    else
        memcpy(buffer.frames + place * pixels, frames, count * pixels);
    for (size_t i = 0; i < count; i++)
        buffer.tags[place + i] = from + i;
}

/* Fills the buffer just reserved, going round the pass if need be. */
static void load(rig *self, kn_filler *filler, size_t first, size_t count, bool in_place) {
    const digits *data = self->data;
    size_t slot = next_slot(self);
    self->acquired++;
    filler->filled = count;
    if (in_place && self->held[slot].first == first && self->held[slot].count >= count)
        return;
    self->held[slot].first = first;
    self->held[slot].count = count;
    for (size_t done = 0; done < count;) {
        size_t from = (first + done) % data->count, run = KN_MIN(count - done, data->count - from);
        put_frames(self, filler->buffer, done, from, run);
        done += run;
    }
}

/* Ends with the first buffer next. */
kn_status rig_fill(rig *self, kn_error *error) {
    size_t depth = self->settings.depth, batch = self->settings.batch;
    for (size_t left = depth + (depth - next_slot(self)) % depth; left > 0; left--) {
        kn_filler filler = {.pipeline = self->pipeline};
        KN_TRY(kn_filler_reserve(&filler, self->packed, KN_FOREVER, error));
        load(self, &filler, next_slot(self) * batch, batch, true);
        filler.filled = 0;
        KN_TRY(kn_filler_submit(&filler, error));
    }
    return KN_OK;
}

static double due_time(const stream *s, uint64_t frame) {
    return s->started_at + (double)frame / s->plan->rate;
}

/* Like a pipe, a paced producer sends what has come, and does not wait to fill a buffer. */
static size_t frames_due(const stream *s, uint64_t sent, size_t most) {
    uint64_t due = (uint64_t)((timing_now() - s->started_at) * s->plan->rate) + 1;
    return due > sent ? KN_MIN(due - sent, most) : 1;
}

static void start_producing(stream *s) {
    /* Linux may otherwise wake a sleeper 50 microseconds late, which would count as latency. */
    prctl(PR_SET_TIMERSLACK, 1UL);
    s->started_at = timing_now();
}

static bool is_time_up(const stream *s) {
    return s->sent > 0 && s->plan->seconds > 0 && timing_now() - s->started_at >= s->plan->seconds;
}

static kn_status produce(void *context, kn_filler *filler, kn_error *error) {
    stream *s = context;
    rig *self = s->rig;
    const flow *plan = s->plan;
    if (s->sent == 0)
        start_producing(s);
    if (s->sent == plan->frames || is_time_up(s))
        return KN_ENDED;
    if (plan->rate > 0)
        timing_wait_until(due_time(s, s->sent), plan->spin);
    KN_TRY(kn_filler_reserve(filler, self->packed, KN_FOREVER, error));
    size_t capacity = filler->buffer.capacity, count = KN_MIN(capacity, plan->frames - s->sent);
    if (plan->rate > 0)
        count = frames_due(s, s->sent, count);
    bool repeats = plan->in_place && !self->settings.learn;
    load(self, filler, repeats ? next_slot(self) * capacity : s->sent, count, plan->in_place);
    s->sent += count;
    return kn_filler_submit(filler, error);
}

static void check_answers(rig *self, const kn_answer *answers, size_t count) {
    if (self->expected)
        self->differing += expected_check(self->expected, answers, count);
}

static kn_status reward(rig *self, const kn_answer *answers, size_t count, flow_result *result,
                        kn_error *error) {
    if (self->settings.learn) {
        for (size_t i = 0; i < count; i++) {
            uint64_t tag = answers[i].tag;
            int32_t truth = tag < self->data->count ? self->data->labels[tag] : KN_MAX_CLASSES;
            self->rewards[i] = kn_judge_by_class(answers[i], truth, false);
            result->right += self->rewards[i].verdict == KN_RIGHT;
        }
        KN_TRY(kn_pipeline_reward(self->pipeline, self->rewards, count, error));
    }
    /* A learner answers a frame differently each time round, so only the first round is checked. */
    size_t first_round = self->data->count - KN_MIN(result->frames, self->data->count);
    check_answers(self, answers, self->settings.learn ? KN_MIN(count, first_round) : count);
    result->frames += count;
    return KN_OK;
}

static void note_latencies(const stream *s, size_t count) {
    double time = timing_now();
    for (uint64_t frame = s->result->frames; count > 0; frame++, count--)
        s->plan->latencies[frame] = (float)(time - due_time(s, frame));
}

static kn_status judge(void *context, const kn_answer *answers, size_t count, kn_error *error) {
    stream *s = context;
    if (s->plan->latencies)
        note_latencies(s, count);
    return reward(s->rig, answers, count, s->result, error);
}

static double pipeline_seconds(const rig *self) {
    kn_statistics statistics;
    kn_pipeline_statistics(self->pipeline, &statistics, sizeof statistics);
    return statistics.seconds;
}

/* The pipeline's clock stops at the last answer, and a sync moves that to the last learning. */
static kn_status conclude(stream *s, kn_error *error) {
    double time = (double)s->rig->driver.ended_at / KN_SECOND, answered = pipeline_seconds(s->rig);
    s->result->seconds = time - s->started_at;
    if (s->plan->keep)
        KN_TRY(kn_pipeline_sync(s->rig->pipeline, error));
    s->result->tail = pipeline_seconds(s->rig) - answered;
    return KN_OK;
}

static void add_working(const rig *self, double sign, flow_result *result) {
    kn_stage_time time;
    for (uint32_t stage = 0; stage < STAGES; stage++)
        if (kn_pipeline_stage_time(self->pipeline, stage, &time) == KN_OK)
            result->working[stage] += sign * time.working;
}

kn_status rig_stream(rig *self, const flow *plan, flow_result *result, kn_error *error) {
    *result = (flow_result){0};
    add_working(self, -1, result);
    stream s = {.rig = self, .plan = plan, .result = result};
    kn_host_stages stages = {produce, judge, .context = &s, .idle_ms = KN_FOREVER};
    KN_TRY(kn_drive(&self->driver, self->pipeline, stages, error));
    KN_TRY(conclude(&s, error));
    add_working(self, 1, result);
    return kn_pipeline_revert(self->pipeline, error);
}

kn_status rig_single_frames(rig *self, float *times, size_t *count, double seconds,
                            kn_error *error) {
    flow_result result = {0};
    double end = timing_now() + seconds;
    do {
        kn_filler filler = {.pipeline = self->pipeline};
        kn_answer answer;
        size_t polled;
        KN_TRY(kn_filler_reserve(&filler, self->packed, KN_FOREVER, error));
        load(self, &filler, result.frames, 1, false);
        double start = timing_now();
        KN_TRY(kn_filler_submit(&filler, error));
        KN_TRY(kn_pipeline_poll(self->pipeline, &answer, 1, &polled, KN_FOREVER, error));
        times[result.frames] = (float)(timing_now() - start);
        KN_TRY(reward(self, &answer, polled, &result, error));
    } while (result.frames < *count && timing_now() < end);
    *count = result.frames;
    return kn_pipeline_revert(self->pipeline, error);
}

static kn_status observe(void *context, const kn_answer *answers, const kn_origin *origins,
                         size_t count, kn_error *error) {
    (void)error;
    stream *s = context;
    /* A source's tags start again with each part, and it may go on past the known frames. */
    for (size_t i = 0; i < count && s->result->frames + i < s->rig->data->count; i++) {
        kn_answer answer = answers[i];
        answer.tag = s->result->frames + i;
        check_answers(s->rig, &answer, 1);
    }
    for (size_t i = 0; s->rig->settings.learn && i < count; i++)
        s->result->right += (int32_t)answers[i].class_index == origins[i].label;
    s->result->frames += count;
    if (count > 0 && s->result->frames == s->plan->frames)
        s->result->seconds = pipeline_seconds(s->rig);
    return KN_OK;
}

static kn_status run_server(rig *self, kn_source *source, const kn_run_settings *run,
                            kn_error *error) {
    kn_server_settings settings;
    kn_server_defaults(&settings, sizeof settings);
    kn_server *server;
    KN_TRY(kn_server_open(self->model, self->pipeline, &settings, &server, error));
    kn_status status = kn_server_run_source(server, source, run, error);
    kn_server_close(server);
    return status;
}

/* The producer's stage with the most thread time since `before`. */
static const char *busiest_since(kn_workers *workers, const stage_times *before) {
    stage_times times = stage_times_of_workers(workers, before);
    const kn_worker_time *busiest = times.of;
    for (const kn_worker_time *each = times.of; each < times.of + KN_WORK_FORMAT; each++)
        if (each->thread_seconds > busiest->thread_seconds)
            busiest = each;
    return busiest->thread_seconds > 0 ? busiest->name : NULL;
}

kn_status rig_run_files(rig *self, file_run plan, flow_result *result, kn_error *error) {
    *result = (flow_result){0};
    stream s = {.rig = self, .plan = &(flow){.frames = plan.frames}, .result = result};
    kn_run_settings settings = {.size = sizeof settings, .observer = observe, .context = &s};
    stage_times before = stage_times_of_workers(self->workers, NULL);
    kn_source *source;
    double opened_at = timing_now();
    KN_TRY(plan.from_source
               ? digits_open_source(self->data, plan.frames, self->workers, &source, error)
               : digits_open_files(self->data, plan.frames, self->workers, &source, error));
    add_working(self, -1, result);
    double start = timing_now(), opening = plan.from_source ? start - opened_at : 0;
    kn_status status = plan.over_zmq ? run_server(self, source, &settings, error)
                                     : kn_run(self->pipeline, source, &settings, error);
    /* A new pipeline's own clock leaves out the sync's copying. A server takes a while to wind up,
     * so there the time stands that the observer took at the last answer. */
    if (!plan.over_zmq)
        result->seconds =
            opening + (self->settings.learn ? pipeline_seconds(self) : timing_now() - start);
    kn_source_close(source);
    KN_TRY(status);
    add_working(self, 1, result);
    result->working[KN_STAGE_PRODUCER] += opening;
    result->busiest_worker_stage = busiest_since(self->workers, &before);
    return self->settings.learn || plan.over_zmq ? KN_OK
                                                 : kn_pipeline_revert(self->pipeline, error);
}
