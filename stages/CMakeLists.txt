target_sources(kenyon_core PRIVATE
  local_cells.c
  cpu_engine.c
  engine.c
  learner.c
  model.c
  network.c
  ops.c
  probe.c
  reference.c
  settings.c)

add_subdirectory(vector)
