target_sources(kenyon_core PRIVATE
  answers.c
  crops.c
  field_lesson.c
  history.c
  intake.c
  job.c
  pixels.c
  previews.c
  readings.c
  shot.c
  tags.c)
