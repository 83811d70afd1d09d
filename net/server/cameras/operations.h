/* The protocol's operations on cameras and their settled readings. */
#ifndef KN_NET_SERVER_CAMERAS_OPERATIONS_H
#define KN_NET_SERVER_CAMERAS_OPERATIONS_H

#include "net/server/cameras/cameras.h"
#include "net/server/frames/field_lesson.h"

/* Adds "cameras" and "review" to the reply of `stats`, if there are cameras. */
void kn_describe_cameras(kn_cameras *self, json_t *stats);

kn_status kn_show_snapshot(kn_cameras *self, kn_requester requester, const json_t *request,
                           kn_error *error);
kn_status kn_show_history(kn_cameras *self, kn_requester requester, const json_t *request,
                          kn_error *error);
void kn_show_review(kn_cameras *self, kn_requester requester);

/* Whether a reward's id is a settled reading's. */
bool kn_names_a_settled_reading(const json_t *request);

/* Gives a lesson for a worker if such a reward has one. kn_reward_settled follows in any case. */
kn_status kn_prepare_lesson(kn_cameras *self, const json_t *request, kn_field_lesson **lesson,
                            kn_error *error);
kn_status kn_reward_settled(kn_cameras *self, kn_requester requester, const json_t *request,
                            const kn_field_lesson *lesson, kn_error *error);

#endif
