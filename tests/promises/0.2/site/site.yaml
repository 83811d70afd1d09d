# One camera, whose pictures a client sends. Every reading waits for review.
cameras:
  meter:
    source: sender
    timeout: 600
    unsure_below: 1
    reference: 47.5.png
    fields:
      total:
        box: [150, 240, 300, 80]
        pattern: "##.#"
        never_falls: true
        recover: 600
        unit: m³
        device_class: gas
        state_class: total_increasing
