target_sources(kenyon_core PRIVATE
  forms.c
  ink.c
  letters.c
  pen.c
  reader.c)
