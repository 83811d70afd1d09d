target_sources(kenyon_core PRIVATE idx.c reader.c)
