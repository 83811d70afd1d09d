target_sources(kenyon_core PRIVATE
  exact.c
  live.c
  rehearsal.c)
