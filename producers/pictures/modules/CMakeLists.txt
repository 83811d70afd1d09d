# The library looks for a module in its own folder when a picture first needs it.
foreach(format IN LISTS kenyon_picture_modules)
  string(TOUPPER ${format} prefix)
  add_library(kenyon_${format} MODULE ${format}.c)
  target_include_directories(kenyon_${format} PRIVATE ${kenyon_include_folders})
  target_link_libraries(kenyon_${format} PRIVATE PkgConfig::${prefix})
  set_target_properties(kenyon_${format} PROPERTIES OUTPUT_NAME kenyon-${format})
  add_dependencies(kenyon kenyon_${format})
endforeach()
