target_sources(kenyon_core PRIVATE
  lz4_frame.c
  reader.c
  recording.c)
