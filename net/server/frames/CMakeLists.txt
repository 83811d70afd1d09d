target_sources(kenyon_core PRIVATE
  history.c
  intake.c
  job.c
  previews.c)
