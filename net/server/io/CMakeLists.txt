target_sources(kenyon_core PRIVATE
  log.c
  publisher.c
  replies.c
  router.c
  subscriptions.c)
