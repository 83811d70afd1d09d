target_sources(kenyon_bench PRIVATE
  html.c
  json.c
  plot.c
  report.c
  table.c)
