target_sources(kenyon_core PRIVATE
  forms.c
  ink.c
  pen.c
  rare_forms.c
  reader.c)
