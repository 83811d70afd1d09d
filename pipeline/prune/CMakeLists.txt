target_sources(kenyon_core PRIVATE
  calibrate.c
  frames.c
  prune.c
  select.c
  train.c)
