target_sources(kenyon_core PRIVATE
  checkpointer.c
  driver.c
  run.c
  run_frames.c)

# The library exports none of the driver, so `kenyon bench` has a copy of it, and of what it needs.
target_sources(kenyon_command PRIVATE
  driver.c
  ${PROJECT_SOURCE_DIR}/base/error.c
  ${PROJECT_SOURCE_DIR}/base/system.c)
