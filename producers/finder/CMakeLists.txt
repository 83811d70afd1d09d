target_sources(kenyon_core PRIVATE
  choose.c
  compare.c
  components.c
  filter.c
  finder.c
  frame.c
  ink.c
  join.c
  plane.c
  rows.c
  ruling.c
  split.c
  tracker.c)
