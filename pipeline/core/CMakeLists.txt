target_sources(kenyon_core PRIVATE
  deadline.c
  notifier.c
  pipeline.c
  reward.c
  statistics.c
  stream.c)
