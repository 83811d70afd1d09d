# Every key of a site's file. The tests only parse it, with `kenyon read --camera`.
model: plant.kenyon
log: events.jsonl
listen: 127.0.0.1:5555
publish: 127.0.0.1:5556
port: 8555
metrics: 127.0.0.1:9555
review: 50
settle: 0.3
unsure_below: 0.8
mqtt:
  host: broker.invalid
  port: 8883
  username: kenyon
  password: example
  client_id: plant
  tls: true
  tls_ca: authority.pem
  tls_certificate: client.pem
  tls_key: client.key
  topic: plant
  discovery: true
  discovery_topic: homeassistant
cameras:
  meter:
    source: https://camera.invalid/snapshot.jpg
    interval: 2
    timeout: 20
    unsure_below: 0.7
    tls_verify: true
    tls_ca: authority.pem
    reference: 47.5.png
    fields:
      total:
        box: [150, 240, 450, 240, 450, 320, 150, 320]
        pattern: "##.#"
        settle: 0.5
        range: [0, 100]
        never_falls: true
        max_rate: 2
        recover: 30
        unit: m³
        device_class: gas
        state_class: total_increasing
  scale:
    source: /dev/video0
    width: 640
    height: 480
    format: mjpeg
    rate: 30000/1001
