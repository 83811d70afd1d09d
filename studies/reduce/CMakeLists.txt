target_sources(kenyon_studies PRIVATE reduce.c study.c)
if(kenyon_has_cuda)
  target_sources(kenyon_studies PRIVATE cub.cu kernels.cu)
endif()
