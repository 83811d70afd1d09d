target_sources(kenyon_core PRIVATE
  block_writer.c
  journal.c
  journal_folder.c
  recorded_run.c
  recorder.c
  recovery.c
  replay.c)
