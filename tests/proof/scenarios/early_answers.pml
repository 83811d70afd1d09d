/* The early cells gather none, one or two frames, and the next task has as many items. A relaunch
 * fetches that task again, with the most items that the host wrote.
 * Must fail without: count_before_issuing count_again_when_done */
#define TASKS 3
#define BLOCKS 1
#define BACKLOG 1
#define FOLLOWS 0
#define RETIREMENTS 1
#define FIRST_AWAITED 3
#define MAY_CLOSE_EARLY 0
#define COUNTED 2

hidden byte lane_of[TASKS + 1]    = {0, 0, 0, 1};
hidden byte number_of[TASKS + 1]  = {0, 1, 2, 1};
hidden byte items_of[TASKS + 1]   = {0, 2, 3, 1};
hidden byte input_of[TASKS + 1]   = {0, 0, 1, 2};
hidden byte fan_in_of[TASKS + 1]  = {0, 0, 0, 0};

#include "queue.pml"
