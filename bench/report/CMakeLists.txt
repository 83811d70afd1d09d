target_sources(kenyon_command PRIVATE
  html.c
  plot.c
  report.c
  table.c)
