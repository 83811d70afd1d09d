/* kenyon checkpoints, and kenyon rollback */
#include "base/clock.h"
#include "cli/command.h"
#include "cli/session/target.h"
#include "display/text.h"

static outcome list_servers(const options *given) {
    json_t *reply;
    TRY(target_ask(given, json_pack("{ss}", "op", "checkpoints"), &reply));
    const json_t *dates = json_object_get(reply, "checkpoints");
    for (size_t i = 0; json_is_string(json_array_get(dates, i)); i++) {
        text_print(stdout, json_string_value(json_array_get(dates, i)), QUOTE_PLAIN);
        putchar('\n');
    }
    json_decref(reply);
    return DONE;
}

static outcome run_checkpoints(const options *given) {
    if (given->operands.count)
        return MISUSE("checkpoints takes --model or --connect, not '%s'", given->operands.items[0]);
    TRY(target_check(given));
    if (!given->model)
        return list_servers(given);
    double times[KN_MAX_CHECKPOINTS + 1];
    size_t count;
    kn_error error;
    TRY(check(kn_checkpoint_list(given->model, times, &count, &error), &error));
    for (size_t i = 0; i < count; i++)
        puts(kn_date_of(times[i]).text);
    return DONE;
}

static outcome roll_server_back(const options *given, double time) {
    json_t *reply;
    TRY(target_ask(given, json_pack("{ss ss}", "op", "rollback", "to", kn_date_of(time).text),
                   &reply));
    const char *date = json_string_value(json_object_get(reply, "checkpoint"));
    note("the server has rolled back to the checkpoint from %s", date ? date : "that time");
    json_decref(reply);
    return DONE;
}

/* The file's own model holds the claim until it has been kept. */
static outcome replace_file(const options *given, const kn_model *earlier) {
    kn_model *current = NULL;
    kn_error error;
    kn_status status = kn_model_load(given->model, &current, &error);
    outcome result = status == KN_OK ? target_claim(given, current) : DONE; /* or it is damaged */
    if (result == DONE)
        result = target_keep(given);
    kn_model_free(current);
    TRY(result);
    return check(kn_model_save(earlier, given->model, &error), &error);
}

static outcome run_rollback(const options *given) {
    if (given->operands.count != 1)
        return MISUSE("rollback needs one time, as 'kenyon checkpoints' lists them");
    TRY(target_check(given));
    double time;
    kn_error error;
    TRY(check_usage(kn_parse_time(given->operands.items[0], &time, &error), &error));
    if (!given->model)
        return roll_server_back(given, time);
    kn_model *earlier;
    TRY(check(kn_checkpoint_load(given->model, &time, &earlier, &error), &error));
    outcome result = replace_file(given, earlier);
    kn_model_free(earlier);
    if (result == DONE)
        note("%s has been rolled back to the checkpoint from %s", given->model,
             kn_date_of(time).text);
    return result;
}

const command checkpoints_command = {
    .name = "checkpoints",
    .usage = "--model FILE | --connect ENDPOINT",
    .brief = "list the checkpoints that a model can be rolled back to",
    .description =
        "Prints the time of each checkpoint (an earlier version of the model, kept in "
        "FILE.checkpoints), oldest first. The last line is the time of the model file itself.",
    .groups = GROUP_TARGET,
    .run = run_checkpoints,
};

const command rollback_command = {
    .name = "rollback",
    .usage = "TIME --model FILE | --connect ENDPOINT",
    .brief = "roll a model back to a checkpoint",
    .description = "Restores the newest checkpoint that is not later than TIME, such as "
                   "2026-03-01T14:30. A time without a zone is local. The current model is first "
                   "saved as a checkpoint, so a rollback can be undone.",
    .groups = GROUP_TARGET,
    .run = run_rollback,
};
