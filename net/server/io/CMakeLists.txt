target_sources(kenyon_core PRIVATE
  charge.c
  gate.c
  imports.c
  presence.c
  publisher.c
  replies.c
  router.c
  subscriptions.c
  throttle.c)
