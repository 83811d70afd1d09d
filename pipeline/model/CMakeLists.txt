target_sources(kenyon_core PRIVATE
  body.c
  bundled.c
  create.c
  file.c
  ink.c
  packer.c)

set(bundled_model ${PROJECT_SOURCE_DIR}/models/bundled.kenyon)
set_source_files_properties(bundled.c TARGET_DIRECTORY kenyon_core PROPERTIES
  COMPILE_DEFINITIONS "KN_BUNDLED_PATH=\"${bundled_model}\"" OBJECT_DEPENDS "${bundled_model}")
