target_sources(kenyon_command PRIVATE
  complete.c
  field_options.c
  help.c
  man_page.c
  option_table.c
  options.c
  reward_options.c
  serve_options.c)
