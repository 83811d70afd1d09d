target_sources(kenyon_core PRIVATE
  block_writer.c
  journal.c
  journal_folder.c
  recorder.c
  recovery.c
  replay.c)
