target_sources(kenyon_core PRIVATE
  answers.c
  crops.c
  history.c
  intake.c
  job.c
  pixels.c
  previews.c
  readings.c
  tags.c)
