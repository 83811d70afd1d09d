target_sources(kenyon_core PRIVATE
  notifier.c
  pipeline.c
  reward.c
  statistics.c
  stream.c)
