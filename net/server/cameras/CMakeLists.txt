target_sources(kenyon_core PRIVATE
  events.c
  feeder.c
  operations.c
  pictures.c
  review.c
  settings.c
  store.c
  table.c)
