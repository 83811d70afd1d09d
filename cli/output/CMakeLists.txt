target_sources(kenyon_command PRIVATE
  annotator.c
  confusion.c
  drawing.c
  output.c
  printer.c
  progress.c
  report.c
  scene.c
  sheet.c
  summary.c
  tally.c)
