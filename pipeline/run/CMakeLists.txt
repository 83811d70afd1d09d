target_sources(kenyon_core PRIVATE run.c run_frames.c)
