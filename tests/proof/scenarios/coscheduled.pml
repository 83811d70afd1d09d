/* Items that wait on each other, while the kernel retires or is closed.
 * Must fail without: stay_amid_coscheduled */
#define TASKS 2
#define BLOCKS 2
#define BACKLOG 0
#define FOLLOWS 0
#define RETIREMENTS 1
#define FIRST_AWAITED 2
#define MAY_CLOSE_EARLY 1
#define COSCHEDULED 2

hidden byte lane_of[TASKS + 1]    = {0, 0, 0};
hidden byte number_of[TASKS + 1]  = {0, 1, 2};
hidden byte items_of[TASKS + 1]   = {0, 1, 2};
hidden byte input_of[TASKS + 1]   = {0, 0, 0};
hidden byte fan_in_of[TASKS + 1]  = {0, 0, 0};

#include "queue.pml"
