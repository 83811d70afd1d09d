#include "net/server/edits.h"

#include <string.h>

#include "kenyon/checkpoints.h"
#include "net/server/savers.h"
#include "net/server/server.h"

static kn_status read_text(const json_t *request, const char *key, const char **text,
                           kn_error *error) {
    if (!(*text = json_string_value(json_object_get(request, key))))
        return KN_FAIL(error, KN_ERR_FORMAT, "this operation needs \"%s\", a string", key);
    return KN_OK;
}

/* --- Going on from another model --- */

/* Replies are written from the classes' numbers, so none may be owed when those change. */
static kn_status answer_all(kn_server *server, kn_error *error) {
    while (server->intake.oldest) {
        KN_TRY(kn_intake_admit(&server->intake, error));
        KN_TRY(kn_intake_flush(&server->intake, error));
        KN_TRY(kn_server_collect(server, KN_FOREVER, error));
    }
    return KN_OK;
}

static kn_status go_on_from(kn_server *server, const kn_model *model, kn_error *error) {
    bool changes_classes = !kn_pipeline_classes_lead(server->pipeline, model);
    if (changes_classes && server->source)
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "this server reads a source of its own, so classes can be added, but not "
                       "removed or renamed");
    if (changes_classes)
        KN_TRY(answer_all(server, error));
    KN_TRY(kn_pipeline_restore(server->pipeline, model, error));
    server->checkpointer.keeps_next = true;
    if (changes_classes) {
        server->history.first_current = kn_pipeline_first_current(server->pipeline);
        kn_answer_writer_close(&server->writer);
        kn_rewards_forget_classes(&server->rewards);
    }
    return kn_answer_writer_refresh(&server->writer, error);
}

/* So that the change can itself be rolled back. */
static kn_status save_first(kn_server *server, kn_error *error) {
    kn_checkpointer *checkpointer = &server->checkpointer;
    if (!checkpointer->path || !checkpointer->most_dated)
        return KN_OK;
    kn_server_finish_saves(server);
    checkpointer->keeps_next = true;
    return kn_checkpointer_unsaved(checkpointer) ? kn_checkpointer_save(checkpointer, error)
                                                 : KN_OK;
}

/* Takes the model over, after `status` for whatever made it. */
static kn_status conclude(kn_server *server, kn_model *model, kn_status status, json_t **reply,
                          kn_error *error) {
    if (status == KN_OK)
        status = save_first(server, error);
    if (status == KN_OK)
        status = go_on_from(server, model, error);
    if (status == KN_OK)
        *reply = json_pack("{ss}", "status", "done");
    kn_model_free(model);
    return status;
}

/* --- Undo --- */

/* Going back would undo the others' rewards too. */
size_t kn_undo_depth(kn_server *server) {
    kn_undo_stack *stack = &server->undo;
    while (stack->count > 0 && stack->changes != kn_pipeline_changes(server->pipeline))
        kn_model_free(stack->models[--stack->count]);
    return stack->count;
}

kn_status kn_undo_prepare(kn_server *server, kn_model **before, kn_error *error) {
    *before = NULL;
    if (!server->used->live)
        return KN_OK;
    kn_undo_depth(server);
    server->undo.changes = kn_pipeline_changes(server->pipeline);
    return kn_pipeline_snapshot(server->pipeline, before, error);
}

void kn_undo_push(kn_server *server, kn_model *before) {
    kn_undo_stack *stack = &server->undo;
    if (!before || stack->changes == kn_pipeline_changes(server->pipeline)) {
        kn_model_free(before);
        return;
    }
    if (stack->count == KN_MOST_UNDONE) {
        kn_model_free(stack->models[0]);
        for (size_t i = 1; i < KN_MOST_UNDONE; i++)
            stack->models[i - 1] = stack->models[i];
        stack->count--;
    }
    stack->models[stack->count++] = before;
    stack->changes = kn_pipeline_changes(server->pipeline);
}

kn_status kn_edit_undo(kn_server *server, const json_t *request, json_t **reply, kn_error *error) {
    (void)request;
    kn_undo_stack *stack = &server->undo;
    if (kn_undo_depth(server) == 0)
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "there is nothing to undo: only the last %d rewards with \"undoable\" can "
                       "be, and only until the model learns from another",
                       KN_MOST_UNDONE);
    KN_TRY(go_on_from(server, stack->models[stack->count - 1], error));
    kn_model_free(stack->models[--stack->count]);
    stack->changes = kn_pipeline_changes(server->pipeline);
    *reply = json_pack("{ss}", "status", "done");
    return KN_OK;
}

/* --- Checkpoints --- */

static kn_status check_saves(kn_server *server, kn_error *error) {
    if (!server->checkpointer.path)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "this server has no model file to save to");
    kn_server_finish_saves(server);
    return KN_OK;
}

kn_status kn_edit_list_checkpoints(kn_server *server, const json_t *request, json_t **reply,
                                   kn_error *error) {
    (void)request;
    double times[KN_MAX_CHECKPOINTS + 1];
    size_t count;
    KN_TRY(check_saves(server, error));
    KN_TRY(kn_checkpoint_list(server->checkpointer.path, times, &count, error));
    json_t *dates = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(dates, json_string(kn_date_of(times[i]).text));
    *reply = json_pack("{so}", "checkpoints", dates);
    return KN_OK;
}

kn_status kn_edit_roll_back(kn_server *server, const json_t *request, json_t **reply,
                            kn_error *error) {
    const char *text;
    double time;
    kn_model *model;
    KN_TRY(read_text(request, "to", &text, error));
    KN_TRY(kn_parse_time(text, &time, error));
    KN_TRY(check_saves(server, error));
    if (!server->used->live)
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "a server in exact mode cannot roll back while it runs: stop it first");
    KN_TRY(kn_checkpoint_load(server->checkpointer.path, &time, &model, error));
    KN_TRY(conclude(server, model, KN_OK, reply, error));
    json_object_set_new(*reply, "checkpoint", json_string(kn_date_of(time).text));
    return KN_OK;
}

/* --- Judges and classes --- */

kn_status kn_edit_trust(kn_server *server, const json_t *request, json_t **reply, kn_error *error) {
    const char *name;
    kn_judge_info info;
    KN_TRY(read_text(request, "judge", &name, error));
    for (uint32_t judge = 0;
         kn_pipeline_judge_info(server->pipeline, judge, &info, sizeof info) == KN_OK; judge++) {
        if (strcmp(info.name, name) != 0)
            continue;
        KN_TRY(kn_pipeline_trust(server->pipeline, judge, error));
        *reply = json_pack("{ss}", "status", "done");
        return KN_OK;
    }
    return KN_FAIL(error, KN_ERR_ARGUMENT, "no judge is named '%.64s'", name);
}

kn_status kn_edit_relearn(kn_server *server, const json_t *request, json_t **reply,
                          kn_error *error) {
    (void)request;
    kn_model *model;
    KN_TRY(kn_pipeline_snapshot(server->pipeline, &model, error));
    kn_model_relearn(model);
    KN_TRY(conclude(server, model, KN_OK, reply, error));
    for (uint32_t judge = 0; kn_pipeline_trust(server->pipeline, judge, NULL) == KN_OK;)
        judge++;
    return KN_OK;
}

kn_status kn_edit_remove_class(kn_server *server, const json_t *request, json_t **reply,
                               kn_error *error) {
    const char *name;
    kn_model *model;
    KN_TRY(read_text(request, "class", &name, error));
    KN_TRY(kn_pipeline_snapshot(server->pipeline, &model, error));
    return conclude(server, model, kn_model_remove_class(model, name, error), reply, error);
}

kn_status kn_edit_rename_class(kn_server *server, const json_t *request, json_t **reply,
                               kn_error *error) {
    const char *name, *new_name;
    kn_model *model;
    KN_TRY(read_text(request, "class", &name, error));
    KN_TRY(read_text(request, "to", &new_name, error));
    KN_TRY(kn_pipeline_snapshot(server->pipeline, &model, error));
    return conclude(server, model, kn_model_rename_class(model, name, new_name, error), reply,
                    error);
}
