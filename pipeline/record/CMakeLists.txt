target_sources(kenyon_core PRIVATE
  block_writer.c
  recorder.c
  replay.c)
