/* Block 0: kenyon/cuda/dispatcher.cuh. A loop that polls is a choice among the steps that have something
 * to do, in any order and for any lane, which covers the order that the code has. */
lane_cursor cursor[LANES];
byte tail, emptied;
byte retirements;

hidden byte i, leader, link_lane, follower_lane, next;

/* A kernel starts when the one before it in the stream has ended. Shared memory starts as junk. */
active proctype dispatch() {
end:
    do
    :: d_step {
        running == 0 && nempty(stream) ->
        stream ? launch_number;
        for (i : 0 .. LANES - 1) {
            cursor[i].issued = card.cursors[i].issued;
            cursor[i].done = card.cursors[i].done;
            cursor[i].next_item = card.cursors[i].next_item;
            cursor[i].followers_ahead = card.cursors[i].followers_ahead;
            shared.fetched[i] = cursor[i].done;
            shared.done[i] = cursor[i].done
        };
        for (i : 0 .. SLOTS - 1) { shared.tasks[i] = 0 };
        tail = card.ready_tail;
        emptied = tail;
        shared.stop = false;
        shared.leaving = false;
        running = PARTS;
        to_start = FIRST_ITEMS(PARTS)
    }
    od
}

#define FETCHED_SLOT(lane, back) SLOT(lane, shared.fetched[lane] - (back))

inline fetch_task(lane) {
    if
    :: d_step {
        shared.fetched[lane] < host.posted[lane] && HAS(copy_task_first) ->
        shared.tasks[FETCHED_SLOT(lane, 0)] = host.tasks[FETCHED_SLOT(lane, 0)];
        card.tasks[FETCHED_SLOT(lane, 0)] = host.tasks[FETCHED_SLOT(lane, 0)]
    };
        shared.fetched[lane]++
    :: d_step {
        shared.fetched[lane] < host.posted[lane] && !HAS(copy_task_first) ->
        shared.tasks[FETCHED_SLOT(lane, 0)] = host.tasks[FETCHED_SLOT(lane, 0)];
        shared.fetched[lane]++
    };
        card.tasks[FETCHED_SLOT(lane, 1)] = host.tasks[FETCHED_SLOT(lane, 1)]
    fi
}

active proctype fetch_tasks() {
end:
    begin_part(0);
    do
    :: fetch_task(0)
    :: fetch_task(1)
    :: d_step { host.stop && !shared.stop -> shared.stop = true }
    :: d_step { shared.leaving -> running-- }; goto end
    od
}

#define tell(lane) host.done[lane] = shared.done[lane]

active proctype publish_progress() {
end:
    begin_part(1);
    do
    :: d_step { host.done[0] != shared.done[0] -> tell(0) }
    :: d_step { host.done[1] != shared.done[1] -> tell(1) }
    :: d_step { shared.leaving -> tell(0); tell(1) }; break
    od;
    atomic { host.retired = (HAS(tell_retirement) -> launch_number : host.retired); running-- };
    goto end
}

#define task_at(lane, index) shared.tasks[SLOT(lane, index)]
#define is_fetched(lane, index) ((lane) != COPY_LANE && (index) < shared.fetched[lane])
#define is_done(task) (shared.done[lane_of[task]] >= number_of[task])
#define oldest(lane) cursor[lane].done
#define issuing(lane) task_at(lane, cursor[lane].issued)

inline note_done(lane) {
    if
    :: d_step {
        lane == COPY_LANE && oldest(lane) != card.copied ->
        oldest(lane) = card.copied;
        cursor[lane].issued = card.copied
    }
    :: d_step {
        oldest(lane) < cursor[lane].issued &&
            (is_fetched(lane, oldest(lane)) || !HAS(fetch_before_counting)) &&
            card.finished_items[SLOT(lane, oldest(lane))] ==
                (HAS(count_again_when_done) -> ITEMS(task_at(lane, oldest(lane)))
                                             : items_of[task_at(lane, oldest(lane))]) ->
        if
        :: HAS(reset_count) -> card.finished_items[SLOT(lane, oldest(lane))] = 0
        :: else
        fi;
        oldest(lane)++
    }
    fi;
    shared.done[lane] = oldest(lane)
}

#define next_in(lane, first) \
    (cursor[lane].issued + ((lane) == (first) -> 1 + cursor[lane].followers_ahead : 0))
#define candidate(lane, first) task_at(lane, next_in(lane, first))
#define can_follow(lane, first) \
    (cursor[lane].next_item == 0 && is_fetched(lane, next_in(lane, first)) && \
     fan_in_of[candidate(lane, first)] && \
     input_of[candidate(lane, first)] == task_at(link_lane, leader))

inline link_followers(first) {
    link_lane = first;
    leader = cursor[first].issued;
    do
    :: can_follow(0, first) || can_follow(1, first) ->
        follower_lane = (can_follow(0, first) -> 0 : 1);
        next = next_in(follower_lane, first);
        card.followers[SLOT(link_lane, leader)] = ENTRY(follower_lane, next, 0);
        if
        :: follower_lane == first -> cursor[first].followers_ahead++
        :: else -> cursor[follower_lane].issued++
        fi;
        link_lane = follower_lane;
        leader = next
    :: else -> break
    od;
    if
    :: HAS(clear_old_link) -> card.followers[SLOT(link_lane, leader)] = 0
    :: else
    fi
}

inline append(entry) {
    assert(card.ready[tail % RING] == 0);
    card.ready[tail % RING] = entry;
    tail++
}

/* An item at a time: the code's runs of items are cut wherever the ring's limit falls. */
inline issue(lane) {
    d_step {
        is_fetched(lane, cursor[lane].issued) &&
            (is_done(input_of[issuing(lane)]) || !HAS(wait_for_inputs)) &&
            tail < card.places_taken + BACKLOG &&
            tail < emptied + (HAS(fill_only_half) -> RING / 2 : RING) ->
        if
        :: FOLLOWS && (cursor[lane].next_item == 0 || !HAS(link_only_at_start)) ->
            link_followers(lane)
        :: else
        fi;
        append(ENTRY(lane, cursor[lane].issued, cursor[lane].next_item));
        cursor[lane].next_item++;
        if
        :: cursor[lane].next_item ==
               (HAS(count_before_issuing) -> ITEMS(issuing(lane)) : items_of[issuing(lane)]) ->
            cursor[lane].issued = cursor[lane].issued + 1 +
                                  (HAS(skip_followers) -> cursor[lane].followers_ahead : 0);
            cursor[lane].next_item = 0;
            cursor[lane].followers_ahead = 0
        :: else
        fi
    }
}

inline note_emptied() {
    d_step {
        tail - emptied >= RING / 4 && (card.ready[emptied % RING] == 0 || !HAS(see_place_empty)) ->
        emptied++
    }
}

#define is_amid_coscheduled(lane) \
    (cursor[lane].next_item > 0 && is_fetched(lane, cursor[lane].issued) && \
     issuing(lane) == COSCHEDULED)
#define may_leave \
    (!(is_amid_coscheduled(0) || is_amid_coscheduled(1)) || !HAS(stay_amid_coscheduled))

/* What the issuer alone uses is zeroed, so that states which differ only there are one. */
inline save_cursors() {
    for (i : 0 .. LANES - 1) {
        if
        :: HAS(save_cursors) ->
            card.cursors[i].issued = cursor[i].issued;
            card.cursors[i].done = cursor[i].done;
            card.cursors[i].next_item = cursor[i].next_item;
            card.cursors[i].followers_ahead = cursor[i].followers_ahead
        :: else
        fi
    };
    card.ready_tail = (HAS(save_tail) -> tail : card.ready_tail);
    emptied = 0
}

/* Idle time and residence may run out at any moment, RETIREMENTS times. Then the kernel stays until
 * it is stopped, so that every run is finite, and a lost item or wake-up is a deadlock. */
active proctype issuer() {
    byte sent;
end:
    begin_part(2);
    do
    :: note_done(0)
    :: note_done(1)
    :: issue(0)
    :: issue(1)
    :: note_emptied()
    :: d_step { may_leave && retirements < RETIREMENTS -> retirements++ }; break
    :: may_leave && shared.stop -> break
    od;
    do
    :: d_step { sent < BLOCKS && HAS(send_blocks_home) -> append(LEAVE); sent++ }
    :: sent == BLOCKS || !HAS(send_blocks_home) -> break
    od;
    atomic { save_cursors(); sent = 0; shared.leaving = true; running-- };
    goto end
}
