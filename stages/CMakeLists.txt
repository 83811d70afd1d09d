target_sources(kenyon_core PRIVATE
  answering.c
  cpu_engine.c
  detector.c
  detector_rule.c
  edge_planes.c
  engine.c
  examples.c
  grey_planes.c
  local_cells.c
  local_rule.c
  local_team.c
  model.c
  network.c
  ops.c
  paper_cells.c
  paper_rule.c
  probe.c
  settings.c)
kenyon_skip_thread_sanitizer(kenyon_core local_cells.c paper_cells.c)

add_subdirectory(vector)
