target_sources(kenyon_command PRIVATE
  annotator.c
  confusion.c
  drawing.c
  output.c
  picture_answers.c
  printer.c
  progress.c
  report.c
  sheet.c
  summary.c
  tally.c)
