target_sources(kenyon_core PRIVATE
  advance.c
  live.c
  notifier.c
  pipeline.c
  rehearsal.c
  reward.c
  statistics.c
  stream.c
  sync.c
  timeline.c)
