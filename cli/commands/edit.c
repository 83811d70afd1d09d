/* kenyon edit */
#include "cli/command.h"
#include "cli/session/target.h"

static outcome edit_server(const options *given) {
    const edit_options *edit = &given->edit;
    if (edit->strips_frames)
        return MISUSE("--strip-frames does not work on a running server, which would store frames "
                      "again: stop it, and give --model");
    for (size_t i = 0; i < edit->removed.count; i++)
        TRY(target_ask(given,
                       json_pack("{ss ss}", "op", "remove_class", "class", edit->removed.items[i]),
                       NULL));
    if (edit->renamed)
        TRY(target_ask(given,
                       json_pack("{ss ss ss}", "op", "rename_class", "class", edit->renamed, "to",
                                 edit->new_name),
                       NULL));
    if (edit->relearns)
        TRY(target_ask(given, json_pack("{ss}", "op", "relearn"), NULL));
    if (edit->trusted)
        TRY(target_ask(given, json_pack("{ss ss}", "op", "trust", "judge", edit->trusted), NULL));
    return DONE;
}

static outcome edit_model(const options *given, kn_model *model) {
    const edit_options *edit = &given->edit;
    kn_error error;
    TRY(target_claim(given, model));
    for (size_t i = 0; i < edit->removed.count; i++)
        TRY(check_blame(kn_model_remove_class(model, edit->removed.items[i], &error), &error));
    if (edit->renamed)
        TRY(check_blame(kn_model_rename_class(model, edit->renamed, edit->new_name, &error),
                        &error));
    if (edit->relearns)
        kn_model_relearn(model);
    if (edit->strips_frames)
        kn_model_strip_frames(model);
    else /* a checkpoint would keep the pictures */
        TRY(target_keep(given));
    return check(kn_model_save(model, given->model, &error), &error);
}

static outcome run_edit(const options *given) {
    const edit_options *edit = &given->edit;
    if (given->operands.count)
        return MISUSE("edit takes --model or --connect, not '%s'", given->operands.items[0]);
    TRY(target_check(given));
    if (!edit->renamed != !edit->new_name)
        return MISUSE("--rename-class and --to must be given together");
    if (!edit->removed.count && !edit->renamed && !edit->strips_frames && !edit->relearns &&
        !edit->trusted)
        return MISUSE("name a change, such as --remove-class (see 'kenyon help edit')");
    if (!given->model)
        return edit_server(given);
    if (edit->trusted)
        return MISUSE("a judge is blocked only while its server runs, so --trust needs --connect");
    kn_model *model;
    kn_error error;
    TRY(check(kn_model_load(given->model, &model, &error), &error));
    outcome result = edit_model(given, model);
    kn_model_free(model);
    return result;
}

const command edit_command = {
    .name = "edit",
    .usage = "--model FILE | --connect ENDPOINT [OPTION...]",
    .brief = "remove or rename a class, strip stored frames, or unblock a judge",
    .description = "Changes a model file, or the model of a running server in live mode. The "
                   "unedited model is kept as a checkpoint, except with --strip-frames.",
    .groups = GROUP_TARGET | GROUP_EDIT,
    .run = run_edit,
};
