/* The words that host and card share (kenyon/cuda/queue_words.cuh), and what the checks remember.
 *
 * A scenario defines the sizes and a graph, and then includes queue.pml. Tasks are numbered from 1
 * in the order of posting, and that number stands for a kn_task's 64 bytes; 0 is none, or junk.
 *   lane_of, number_of   its ticket
 *   items_of, fan_in_of  as in kn_task
 *   input_of             after[0]
 *   COSCHEDULED          the task whose items wait on each other, if any
 *   COUNTED              the task whose items the card counts, if any; items_of is then the most
 *   COPY_LANE            the lane that the copy engine runs, if any
 *
 * HAS(step) is true but in the mutant that lacks that step. */
#define HAS(step) (!LACKS_##step)

#ifndef COSCHEDULED
#define COSCHEDULED 255
#endif
#ifndef COUNTED
#define COUNTED 255
#endif
#ifndef COPY_LANE
#define COPY_LANE 255
#endif

#define LANES 2
#define LANE_TASKS 2
#define RING 4
#define MOST_ITEMS 4
#define SLOTS (LANES * LANE_TASKS)
#define SLOT(lane, index) ((lane) * LANE_TASKS + (index) % LANE_TASKS)

#define LEAVE 255
#define ENTRY(lane, index, item) (1 + SLOT(lane, index) * MOST_ITEMS + (item))
#define ENTRY_SLOT(entry) (((entry) - 1) / MOST_ITEMS)
#define ENTRY_ITEM(entry) (((entry) - 1) % MOST_ITEMS)

typedef lane_cursor { byte issued, done, next_item, followers_ahead }

typedef host_words {
    byte tasks[SLOTS], posted[LANES], done[LANES], retired;
    bool stop
}

typedef card_words {
    byte tasks[SLOTS], finished_items[SLOTS], followers[SLOTS];
    byte arrivals[SLOTS * MOST_ITEMS];
    byte copied, places_taken, ready[RING], ready_tail;
    lane_cursor cursors[LANES]
}

typedef dispatcher_words {
    byte tasks[SLOTS], fetched[LANES], done[LANES];
    bool stop, leaving
}

host_words host;
card_words card;
dispatcher_words shared;

/* The kernel's stream: the numbers of the launches that wait, and the parts of the one that runs. */
#define PARTS (3 + BLOCKS)
chan stream = [2] of { byte };
byte launch_number;
byte to_start, running;

#define begin_part(part) atomic { to_start & 1 << (part) -> to_start = to_start & ~(1 << (part)) }

/* The frames that COUNTED's input has gathered so far. Each is an item, but there is at least one. */
byte gathered;
#define COUNTED_ITEMS(task) (gathered == 0 -> 1 : MIN(gathered, items_of[task]))
#define ITEMS(task) ((task) == COUNTED -> COUNTED_ITEMS(task) : items_of[task])

/* A bit for each item of each task. */
byte begun[TASKS + 1], ended[TASKS + 1];
#define FIRST_ITEMS(count) ((1 << (count)) - 1)
#define ALL_ITEMS(task) FIRST_ITEMS(ITEMS(task))
#define HAS_ENDED(task) (ended[task] == ALL_ITEMS(task))
#define MIN(a, b) ((a) < (b) -> (a) : (b))
