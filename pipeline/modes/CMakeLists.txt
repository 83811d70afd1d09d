target_sources(kenyon_core PRIVATE
  blame.c
  detection.c
  exact.c
  exploration.c
  flow.c
  guard.c
  judgements.c
  lessons.c
  live.c
  memory.c
  reading.c
  rehearsal.c
  restore.c)
