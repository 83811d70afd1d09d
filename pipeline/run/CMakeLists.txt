target_sources(kenyon_core PRIVATE
  checkpointer.c
  driver.c
  leftovers.c
  run.c
  run_frames.c)

# For `kenyon bench`: the library does not export it.
target_sources(kenyon_command PRIVATE driver.c)
