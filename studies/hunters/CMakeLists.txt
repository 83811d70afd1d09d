target_sources(kenyon_studies PRIVATE
  cpu.c
  hunters.c
  picture.c
  reference.c
  study.c)
if(kenyon_has_cuda)
  target_sources(kenyon_studies PRIVATE kernels.cu)
endif()
kenyon_exact_floats(cpu.c kernels.cu)
