target_sources(kenyon_core PRIVATE
  array.c
  axes.c
  convert.c
  dtype.c
  neighbours.c
  picture.c
  polarity.c
  reader.c
  scale.c
  survey.c)
