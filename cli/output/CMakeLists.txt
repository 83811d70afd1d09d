target_sources(kenyon_command PRIVATE
  annotator.c
  layout.c
  picture_answers.c
  picture_log.c
  printer.c
  progress.c
  ranking.c
  reading_printer.c
  readings.c
  report.c
  sheet.c
  summary.c
  tally.c)
