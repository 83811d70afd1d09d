#include "net/server/verdicts.h"

#include <string.h>

#include "pipeline/core/internal.h"

/* A new connection may have an old one's descriptor, so it first catches up with who has come. */
static kn_connection *connection_of(kn_verdict_reader *self, kn_requester requester) {
    kn_router_watch(self->replies->router);
    return kn_router_connection(self->replies->router, requester.route);
}

kn_status kn_verdicts_name_connection(kn_verdict_reader *self, kn_requester requester,
                                      const json_t *request, kn_error *error) {
    const json_t *name = json_object_get(request, "name");
    uint32_t judge;
    if (!json_is_string(name)) /* which a client of release 0.1 was free to send */
        return KN_OK;
    KN_TRY(kn_pipeline_judge(self->pipeline, json_string_value(name), &judge, error));
    connection_of(self, requester)->judge = judge;
    return KN_OK;
}

kn_status kn_verdicts_begin(kn_verdict_reader *self, kn_requester requester, const json_t *request,
                            kn_error *error) {
    const json_t *name = json_object_get(request, "judge");
    uint32_t judge = kn_router_connection(self->replies->router, requester.route)->judge;
    *self->warning = '\0';
    if (!kn_pipeline_mode(self->pipeline)->learns)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "this server is read-only, and takes no rewards");
    if (json_is_string(name))
        KN_TRY(kn_pipeline_judge(self->pipeline, json_string_value(name), &judge, error));
    else if (judge != KN_UNNAMED_JUDGE)
        judge = connection_of(self, requester)->judge;
    self->bits =
        KN_FROM_JUDGE(judge) | (json_is_true(json_object_get(request, "amend")) ? KN_AMENDS : 0);
    return kn_pipeline_admit_judge(self->pipeline, judge, error);
}

static kn_status grade(kn_verdict_reader *self, const json_t *request, double value, bool is_cost,
                       uint32_t *verdict, kn_error *error) {
    const json_t *threshold = json_object_get(request, "threshold");
    if (threshold && !json_is_number(threshold))
        return KN_FAIL(error, KN_ERR_FORMAT, "a threshold must be a number");
    kn_grader *grader = &self->graders[self->bits / KN_FROM_JUDGE(1)];
    grader->threshold = threshold ? json_number_value(threshold) : self->settings->reward_threshold;
    grader->are_costs = is_cost;
    kn_reward reward;
    const char *warning = kn_grade(grader, &value, 1, &reward);
    *verdict = reward.verdict;
    if (warning)
        snprintf(self->warning, sizeof self->warning, "%s", warning);
    kn_log_warning(self->replies->log, warning);
    return KN_OK;
}

kn_status kn_read_verdict(kn_verdict_reader *self, const json_t *request, uint32_t *verdict,
                          kn_error *error) {
    const json_t *value = json_object_get(request, "reward");
    const json_t *cost = json_object_get(request, "cost");
    const char *text = json_string_value(value);
    if (json_is_number(value))
        return grade(self, request, json_number_value(value), self->settings->costs, verdict,
                     error);
    if (!value && json_is_number(cost))
        return grade(self, request, json_number_value(cost), true, verdict, error);
    if (json_is_boolean(value))
        *verdict = json_is_true(value) ? KN_RIGHT : KN_WRONG;
    else if (json_is_null(value) || (text && strcmp(text, "none") == 0))
        *verdict = KN_NONE;
    else
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "a reward needs \"reward\", as a number, true, false or null, or \"label\", "
                       "or \"cost\" as a number");
    return KN_OK;
}

kn_status kn_read_reading_reward(kn_verdict_reader *self, const json_t *request, const char **text,
                                 uint32_t *verdict, kn_error *error) {
    const json_t *label = json_object_get(request, "label");
    *text = json_string_value(label);
    *verdict = KN_LABEL;
    if (!label || json_is_null(label))
        return kn_read_verdict(self, request, verdict, error);
    if (!*text) /* as a JSON number, 007.50 would have lost its zeros */
        return KN_FAIL(error, KN_ERR_FORMAT, "a reading's label must be its text, as a string");
    return KN_OK;
}

void kn_verdicts_take_warning(kn_verdict_reader *self) {
    const char *warning = kn_pipeline_warning(self->pipeline);
    if (!warning)
        return;
    char line[sizeof self->warning + 16];
    snprintf(self->warning, sizeof self->warning, "%s", warning);
    snprintf(line, sizeof line, "warning: %s", self->warning);
    kn_log_say(self->replies->log, line);
}
