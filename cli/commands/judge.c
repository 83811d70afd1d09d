/* kenyon judge */
#include "cli/command.h"
#include "cli/output/summary.h"
#include "cli/session/sockets.h"
#include "display/text.h"

static json_t *figures_of(const void *subject) {
    const kn_judge_counts *counts = subject;
    /* clang-format off */
    return json_pack("{so so so so so}",
                     "frames", summary_count(counts->answers),
                     "labelled", summary_count(counts->labelled),
                     "correct", summary_count_if(counts->labelled > 0, counts->correct),
                     "accuracy", summary_accuracy(counts->correct, counts->labelled),
                     "rewards", summary_rewards(counts->rewards));
    /* clang-format on */
}

static void print_report(const kn_judge_counts *counts) {
    fprintf(stderr, "%-10s %s\n", "judged", counted(counts->answers, "answer").text);
    if (counts->labelled)
        fprintf(stderr, "%-10s %.2f%% (%s of %s)\n", "accuracy",
                100 * ((double)counts->correct / (double)counts->labelled),
                grouped(counts->correct).text, grouped(counts->labelled).text);
    serve_print_rewards(counts->rewards);
}

static outcome judge(const options *given, kn_client *client) {
    kn_judge_settings settings;
    kn_judge_defaults(&settings, sizeof settings);
    settings.files = given->labels.items;
    settings.file_count = given->labels.count;
    settings.teach = given->teach;
    settings.limit = given->source.limit;
    settings.notice = serve_tell;
    kn_judge_counts counts;
    kn_error error;
    TRY(check(kn_judge(client, &settings, &counts, sizeof counts, &error), &error));
    if (counts.labelled < counts.answers)
        say("warning: %s got no verdict, because no label matches the frame's tag",
            counted(counts.answers - counts.labelled, "answer").text);
    if (!given->quiet)
        print_report(&counts);
    return summary_write_figures(given, figures_of, &counts);
}

static outcome run_judge(const options *given) {
    if (given->operands.count || !given->labels.count)
        return MISUSE("judge needs --labels FILE, and takes no source");
    TRY(summary_check(given));
    kn_client *client;
    TRY(client_open(given, &client));
    outcome result = judge(given, client);
    client_close(client);
    return result;
}

const command judge_command = {
    .name = "judge",
    .usage = "--labels FILE... [--connect ENDPOINT] [OPTION...]",
    .brief = "reward a server's answers from a file of labels",
    .description = "Attaches to a server as a judge (a reward source), looks up each answer's "
                   "label by the frame's tag, and sends right or wrong. Waits for the server, and "
                   "reconnects if it restarts. Ends on Ctrl-C, after --frames, or when the source "
                   "of 'learn --listen' has ended.",
    .groups = GROUP_LABELS | GROUP_JUDGE | GROUP_CLIENT | GROUP_REPORT,
    .run = run_judge,
};
