target_sources(kenyon_core PRIVATE
  augment.c
  describe.c
  foreign.c
  label_file.c
  labels.c
  normalise.c
  open.c
  part.c
  reader.c
  source.c)
