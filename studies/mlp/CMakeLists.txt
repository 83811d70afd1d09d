target_sources(kenyon_studies PRIVATE
  avx2.c
  avx512.c
  features.c
  layout.c
  mlp.c
  portable.c
  problem.c
  published.c
  reference.c
  shape.c
  stream.c
  study.c
  study_grid.c
  study_learn.c
  study_pipeline.c
  study_stepping.c
  train.c)
if(kenyon_has_cuda)
  target_sources(kenyon_studies PRIVATE kernels.cu)
endif()
