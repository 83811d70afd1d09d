target_sources(kenyon_core PRIVATE
  detection.c
  exact.c
  examples.c
  flow.c
  judgements.c
  live.c
  reading.c
  rehearsal.c)
