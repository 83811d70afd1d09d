/* The `kenyon` program: picks a command and runs it. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"

static const command *const commands[] = {
    &learn_command,    &read_command,  &view_command,   &serve_command,
    &send_command,     &judge_command, &record_command, &checkpoints_command,
    &rollback_command, &edit_command,  &prune_command,  &keygen_command,
    &info_command,     &bench_command, &study_command,  NULL};

static outcome find_command(const char *name, const command **found) {
    for (const command *const *each = commands; *each; each++) {
        *found = *each;
        if (strcmp((*each)->name, name) == 0)
            return DONE;
    }
    return MISUSE("there is no command '%s' (see 'kenyon --help')", name);
}

static outcome run_help(char **arguments) {
    const char *name = arguments[0] ? arguments[0] : "help";
    if (strcmp(name, "--man") == 0) {
        help_man_page(commands);
    } else if (strcmp(name, "--complete") == 0) {
        help_complete(commands, arguments + 1);
    } else if (name[0] == '-' || strcmp(name, "help") == 0) {
        help_overview(stdout, commands);
    } else {
        const command *which;
        TRY(find_command(name, &which));
        help_command(which);
    }
    return DONE;
}

static outcome run_command(const command *which, char **arguments) {
    options given;
    outcome result = options_parse(&given, which->name, which->groups, arguments);
    if (given.quiet)
        silence_notes();
    if (given.help)
        help_command(which);
    else if (result == DONE)
        result = which->run(&given);
    options_free(&given);
    return result;
}

static outcome dispatch(char **arguments) {
    const char *name = arguments[0];
    if (strcmp(name, "help") == 0 || strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0)
        return run_help(arguments + 1);
    if (strcmp(name, "--version") == 0) {
        printf("kenyon %s\n", kn_version());
        return DONE;
    }
    const command *which;
    TRY(find_command(name, &which));
    return run_command(which, arguments + 1);
}

static void prepare_standard_streams(void) {
    /* A closed one's number would go to the next file opened. This one fails just as it did. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 &&
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
            break;
    /* A failed write must come back as an error, so that the model can still be saved. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    setvbuf(stderr, NULL, _IOLBF, 0);
}

int main(int count, char **arguments) {
    prepare_standard_streams();
    if (count < 2) {
        help_overview(stderr, commands);
        return MISUSED;
    }
    outcome result = dispatch(arguments + 1);
    if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE && result == DONE)
        result = FAIL("cannot write to standard output: %s", strerror(errno));
    return result == CALLED_OFF ? DONE : (int)result;
}
