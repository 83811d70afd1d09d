/* Gives a model a new detector, for scripts/make-bundled-model. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "bench/detector/trainer.h"
#include "bench/finder/mnist.h"
#include "pipeline/model/format.h"
#include "stages/model.h"

/* A network's recipe. Examples are counted in thousands. */
typedef struct recipe {
    kn_network settings;
    double examples, rounds, round_examples, final_examples, tried, evidence, replaced, rate;
} recipe;

static const char *const role_names[KN_ROLES] = {"proposer", "aligner", "classifier"};

enum { HELD_OUT = 8 * SHEET, HELD_OUT_STREAM = 100 };

typedef struct job {
    recipe recipes[KN_ROLES];
    mnist digits;
    shapes glyphs;
    kn_model *model;
    examples known;
    trainer learner;
    uint64_t began;
} job;

static void report(job *self, const char *what) {
    trainer *learner = &self->learner;
    double active = 0;
    for (size_t cell = 0; cell < learner->network->plan.cells; cell++)
        active += learner->states[cell].activity;
    printf("%4.0f s  %s: loss %.4f, %.2f%% wrong, moves off by %.4f, %.0f cells fire\n",
           (double)(kn_now() - self->began) / 1e9, what, learner->loss / learner->weight,
           100 * learner->wrong / learner->weight, learner->shift / learner->weight, active);
    fflush(stdout);
}

static void clear_sums(trainer *learner) {
    learner->loss = learner->wrong = learner->shift = learner->weight = 0;
}

/* The rate falls to nothing. The sums are those of the last quarter. */
static kn_status descend(trainer *learner, double thousands, double rate, kn_error *error) {
    uint32_t sheets = (uint32_t)(thousands * 1000 / SHEET) + 1;
    for (uint32_t sheet = 0; sheet < sheets; sheet++) {
        if (sheet == sheets * 3 / 4)
            clear_sums(learner);
        KN_TRY(learn_sheet(learner, (float)(rate * (sheets - sheet) / sheets), error));
    }
    write_table(learner);
    return KN_OK;
}

static kn_status gather(job *self, kn_window_role role, bool is_trained, uint64_t stream,
                        double thousands, kn_error *error) {
    return gather_examples(&self->glyphs, self->model->detector, role, is_trained,
                           stream * KN_ROLES + role, (size_t)(thousands * 1000), &self->known,
                           error);
}

static kn_status choose_cells(job *self, kn_window_role role, kn_error *error) {
    const recipe *how = &self->recipes[role];
    trainer *learner = &self->learner;
    for (uint32_t round = 0; round < how->rounds; round++) {
        KN_TRY(descend(learner, how->round_examples, how->rate, error));
        if (round % 8 == 0)
            report(self, role_names[role]);
        /* By now it can tell which of the many empty windows are worth learning from. */
        if (role == KN_PROPOSER && round == 3)
            KN_TRY(gather(self, role, true, 1, how->examples, error));
        double share = how->replaced * (1 - 0.8 * round / how->rounds);
        KN_TRY(replace_cells(learner, (uint32_t)(share * how->settings.cells), (uint32_t)how->tried,
                             (size_t)(how->evidence * 1000), error));
    }
    return KN_OK;
}

static kn_status train(job *self, kn_window_role role, kn_error *error) {
    const recipe *how = &self->recipes[role];
    trainer *learner = &self->learner;
    KN_TRY(gather(self, role, false, 0, role == KN_PROPOSER ? how->examples / 4 : how->examples,
                  error));
    KN_TRY(imprint_cells(learner, error));
    KN_TRY(choose_cells(self, role, error));
    KN_TRY(descend(learner, how->final_examples, how->rate, error));
    report(self, role_names[role]);
    KN_TRY(gather(self, role, true, HELD_OUT_STREAM, HELD_OUT / 1000.0, error));
    KN_TRY(descend(learner, 4 * HELD_OUT / 1000.0, 0, error));
    report(self, "  on new scenes");
    return KN_OK;
}

static kn_status make_network(job *self, kn_window_role role, kn_error *error) {
    kn_detector *detector = self->model->detector;
    kn_window_network *network = &detector->networks[role];
    trainer *learner = &self->learner;
    kn_window_network_free(network);
    KN_TRY(kn_window_network_create(network, &self->recipes[role].settings, error));
    size_t cells = network->plan.cells;
    if (cells % KN_CELL_TILE || (size_t)self->recipes[role].tried % KN_CELL_TILE)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "cells and tried must be multiples of %d",
                       KN_CELL_TILE);
    *learner = (trainer){network,
                         &detector->ops,
                         kn_kinds_of_role[role],
                         &self->known,
                         dice_for(role, 0),
                         .weights = calloc(cells + 1, sizeof(outputs)),
                         .states = calloc(cells + 1, sizeof(cell_state)),
                         .activity = malloc(SHEET * cells / 8)};
    kn_status status = learner->weights && learner->states && learner->activity
                           ? train(self, role, error)
                           : KN_FAIL_MEMORY(error, "training");
    free(learner->weights);
    free(learner->states);
    free(learner->activity);
    return status;
}

static kn_status take_setting(recipe *how, const char *name, const char *value, kn_error *error) {
    const struct {
        const char *name;
        double *number;
    } own[] = {{"examples", &how->examples},
               {"rounds", &how->rounds},
               {"round-examples", &how->round_examples},
               {"final-examples", &how->final_examples},
               {"tried", &how->tried},
               {"evidence", &how->evidence},
               {"replaced", &how->replaced},
               {"rate", &how->rate}};
    for (size_t i = 0; i < KN_COUNT(own); i++)
        if (strcmp(name, own[i].name) == 0) {
            *own[i].number = strtod(value, NULL);
            return KN_OK;
        }
    return kn_network_set(&how->settings, name, value, error);
}

/* `network NAME` starts a recipe. A network without one stays as the model has it. */
static kn_status read_recipes(job *self, int count, char **words, kn_error *error) {
    recipe *how = NULL;
    for (int i = 0; i < count; i += 2) {
        for (size_t role = 0; role < KN_ROLES; role++)
            if (strcmp(words[i], "network") == 0 && strcmp(words[i + 1], role_names[role]) == 0) {
                how = &self->recipes[role];
                kn_window_defaults(&how->settings, (kn_window_role)role);
            }
        if (!how)
            return KN_FAIL(error, KN_ERR_ARGUMENT, "the settings must start with a network's name");
        if (strcmp(words[i], "network") != 0)
            KN_TRY(take_setting(how, words[i], words[i + 1], error));
    }
    return KN_OK;
}

static kn_status make(job *self, int count, char **words, kn_error *error) {
    KN_TRY(read_recipes(self, count - 6, words + 6, error));
    KN_TRY(kn_model_check_path(words[5], error));
    KN_TRY(kn_model_load(words[4], &self->model, error));
    KN_TRY(mnist_load(&self->digits, words[1], words[2], error));
    KN_TRY(shapes_load(&self->glyphs, words[3], &self->digits, error));
    if (!self->model->detector)
        KN_TRY(kn_detector_create(&self->model->detector, error));
    for (kn_window_role role = 0; role < KN_ROLES; role++) {
        if (self->recipes[role].examples > 0)
            KN_TRY(make_network(self, role, error));
        else if (!self->model->detector->networks[role].table)
            return KN_FAIL(error, KN_ERR_ARGUMENT, "the %s needs a recipe", role_names[role]);
    }
    KN_TRY(kn_model_save_small(self->model, words[5], error));
    printf("%s: model_hash %016" PRIx64 "\n", words[5], kn_model_hash(self->model));
    return KN_OK;
}

int main(int count, char **words) {
    static job self;
    if (count < 6 || count % 2) {
        fprintf(stderr, "Usage: %s IMAGES LABELS GLYPHS MODEL NEW_MODEL [SETTING VALUE]...\n",
                words[0]);
        return 2;
    }
    kn_error error;
    self.began = kn_now();
    kn_status status = make(&self, count, words, &error);
    if (status != KN_OK)
        fprintf(stderr, "%s: %s\n", words[0], error.message);
    examples_free(&self.known);
    shapes_free(&self.glyphs);
    mnist_free(&self.digits);
    kn_model_free(self.model);
    return status != KN_OK;
}
