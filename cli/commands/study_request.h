/* From the command line to the studies to run and what they are asked. */
#ifndef KN_CLI_COMMANDS_STUDY_REQUEST_H
#define KN_CLI_COMMANDS_STUDY_REQUEST_H

#include "cli/options/options.h"
#include "studies/common/study.h"

enum { STUDY_COUNT = 6 };

typedef struct study_agenda {
    const study *items[STUDY_COUNT];
    size_t count;
} study_agenda;

outcome study_request_parse(const options *given, study_agenda *todo, study_request *asked);

#endif
