target_sources(kenyon_core PRIVATE
  answers.c
  history.c
  intake.c
  job.c
  pixels.c
  previews.c
  tags.c)
