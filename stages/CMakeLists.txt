target_sources(kenyon_core PRIVATE
  cells.c
  cpu_engine.c
  engine.c
  learner.c
  model.c
  plan.c
  probe.c
  reference.c
  settings.c)

add_subdirectory(vector)
