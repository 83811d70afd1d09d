target_sources(kenyon_core PRIVATE
  detector.c
  going_back.c
  grader.c
  judges.c
  judging.c
  notifier.c
  pipeline.c
  reward.c
  statistics.c
  stream.c
  teaching.c)
