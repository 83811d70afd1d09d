target_sources(kenyon_command PRIVATE
  annotator.c
  picture_answers.c
  printer.c
  progress.c
  readings.c
  report.c
  sheet.c
  summary.c
  tally.c)
