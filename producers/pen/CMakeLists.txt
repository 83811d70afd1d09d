target_sources(kenyon_core PRIVATE
  forms.c
  ink.c
  pen.c
  reader.c)
