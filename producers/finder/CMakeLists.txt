target_sources(kenyon_core PRIVATE
  choose.c
  compare.c
  filter.c
  finder.c
  frame.c
  ink.c
  join.c
  marks.c
  plane.c
  rows.c
  ruling.c
  split.c
  tracker.c)
