/* The reward stage as a client. */
#include <stdlib.h>

#include "base/sized.h"
#include "net/client/connection.h"
#include "net/client/label_files.h"
#include "pipeline/run/driver.h"

enum { CREDIT = 65536 };

typedef struct judge {
    kn_client *client;
    kn_judge_settings settings;
    kn_label_files *files;
    kn_judge_counts counts;
    uint64_t credit;     /* given to the server, and not yet used */
    uint64_t unanswered; /* messages of rewards */
    kn_bytes rewards;
    kn_warnings warnings;
} judge;

void kn_judge_defaults(kn_judge_settings *settings, size_t size) {
    kn_judge_settings defaults = {.limit = KN_ENDLESS};
    kn_settings_give(settings, size, &defaults, sizeof defaults);
}

static kn_status find_label(const judge *self, const kn_answer *answer, int32_t *label,
                            kn_error *error) {
    const kn_judge_settings *settings = &self->settings;
    if (self->files)
        return kn_label_files_find(self->files, answer->tag, label, error);
    *label = settings->labeller(settings->context, answer);
    if ((uint32_t)*label >= settings->label_count)
        *label = KN_NO_LABEL;
    return KN_OK;
}

static void match_classes(const judge *self, const kn_event *event, int32_t *label_of_class) {
    for (uint32_t class_index = 0; class_index < event->classes; class_index++) {
        label_of_class[class_index] = KN_NO_LABEL;
        for (uint32_t label = 0; label < self->settings.label_count; label++)
            if (strcmp(event->class_names[class_index], self->settings.labels[label]) == 0)
                label_of_class[class_index] = (int32_t)label;
    }
}

/* By labels, since the server's classes may be in another order, or lack the true one. */
static kn_reward judge_answer(judge *self, kn_answer answer, int32_t answered_label,
                              int32_t label) {
    answer.class_index = (uint32_t)answered_label;
    self->counts.labelled += label != KN_NO_LABEL;
    self->counts.correct += label != KN_NO_LABEL && label == answered_label;
    return kn_judge_by_class(answer, label, self->settings.teach);
}

static kn_status judge_delivery(judge *self, const kn_event *event, kn_error *error) {
    const kn_judge_settings *settings = &self->settings;
    int32_t label_of_class[KN_MAX_CLASSES];
    kn_reward *rewards =
        kn_bytes_extend(kn_bytes_reset(&self->rewards), event->count * sizeof *rewards);
    if (!rewards)
        return KN_FAIL_MEMORY(error, "the rewards");
    match_classes(self, event, label_of_class);
    for (size_t i = 0; i < event->count; i++) {
        const kn_answer *answer = &event->answers[i];
        int32_t label;
        KN_TRY(find_label(self, answer, &label, error));
        rewards[i] = judge_answer(self, *answer, label_of_class[answer->class_index], label);
    }
    self->counts.answers += event->count;
    self->credit -= KN_MIN(self->credit, event->count);
    if (self->client->info.mode == KN_MODE_READING)
        return KN_OK;
    self->unanswered++;
    return kn_client_reward(self->client, rewards, event->count, settings->labels,
                            settings->teach ? settings->label_count : 0, error);
}

/* In halves, so that it takes few messages; and never past the limit. */
static kn_status give_credit(judge *self, kn_error *error) {
    uint64_t wanted = KN_MIN(CREDIT, self->settings.limit - self->counts.answers);
    if (self->credit > CREDIT / 2 || self->credit >= wanted)
        return KN_OK;
    uint64_t more = wanted - self->credit;
    self->credit = wanted;
    return kn_client_judge(self->client, (uint32_t)more, 0, error);
}

static kn_status take_event(judge *self, const kn_event *event, kn_error *error) {
    kn_warn_once(&self->warnings, event->warning, self->settings.notice, self->settings.context);
    switch (event->kind) {
    case KN_EVENT_DELIVERY:
        return judge_delivery(self, event, error);
    case KN_EVENT_OUTCOMES:
        for (size_t i = 0; i < event->count; i++)
            self->counts.rewards[event->outcomes[i]]++;
        self->unanswered -= self->unanswered > 0;
        return KN_OK;
    case KN_EVENT_LOST:
        self->credit = self->unanswered = 0;
        return KN_OK;
    case KN_EVENT_ENDED:
        return KN_ENDED;
    default:
        return KN_OK;
    }
}

static kn_status judge_all(judge *self, kn_error *error) {
    kn_wait_hooks hooks = {self->settings.notice, NULL, self->settings.context};
    while (self->counts.answers < self->settings.limit || self->unanswered > 0) {
        kn_event event;
        KN_TRY(kn_client_await(self->client, hooks, error));
        KN_TRY(give_credit(self, error));
        kn_status status = kn_client_receive(self->client, &event, sizeof event, KN_FOREVER, error);
        if (status != KN_AGAIN)
            KN_TRY(status == KN_OK ? take_event(self, &event, error) : status);
    }
    return KN_OK;
}

static kn_status run_judge(judge *self, const kn_judge_settings *asked, kn_error *error) {
    kn_judge_settings *settings = &self->settings;
    kn_judge_defaults(settings, sizeof *settings);
    KN_TRY(kn_settings_take(settings, sizeof *settings, asked, error));
    if (!settings->labeller == !settings->file_count || settings->label_count > KN_MAX_CLASSES)
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "a judge needs either label files, or a labeller with up to %d labels",
                       KN_MAX_CLASSES);
    if (settings->file_count) {
        KN_TRY(kn_label_files_open(settings->files, settings->file_count, &self->files, error));
        if (*self->files->warning && settings->notice)
            settings->notice(settings->context, self->files->warning);
        settings->labels = self->files->names;
        settings->label_count = self->files->labels.count;
    }
    kn_status status = judge_all(self, error);
    return status == KN_ENDED ? KN_OK : status;
}

kn_status kn_judge(kn_client *client, const kn_judge_settings *settings, kn_judge_counts *counts,
                   size_t size, kn_error *error) {
    judge self = {.client = client};
    kn_status status = run_judge(&self, settings, error);
    if (counts)
        kn_sized_give(counts, size, &self.counts, sizeof self.counts);
    kn_label_files_close(self.files);
    kn_bytes_free(&self.rewards);
    return status;
}
