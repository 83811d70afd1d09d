reference: blank.png
fields:
  member: {box: [150, 100, 300, 80], pattern: "####"}
  score: {box: [150, 240, 450, 240, 450, 320, 150, 320]}
