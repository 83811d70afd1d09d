target_sources(kenyon_core PRIVATE
  detector.c
  notifier.c
  pipeline.c
  reward.c
  statistics.c
  stream.c)
