target_sources(kenyon_studies PRIVATE layers.c study.c)
