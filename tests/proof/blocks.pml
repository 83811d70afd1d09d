/* The other blocks: kenyon/cuda/scheduler.cuh. */
inline take_entry() {
    if
    :: d_step { HAS(take_place_atomically) -> place = card.places_taken; card.places_taken++ }
    :: d_step { !HAS(take_place_atomically) -> place = card.places_taken };
        card.places_taken = place + 1
    fi;
    d_step { card.ready[place % RING] -> entry = card.ready[place % RING] };
    d_step { card.ready[place % RING] = (HAS(empty_place) -> 0 : entry); place = 0 }
}

#define ITEM ENTRY_ITEM(entry)
#define INPUT input_of[task]
#define NEEDED \
    (fan_in_of[task] -> FIRST_ITEMS(fan_in_of[task]) << ITEM * fan_in_of[task] & ALL_ITEMS(INPUT) \
                      : ALL_ITEMS(INPUT))

/* The item exists, has not run before, and has its inputs. */
inline run_item() {
    d_step {
        task = card.tasks[ENTRY_SLOT(entry)];
        assert(ITEM < ITEMS(task));
        assert(!(begun[task] & 1 << ITEM));
        assert((ended[INPUT] & NEEDED) == NEEDED);
        begun[task] = begun[task] | 1 << ITEM
    };
#if COUNTED != 255
    if
    :: is_unsure = true
    :: is_unsure = false
    fi;
#endif
    d_step {
        task != COSCHEDULED || begun[task] == ALL_ITEMS(task) ->
#if COUNTED != 255
        gathered = gathered + (task == input_of[COUNTED] && is_unsure);
#endif
        ended[task] = ended[task] | 1 << ITEM
    }
}

#define FAN_IN fan_in_of[card.tasks[ENTRY_SLOT(follower)]]
#define ARRIVALS card.arrivals[follower - 1 + ITEM / FAN_IN]

/* Leaves in `follower` the entry whose last input this item was, or 0. */
inline follow() {
    d_step {
        follower = card.followers[ENTRY_SLOT(entry)];
        if
        :: follower ->
            ARRIVALS++;
            follower = (ARRIVALS < MIN(FAN_IN, items_of[task] - ITEM / FAN_IN * FAN_IN) &&
                        HAS(wait_for_last_arrival) -> 0 : follower + ITEM / FAN_IN)
        :: else
        fi
    };
    if
    :: d_step { follower && HAS(reset_arrivals) -> card.arrivals[follower - 1] = 0 }
    :: else
    fi
}

inline count_item() {
    if
    :: d_step { HAS(count_atomically) -> card.finished_items[ENTRY_SLOT(entry)]++;
                task = 0; entry = follower; follower = 0 }
    :: d_step { !HAS(count_atomically) -> task = card.finished_items[ENTRY_SLOT(entry)] };
        d_step { card.finished_items[ENTRY_SLOT(entry)] = task + 1;
                 task = 0; entry = follower; follower = 0 }
    fi
}

active [BLOCKS] proctype block() {
    byte place, entry, task, follower;
#if COUNTED != 255
    bool is_unsure;
#endif
end:
    begin_part(3 + _pid % BLOCKS);
    do
    :: !entry -> take_entry()
    :: d_step { entry == LEAVE -> entry = 0; running-- }; goto end
    :: entry && entry != LEAVE ->
        run_item();
#if FOLLOWS
        follow();
#endif
        count_item()
    od
}
